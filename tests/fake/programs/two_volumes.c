/* Usage: two_volumes FILE.ptx
 * Takes 30 steps with the kernel `parts` of tests/gpu/lanes/kernels.cu, which reads two volumes at
 * one place. Before steps 10 and 20 it writes one of them, and before step 25 the other. */
#include "../program.h"

enum { STEPS = 30, SIDE = 16 };

static void write_volume(CUarray array)
{
    static const float TEXELS[SIDE * SIDE * SIDE] = {1};
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = TEXELS,
                          .srcPitch = SIDE * sizeof *TEXELS,
                          .srcHeight = SIDE,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = array,
                          .WidthInBytes = SIDE * sizeof *TEXELS,
                          .Height = SIDE,
                          .Depth = SIDE};
    CHECK(cuMemcpy3D(&copy));
}

static CUtexObject new_volume(CUarray *array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {SIDE, SIDE, SIDE, CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    CHECK(cuArray3DCreate(array, &shape));
    write_volume(*array);
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = *array};
    CUDA_TEXTURE_DESC sampling = {.addressMode = {CU_TR_ADDRESS_MODE_CLAMP,
                                                  CU_TR_ADDRESS_MODE_CLAMP,
                                                  CU_TR_ADDRESS_MODE_CLAMP},
                                  .filterMode = CU_TR_FILTER_MODE_LINEAR};
    CUtexObject texture = 0;
    CHECK(cuTexObjectCreate(&texture, &resource, &sampling, NULL));
    return texture;
}

int main(int argc, char **argv)
{
    static char ptx[1 << 20];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file || !fread(ptx, 1, sizeof ptx - 1, file))
        return 1;
    fclose(file);
    CUfunction parts = function_of(start(ptx), "parts");
    CUarray arrays[2];
    CUtexObject first = new_volume(&arrays[0]), second = new_volume(&arrays[1]);
    CUdeviceptr out = new_words(0);
    void *params[] = {&first, &second, &out};
    for (int step = 0; step < STEPS; step++) {
        if (step == 10 || step == 20 || step == 25)
            write_volume(arrays[step == 25]);
        CHECK(cuLaunchKernel(parts, 10, 1, 1, 16, 16, 1, 0, NULL, params, NULL));
    }
    print_words("out", out);
    printf("steps %d\n", STEPS);
    return 0;
}
