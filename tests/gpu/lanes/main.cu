// Runs some of kernels.cu at several sizes, and writes their images to standard output. With
// -DTUNED it has the host lines for the patch of lanes_spec.lua.
#include "kernels.cu"

#include <cstdio>
#include <vector>

#ifdef TUNED
#define IF_TUNED(call) call
#else
#define IF_TUNED(call)
#endif

static cudaTextureObject_t make_texture(size_t side, size_t depth, unsigned seed)
{
    std::vector<float> texels(side * side * (depth ? depth : 1));
    for (float &texel : texels)
        texel = float((seed = seed * 1664525U + 1013904223U) >> 8) / float(1 << 24);
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {};
    cudaMalloc3DArray(&resource.res.array.array, &format, {side, side, depth});
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {texels.data(), side * sizeof(float), side, side};
    copy.dstArray = resource.res.array.array;
    copy.extent = {side, side, depth ? depth : 1};
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    cudaTextureDesc modes = {};
    modes.addressMode[0] = modes.addressMode[1] = modes.addressMode[2] = cudaAddressModeClamp;
    modes.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &modes, nullptr);
    return texture;
}

int main()
{
    float *out = nullptr;
    std::vector<float> images(7 * WIDTH * HEIGHT);
    cudaMalloc(&out, images.size() * sizeof(float));
    for (const size_t side : {64, 37}) {
        const cudaTextureObject_t image = make_texture(side, 0, 1),
                                  real = make_texture(side, side, 2),
                                  imaginary = make_texture(side, side, 3);
        IF_TUNED(tuned_plain::update(image));
        IF_TUNED(tuned_rows::update(image));
        IF_TUNED(tuned_parts::update(real, imaginary));
        for (const dim3 block : {dim3(16, 16), dim3(20, 5)}) {
            const dim3 grid((WIDTH - 1) / block.x + 1, (HEIGHT - 1) / block.y + 1);
            cudaMemset(out, 0, images.size() * sizeof(float));
            plain<<<grid, block>>>(image, out);
            rows<<<grid, block>>>(image, out + WIDTH * HEIGHT);
            parts<<<grid, block>>>(imaginary, real, out + 2 * WIDTH * HEIGHT);
            for (int round = 0; round < 2; round++)
                adds<<<grid, block>>>(image, out + 3 * WIDTH * HEIGHT);
            cudaMemcpy(images.data(), out, images.size() * sizeof(float), cudaMemcpyDefault);
            fwrite(images.data(), sizeof(float), images.size(), stdout);
        }
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
