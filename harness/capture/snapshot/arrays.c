#include "capture/snapshot/arrays.h"

#include "capture/snapshot/formats.h"

#include <sys/param.h>

enum { BLOCK_SIDE = 4 };

/* One copy takes some rows of a slice, or some whole slices. */
static bool read_rows(struct record *record, const void *source, size_t offset, size_t bytes,
                      char *to)
{
    const struct array *array = source;
    size_t first = offset / array->row_bytes, end = first + bytes / array->row_bytes;
    for (size_t row = first; row < end;) {
        size_t y = row % array->rows, height = MIN(array->rows - y, end - row);
        size_t depth = height < array->rows || array->has_blocks ? 1 : (end - row) / height;
        void *place = to + (row - first) * array->row_bytes;
        CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                              .srcArray = array->handle,
                              .srcY = y,
                              .srcZ = row / array->rows,
                              .dstMemoryType = CU_MEMORYTYPE_HOST,
                              .dstHost = place,
                              .dstPitch = array->row_bytes,
                              .dstHeight = height,
                              .WidthInBytes = array->row_bytes,
                              .Height = height,
                              .Depth = depth};
        if (!RECORD_TRY(record, "read a texture's array", cuMemcpy3D(&copy)))
            return false;
        row += height * depth;
    }
    return true;
}

static void describe_contents(struct arena *arena, struct array *array, const char *file,
                              const CUDA_ARRAY3D_DESCRIPTOR *shape, struct format format)
{
    array->has_blocks = format.block_bytes > 0;
    array->row_bytes = shape->Width * shape->NumChannels * format.channel_bytes;
    array->rows = MAX(1, shape->Height);
    if (array->has_blocks) {
        array->row_bytes = howmany(shape->Width, BLOCK_SIDE) * format.block_bytes;
        array->rows = howmany(array->rows, BLOCK_SIDE);
    }
    size_t slice_bytes = array->row_bytes * array->rows;
    array->contents = (struct contents){
        .name = file,
        .before = file,
        .layout = arena_format(arena, "%u %zu %zu", shape->Format, shape->Width, shape->Height),
        .bytes = slice_bytes * MAX(1, shape->Depth),
        /* Blocks come a slice at a time, as nothing says whether srcY counts them or texels. */
        .unit_bytes = array->has_blocks ? slice_bytes : array->row_bytes,
        .read = read_rows,
        .source = array};
}

bool array_add(struct record *record, array_list *arrays, CUarray handle, size_t *number)
{
    for (*number = 1; *number <= arrays->count; ++*number)
        if (arrays->items[*number - 1]->handle == handle)
            return true;
    struct array *array = ARENA_NEW(record->arena, struct array, 1);
    array->handle = handle;
    LIST_PUSH(record->arena, arrays, array);
    CUDA_ARRAY3D_DESCRIPTOR shape;
    if (!RECORD_TRY(record, "describe a texture's array", cuArray3DGetDescriptor(&shape, handle)))
        return false;
    const char *file = arena_format(record->arena, "array-%zu", *number);
    struct format format = format_of_memory(record->arena, shape.Format, shape.NumChannels);
    FACT_ADD(&record->facts, array, .file = file, .width = shape.Width, .height = shape.Height,
             .depth = shape.Depth, .format = shape.Format, .type = format.type,
             .reading = format.reading, .layered = shape.Flags & CUDA_ARRAY3D_LAYERED,
             .cubemap = shape.Flags & CUDA_ARRAY3D_CUBEMAP);
    describe_contents(record->arena, array, file, &shape, format);
    return record_reserve(record, array->contents.bytes);
}
