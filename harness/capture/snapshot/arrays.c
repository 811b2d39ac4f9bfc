#include "capture/snapshot/arrays.h"

#include "base/file.h"
#include "driver/packing.h"

enum { PIECE_BYTES = 1 << 24, BLOCK_SIDE = 4 };

/* 0 for a format that is not block-compressed. */
static size_t block_bytes(CUarray_format format)
{
    bool is_small = format == CU_AD_FORMAT_BC1_UNORM || format == CU_AD_FORMAT_BC1_UNORM_SRGB ||
                    format == CU_AD_FORMAT_BC4_UNORM || format == CU_AD_FORMAT_BC4_SNORM;
    if (format < CU_AD_FORMAT_BC1_UNORM || format > CU_AD_FORMAT_BC7_UNORM_SRGB)
        return 0;
    return is_small ? 8 : 16;
}

/* 0 for a format that has blocks, or that an experiment cannot describe. */
static size_t channel_bytes(CUarray_format format)
{
    if ((int)format == PACKING_RGB10A2_FORMAT)
        return 1; /* on average */
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
    case CU_AD_FORMAT_UNORM_INT8X1:
    case CU_AD_FORMAT_UNORM_INT8X2:
    case CU_AD_FORMAT_UNORM_INT8X4:
    case CU_AD_FORMAT_SNORM_INT8X1:
    case CU_AD_FORMAT_SNORM_INT8X2:
    case CU_AD_FORMAT_SNORM_INT8X4:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
    case CU_AD_FORMAT_UNORM_INT16X1:
    case CU_AD_FORMAT_UNORM_INT16X2:
    case CU_AD_FORMAT_UNORM_INT16X4:
    case CU_AD_FORMAT_SNORM_INT16X1:
    case CU_AD_FORMAT_SNORM_INT16X2:
    case CU_AD_FORMAT_SNORM_INT16X4:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

static bool save_texels(struct record *record, CUarray array, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                        const char *file, bool is_counted)
{
    size_t row_bytes = shape->Width * shape->NumChannels * channel_bytes(shape->Format);
    size_t height = shape->Height ? shape->Height : 1, depth = shape->Depth ? shape->Depth : 1;
    size_t block = block_bytes(shape->Format);
    if (block) {
        row_bytes = (shape->Width + BLOCK_SIDE - 1) / BLOCK_SIDE * block;
        height = (height + BLOCK_SIDE - 1) / BLOCK_SIDE;
    }
    if (!row_bytes)
        return true;
    if (is_counted && !record_reserve(record, row_bytes * height * depth))
        return false;
    size_t rows = PIECE_BYTES / row_bytes + 1;
    /* Blocks come a slice at a time, as nothing says whether srcY would count them or texels. */
    rows = rows < height && !block ? rows : height;
    char *piece = arena_alloc(record->arena, rows, row_bytes);
    for (size_t z = 0; z < depth; z++) {
        for (size_t y = 0; y < height; y += rows) {
            CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                                  .srcArray = array,
                                  .srcY = y,
                                  .srcZ = z,
                                  .dstMemoryType = CU_MEMORYTYPE_HOST,
                                  .dstHost = piece,
                                  .dstPitch = row_bytes,
                                  .dstHeight = rows,
                                  .WidthInBytes = row_bytes,
                                  .Height = rows < height - y ? rows : height - y,
                                  .Depth = 1};
            if (!RECORD_TRY(record, "read a texture's array", cuMemcpy3D(&copy)) ||
                !record_append(record, file, (struct span){piece, copy.Height * row_bytes}))
                return false;
        }
    }
    return true;
}

bool array_save(struct record *record, array_list *saved, CUarray array, size_t *number)
{
    for (*number = 1; *number <= saved->count; ++*number)
        if (saved->items[*number - 1] == array)
            return true;
    LIST_PUSH(record->arena, saved, array);
    CUDA_ARRAY3D_DESCRIPTOR shape;
    if (!RECORD_TRY(record, "describe a texture's array", cuArray3DGetDescriptor(&shape, array)))
        return false;
    const char *file = arena_format(record->arena, "array-%zu", *number);
    record_line(
        record,
        "array\tfile=%s\twidth=%zu\theight=%zu\tdepth=%zu\tformat=%d\tchannels=%u\tflags=%u", file,
        shape.Width, shape.Height, shape.Depth, shape.Format, shape.NumChannels, shape.Flags);
    return save_texels(record, array, &shape, file, true);
}

bool array_save_again(struct record *record, array_list saved, CUarray array)
{
    size_t number = 0;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    if (!array_save(record, &saved, array, &number) ||
        !RECORD_TRY(record, "describe a surface's array", cuArray3DGetDescriptor(&shape, array)))
        return false;
    const char *file = arena_format(record->arena, "array-%zu.after", number);
    return file_exists(record_path(record, record->arena, file)) ||
           save_texels(record, array, &shape, file, false);
}
