/* Usage: descriptors MODE
 * Fetches floats from a texture with the descriptor that MODE names, whose bytes count up. */
#include "../program.h"

#define FETCHING(geometry, coordinates)                                                            \
    PTX_HEADING ACCUMULATE_KERNEL("accumulate",                                                    \
                                  "tex." geometry                                                  \
                                  ".v4.f32.f32 {%r5, %r6, %r7, %r8}, [%rd1, {" coordinates "}];")

#define PLAIN FETCHING("2d", "%r1, %r1")
#define LAYERED FETCHING("a2d", "%r1, %r1, %r1, %r1")
#define CUBE FETCHING("cube", "%r1, %r1, %r1, %r1")

static const struct mode {
    const char *name, *code;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    size_t row_bytes, rows;
    CUDA_RESOURCE_VIEW_DESC view;
    unsigned flags;
} MODES[] = {
    {"blocks", PLAIN, {10, 6, 0, CU_AD_FORMAT_BC1_UNORM_SRGB, 4, 0}, 24, 2, .flags = CU_TRSF_SRGB},
    {"view",
     LAYERED,
     {3, 2, 4, CU_AD_FORMAT_UNSIGNED_INT32, 4, CUDA_ARRAY3D_LAYERED},
     48,
     2,
     .view = {CU_RES_VIEW_FORMAT_SIGNED_BC5, 12, 8, 4, .firstLayer = 1, .lastLayer = 2}},
    {"cube",
     CUBE,
     {2, 2, 6, CU_AD_FORMAT_UNORM_INT16X2, 2, CUDA_ARRAY3D_CUBEMAP},
     8,
     2,
     .flags = 0},
    {"seamless",
     CUBE,
     {2, 2, 6, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_CUBEMAP},
     8,
     2,
     .flags = CU_TRSF_SEAMLESS_CUBEMAP},
    {"packed", PLAIN, {2, 2, 0, (CUarray_format)0x50, 4, 0}, 8, 2, .flags = 0},
    {"signed",
     PLAIN,
     {2, 2, 0, CU_AD_FORMAT_SNORM_INT8X4, 4, 0},
     8,
     2,
     .flags = CU_TRSF_READ_AS_INTEGER},
    {"halves",
     PLAIN,
     {2, 2, 0, CU_AD_FORMAT_FLOAT, 1, 0},
     8,
     2,
     .view = {CU_RES_VIEW_FORMAT_FLOAT_2X16, .width = 2, .height = 2}},
    {"bits",
     PLAIN,
     {2, 2, 0, CU_AD_FORMAT_UNSIGNED_INT32, 1, 0},
     8,
     2,
     .flags = CU_TRSF_READ_AS_INTEGER},
};

static CUtexObject texture_of(const struct mode *mode)
{
    unsigned char bytes[1024];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)i;
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
    CHECK(cuArray3DCreate(&resource.res.array.hArray, &mode->shape));
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = bytes,
                          .srcPitch = mode->row_bytes,
                          .srcHeight = mode->rows,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = resource.res.array.hArray,
                          .WidthInBytes = mode->row_bytes,
                          .Height = mode->rows,
                          .Depth = mode->shape.Depth ? mode->shape.Depth : 1};
    CHECK(cuMemcpy3D(&copy));
    CUDA_TEXTURE_DESC sampling = {.flags = mode->flags};
    CUtexObject texture = 0;
    CHECK(cuTexObjectCreate(&texture, &resource, &sampling, mode->view.width ? &mode->view : NULL));
    return texture;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof MODES / sizeof *MODES; i++) {
        if (strcmp(argv[1], MODES[i].name) != 0)
            continue;
        CUfunction kernel = function_of(start(MODES[i].code), "accumulate");
        launch_accumulate(kernel, NULL, texture_of(&MODES[i]), new_words(10), new_words(100));
        return 0;
    }
    return 2;
}
