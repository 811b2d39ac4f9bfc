#include "capture/snapshot/arrays.h"

#include "base/file.h"
#include "capture/snapshot/formats.h"

enum { PIECE_BYTES = 1 << 24, BLOCK_SIDE = 4 };

static bool save_texels(struct record *record, CUarray array, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                        const char *file, bool is_counted)
{
    struct format format = format_of_memory(record->arena, shape->Format, shape->NumChannels);
    size_t row_bytes = shape->Width * shape->NumChannels * format.channel_bytes;
    size_t height = shape->Height ? shape->Height : 1, depth = shape->Depth ? shape->Depth : 1;
    size_t block = format.block_bytes;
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
                !record_write(record, file, (z * height + y) * row_bytes,
                              (struct span){piece, copy.Height * row_bytes}))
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
    struct format format = format_of_memory(record->arena, shape.Format, shape.NumChannels);
    FACT_ADD(&record->facts, array, .file = file, .width = shape.Width, .height = shape.Height,
             .depth = shape.Depth, .format = shape.Format, .type = format.type,
             .reading = format.reading, .layered = shape.Flags & CUDA_ARRAY3D_LAYERED,
             .cubemap = shape.Flags & CUDA_ARRAY3D_CUBEMAP);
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
    return file_exists(record_path(record, file)) ||
           save_texels(record, array, &shape, file, false);
}
