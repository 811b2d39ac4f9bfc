/* Usage: volume FILE.ptx KERNEL PLACE [FILE.ptx KERNEL PLACE]...
 * Runs kernels that were compiled from real source, for `best.patch`. Each gets a filtered 3D
 * texture as the argument at PLACE, from 0, and zeros for the rest. The texels change once.
 * With FAKE_GPU_WRITES, the second argument is a buffer. */
#include "../program.h"

enum { SIDE = 16, LAUNCHES = 20, MOST_ARGUMENTS = 64 };

static CUarray array;

static void upload(float value)
{
    static float texels[SIDE * SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE * SIDE; i++)
        texels[i] = value * (float)i;
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = texels,
                          .srcPitch = SIDE * sizeof(float),
                          .srcHeight = SIDE,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = array,
                          .WidthInBytes = SIDE * sizeof(float),
                          .Height = SIDE,
                          .Depth = SIDE};
    CHECK(cuMemcpy3D(&copy)); /* writes the texels */
}

static void launch_all(char **words, CUtexObject texture)
{
    static char zeros[4096];
    CUdeviceptr out = 0;
    if (getenv("FAKE_GPU_WRITES")) {
        CHECK(cuMemAlloc(&out, sizeof zeros));
        CHECK(cuMemcpyHtoD(out, zeros, sizeof zeros));
    }
    for (; words[0] && words[1] && words[2]; words += 3) {
        CUmodule module = NULL;
        CHECK(cuModuleLoad(&module, words[0]));
        void *params[MOST_ARGUMENTS];
        for (long i = 0; i < MOST_ARGUMENTS; i++)
            params[i] = i == strtol(words[2], NULL, 10) ? (void *)&texture : zeros;
        if (out)
            params[1] = &out;
        for (int i = 0; i < LAUNCHES; i++) {
            if (i == LAUNCHES / 2)
                upload(2); /* changes the texels */
            CHECK(cuLaunchKernel(function_of(module, words[1]), 4, 1, 1, WORDS, 1, 1, 0, NULL,
                                 params, NULL));
        }
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    start(ACCUMULATE_PTX);
    CUDA_ARRAY3D_DESCRIPTOR shape = {SIDE, SIDE, SIDE, CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    CHECK(cuArray3DCreate(&array, &shape));
    upload(1);
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = array};
    CUDA_TEXTURE_DESC sampling = {.filterMode = CU_TR_FILTER_MODE_LINEAR};
    for (int axis = 0; axis < 3; axis++)
        sampling.addressMode[axis] = CU_TR_ADDRESS_MODE_CLAMP;
    CUtexObject texture = 0;
    CHECK(cuTexObjectCreate(&texture, &resource, &sampling, NULL)); /* makes the texture */
    launch_all(argv + 1, texture);
    return 0;
}
