#include "capture/snapshot/formats.h"

#include "driver/packing.h"

/* The number of channels completes the names of these. */
static const struct format SCALARS[] = {
    [CU_AD_FORMAT_UNSIGNED_INT8] = {"uchar", .channel_bytes = 1},
    [CU_AD_FORMAT_UNSIGNED_INT16] = {"ushort", .channel_bytes = 2},
    [CU_AD_FORMAT_UNSIGNED_INT32] = {"uint", .channel_bytes = 4},
    [CU_AD_FORMAT_SIGNED_INT8] = {"char", .channel_bytes = 1},
    [CU_AD_FORMAT_SIGNED_INT16] = {"short", .channel_bytes = 2},
    [CU_AD_FORMAT_SIGNED_INT32] = {"int", .channel_bytes = 4},
    [CU_AD_FORMAT_HALF] = {"half", .channel_bytes = 2},
    [CU_AD_FORMAT_FLOAT] = {"float", .channel_bytes = 4},
};

#define NORMALIZED(name, scalar, bytes)                                                            \
    [CU_AD_FORMAT_##name##X1] = {scalar "1", bytes, 0, "normalized"},                              \
    [CU_AD_FORMAT_##name##X2] = {scalar "2", bytes, 0, "normalized"},                              \
    [CU_AD_FORMAT_##name##X4] = {scalar "4", bytes, 0, "normalized"}

static const struct format OTHERS[] = {
    NORMALIZED(UNORM_INT8, "uchar", 1),
    NORMALIZED(UNORM_INT16, "ushort", 2),
    NORMALIZED(SNORM_INT8, "char", 1),
    NORMALIZED(SNORM_INT16, "short", 2),
    [PACKING_RGB10A2_FORMAT] = {"rgb10a2", .channel_bytes = 1}, /* on average */
    [CU_AD_FORMAT_BC1_UNORM] = {"bc1", .block_bytes = 8},
    [CU_AD_FORMAT_BC1_UNORM_SRGB] = {"bc1", .block_bytes = 8, .reading = "srgb"},
    [CU_AD_FORMAT_BC2_UNORM] = {"bc2", .block_bytes = 16},
    [CU_AD_FORMAT_BC2_UNORM_SRGB] = {"bc2", .block_bytes = 16, .reading = "srgb"},
    [CU_AD_FORMAT_BC3_UNORM] = {"bc3", .block_bytes = 16},
    [CU_AD_FORMAT_BC3_UNORM_SRGB] = {"bc3", .block_bytes = 16, .reading = "srgb"},
    [CU_AD_FORMAT_BC4_UNORM] = {"bc4", .block_bytes = 8},
    [CU_AD_FORMAT_BC4_SNORM] = {"bc4s", .block_bytes = 8},
    [CU_AD_FORMAT_BC5_UNORM] = {"bc5", .block_bytes = 16},
    [CU_AD_FORMAT_BC5_SNORM] = {"bc5s", .block_bytes = 16},
    [CU_AD_FORMAT_BC6H_UF16] = {"bc6", .block_bytes = 16},
    [CU_AD_FORMAT_BC6H_SF16] = {"bc6s", .block_bytes = 16},
    [CU_AD_FORMAT_BC7_UNORM] = {"bc7", .block_bytes = 16},
    [CU_AD_FORMAT_BC7_UNORM_SRGB] = {"bc7", .block_bytes = 16, .reading = "srgb"},
};

struct format format_of_memory(struct arena *arena, CUarray_format format, unsigned channels)
{
    if (format >= COUNT_OF(SCALARS) || !SCALARS[format].type)
        return format < COUNT_OF(OTHERS) ? OTHERS[format] : (struct format){0};
    return (struct format){arena_format(arena, "%s%u", SCALARS[format].type, channels),
                           .channel_bytes = SCALARS[format].channel_bytes};
}

const char *format_of_view(CUresourceViewFormat format)
{
    /* In the order of cuda.h. */
    static const char *const TYPES[] = {
        NULL,      "uchar1", "uchar2", "uchar4", "char1",  "char2",  "char4",  "ushort1", "ushort2",
        "ushort4", "short1", "short2", "short4", "uint1",  "uint2",  "uint4",  "int1",    "int2",
        "int4",    "half1",  "half2",  "half4",  "float1", "float2", "float4", "bc1",     "bc2",
        "bc3",     "bc4",    "bc4s",   "bc5",    "bc5s",   "bc6",    "bc6s",   "bc7"};
    _Static_assert(COUNT_OF(TYPES) == CU_RES_VIEW_FORMAT_UNSIGNED_BC7 + 1, "a type for each");
    return format < COUNT_OF(TYPES) ? TYPES[format] : NULL;
}
