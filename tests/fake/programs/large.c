/* Usage: large MODE
 * Launches accumulate on data that is large enough to be linked, and prints what it wrote. Word i
 * of a filled buffer or array is i + 1.
 *
 *     steps   launches of 1, 2 and 4 blocks with one volume and one input, and a filled output
 *     zeros   one launch, whose output of 40 MiB starts as zeros
 *     twins   one launch, whose input and output start alike
 *     plain   one launch that changes all of an output of 64 MiB
 *     adds    one launch that changes 4 MiB of a filled output
 *     shifts  the same, but each word of the output is made from one that lies 1 MiB further on
 *     pool    its buffers lie 9 and 41 MiB into a pool of 64 GiB, whose first 64 MiB are filled
 *     near    the same, but it reads a little past the 2 MiB that --max-size 16 saves of them
 *     far     the same, but it reads 8 MiB */
#include "../program.h"

#define MEBIBYTE ((size_t)1 << 20)

/* The volume's rows and slices do not divide the pieces in which it is read. */
enum { WIDTH = 250, HEIGHT = 110, DEPTH = 50 };

static uint32_t *counting(size_t bytes)
{
    uint32_t *words = malloc(bytes);
    for (size_t i = 0; words && i < bytes / sizeof *words; i++)
        words[i] = (uint32_t)i + 1;
    return words;
}

static CUdeviceptr filled(CUdeviceptr address, size_t bytes)
{
    uint32_t *words = counting(bytes);
    CHECK(cuMemcpyHtoD(address, words, bytes));
    free(words);
    return address;
}

static CUdeviceptr new_zeros(size_t bytes)
{
    CUdeviceptr buffer = 0;
    CHECK(cuMemAlloc(&buffer, bytes));
    CHECK(cuMemsetD8Async(buffer, 0, bytes, NULL));
    return buffer;
}

static CUdeviceptr new_filled(size_t bytes)
{
    return filled(new_zeros(bytes), bytes);
}

static CUtexObject new_volume(void)
{
    size_t row_bytes = WIDTH * sizeof(uint32_t);
    uint32_t *texels = counting(row_bytes * HEIGHT * DEPTH);
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
    CUDA_ARRAY3D_DESCRIPTOR shape = {WIDTH, HEIGHT, DEPTH, CU_AD_FORMAT_UNSIGNED_INT32, 1, 0};
    CHECK(cuArray3DCreate(&resource.res.array.hArray, &shape));
    CHECK(cuMemcpy3D(&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                                      .srcHost = texels,
                                      .srcPitch = row_bytes,
                                      .srcHeight = HEIGHT,
                                      .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                      .dstArray = resource.res.array.hArray,
                                      .WidthInBytes = row_bytes,
                                      .Height = HEIGHT,
                                      .Depth = DEPTH}));
    free(texels);
    CUtexObject texture = 0;
    CHECK(cuTexObjectCreate(&texture, &resource,
                            &(CUDA_TEXTURE_DESC){.flags = CU_TRSF_READ_AS_INTEGER}, NULL));
    return texture;
}

/* The fake's mappings take memory only where they are written. */
static CUdeviceptr new_pool(void)
{
    size_t bytes = (size_t)64 << 30;
    CUdeviceptr start = 0;
    CHECK(cuMemAddressReserve(&start, bytes, 0, 0x300000000000, 0));
    CHECK(cuMemMap(start, bytes, 0, bytes, 0));
    CHECK(cuMemSetAccess(start, bytes, NULL, 1));
    return filled(start, 64 * MEBIBYTE);
}

static void launch(CUfunction function, unsigned blocks, CUtexObject texture, CUdeviceptr in,
                   CUdeviceptr out, size_t bytes)
{
    uint32_t count = (uint32_t)(bytes / sizeof(uint32_t));
    void *params[] = {&texture, &in, &out, &count};
    CHECK(cuLaunchKernel(function, blocks, 1, 1, WORDS, 1, 1, 0, NULL, params, NULL));
    print_words("out", out);
}

int main(int argc, char **argv)
{
    static const char PTX[] = PTX_HEADING ACCUMULATE_KERNEL(
        "accumulate", "tex.3d.v4.u32.s32 {%r5, %r6, %r7, %r8}, [%rd1, {%r1, %r1, %r1, %r1}];");
    const char *mode = argc == 2 ? argv[1] : "";
    CUfunction function = function_of(start(PTX), "accumulate");
    CUtexObject volume = new_volume();
    if (strcmp(mode, "steps") == 0) {
        CUdeviceptr in = new_filled(2 * MEBIBYTE), out = new_filled(3 * MEBIBYTE + 4);
        for (unsigned blocks = 1; blocks <= 4; blocks *= 2)
            launch(function, blocks, volume, in, out + blocks * MEBIBYTE / 2, 128);
    } else if (strcmp(mode, "zeros") == 0) {
        launch(function, 1, volume, new_words(1), new_zeros(40 * MEBIBYTE) + 9 * MEBIBYTE, 128);
    } else if (strcmp(mode, "twins") == 0) {
        launch(function, 1, volume, new_filled(MEBIBYTE), new_filled(MEBIBYTE), MEBIBYTE);
    } else if (strcmp(mode, "plain") == 0) {
        size_t bytes = 64 * MEBIBYTE;
        launch(function, 1, volume, new_zeros(bytes), new_zeros(bytes), bytes);
    } else if (strcmp(mode, "adds") == 0 || strcmp(mode, "shifts") == 0) {
        CUdeviceptr out = new_filled(5 * MEBIBYTE);
        CUdeviceptr in = strcmp(mode, "adds") == 0 ? new_zeros(4 * MEBIBYTE) : out + MEBIBYTE;
        launch(function, 1, volume, in, out, 4 * MEBIBYTE);
    } else {
        CUdeviceptr pool = new_pool();
        size_t bytes = strcmp(mode, "far") == 0    ? 8 * MEBIBYTE
                       : strcmp(mode, "near") == 0 ? 5 * MEBIBYTE / 2
                                                   : MEBIBYTE;
        launch(function, 1, volume, pool + 9 * MEBIBYTE, pool + 41 * MEBIBYTE, bytes);
    }
    return 0;
}
