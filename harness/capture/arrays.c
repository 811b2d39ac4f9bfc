#include "capture/arrays.h"

enum { PIECE_BYTES = 1 << 24 };

/* 0 for a format that an experiment cannot describe. */
static size_t channel_bytes(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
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
                        const char *file)
{
    size_t row_bytes = shape->Width * shape->NumChannels * channel_bytes(shape->Format);
    size_t height = shape->Height ? shape->Height : 1, depth = shape->Depth ? shape->Depth : 1;
    if (!row_bytes)
        return true;
    if (!record_reserve(record, row_bytes * height * depth))
        return false;
    size_t rows = PIECE_BYTES / row_bytes + 1;
    rows = rows < height ? rows : height;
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
    return save_texels(record, array, &shape, file);
}
