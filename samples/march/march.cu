// A volume renderer. Each step reads a density, and looks its colour up in a transfer function.
// Rays fan out through the unit cube along z, and stop once they are `opaque` enough.

__global__ void march(cudaTextureObject_t volume, cudaTextureObject_t colours, float4 *image,
                      int side, int steps, float opaque)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    const float u = (i + 0.5f) / side - 0.5f, v = (j + 0.5f) / side - 0.5f, stride = 1.0f / steps;
    float4 sum = {0, 0, 0, 0};
    for (int step = 0; step < steps && sum.w < opaque; step++) {
        const float z = (step + 0.5f) * stride, spread = 0.7f + 0.3f * z;
        const float x = 0.5f + u * spread, y = 0.5f + v * spread;
        const float density = tex3D<float>(volume, x, y, z);   // @site density
        const float4 colour = tex1D<float4>(colours, density); // @site transfer
        const float weight = colour.w * (1 - sum.w);
        sum.x += weight * colour.x;
        sum.y += weight * colour.y;
        sum.z += weight * colour.z;
        sum.w += weight;
    }
    image[j * side + i] = sum;
}
