#include "data/transpose.h"

#include <string.h>
#include <sys/param.h>

enum { SMALLEST_SLAB_BYTES = 16 << 20, MOST_SLABS = 16, CACHED_ITEMS = 4096 };

struct transpose {
    struct input_place place;
    struct transpose_shape shape;
    size_t rows; /* runs of the first axis in the file */
    size_t slab_extent, next_index;
    char *gathered, *reordered;
};

/* A part of a slab, with the bytes from one item to the next along each axis. */
struct box {
    struct transpose_shape shape;
    size_t from_strides[TRANSPOSE_MOST_AXES], to_strides[TRANSPOSE_MOST_AXES];
};

static void copy_axis(const struct box *box, size_t axis, const char *from, char *to)
{
    size_t count = box->shape.extents[axis], bytes = box->shape.item_bytes;
    size_t from_stride = box->from_strides[axis], to_stride = box->to_strides[axis];
    bool is_last = axis + 1 == box->shape.axes;
    for (size_t i = 0; i < count; i++, from += from_stride, to += to_stride) {
        if (!is_last)
            copy_axis(box, axis + 1, from, to);
        else if (bytes == 1)
            *to = *from;
        else
            memcpy(to, from, bytes);
    }
}

/* Halves the longest axis until both sides of the copy fit in the cache. */
static void copy_box(struct box *box, const char *from, char *to)
{
    size_t *extents = box->shape.extents, longest = 0, items = 1;
    for (size_t axis = 0; axis < box->shape.axes; axis++) {
        items *= extents[axis];
        longest = extents[axis] > extents[longest] ? axis : longest;
    }
    if (items <= CACHED_ITEMS) {
        copy_axis(box, 0, from, to);
        return;
    }
    size_t whole = extents[longest], half = whole / 2;
    extents[longest] = half;
    copy_box(box, from, to);
    extents[longest] = whole - half;
    copy_box(box, from + half * box->from_strides[longest], to + half * box->to_strides[longest]);
    extents[longest] = whole;
}

static bool read_exactly(struct input *input, void *to, size_t bytes, struct error *err)
{
    size_t found = 0;
    return input_read(input, to, bytes, &found, err) &&
           (found == bytes || error_set(err, ERROR_INPUT, "it is cut short"));
}

static bool gather(struct transpose *transpose, size_t extent, struct error *err)
{
    size_t item = transpose->shape.item_bytes, run = extent * item;
    size_t gap = transpose->shape.extents[0] * item - run, rest = 0;
    struct input_place place = transpose->place;
    place.skip += transpose->next_index * item;
    struct arena *scratch = arena_create();
    struct input *input = input_open(scratch, place, err);
    bool ok = input != NULL;
    for (size_t row = 0; ok && row < transpose->rows; row++)
        ok = read_exactly(input, NULL, row ? gap : 0, err) &&
             read_exactly(input, transpose->gathered + row * run, run, err);
    ok = ok && input_read(input, NULL, SIZE_MAX, &rest, err); /* to reach any checksum */
    arena_destroy(scratch);
    return ok;
}

static bool next_slab(void *state, struct span *piece, struct error *err)
{
    struct transpose *transpose = state;
    struct box box = {.shape = transpose->shape};
    size_t extent = MIN(transpose->slab_extent, box.shape.extents[0] - transpose->next_index);
    if (extent == 0)
        return true;
    if (!gather(transpose, extent, err))
        return false;
    box.shape.extents[0] = extent;
    size_t from = box.shape.item_bytes, to = from;
    for (size_t axis = 0, mirror = box.shape.axes - 1; axis < box.shape.axes; axis++, mirror--) {
        box.from_strides[axis] = from;
        box.to_strides[mirror] = to;
        from *= box.shape.extents[axis];
        to *= box.shape.extents[mirror];
    }
    copy_box(&box, transpose->gathered, transpose->reordered);
    transpose->next_index += extent;
    *piece = (struct span){transpose->reordered, to};
    return true;
}

bool transpose_open(struct arena *arena, struct input_place place,
                    const struct transpose_shape *shape, struct decoder *decoder, struct error *err)
{
    struct transpose *transpose = ARENA_NEW(arena, struct transpose, 1);
    *decoder = (struct decoder){next_slab, transpose};
    place.path = span_copy(arena, span_of(place.path));
    *transpose = (struct transpose){.place = place, .shape = *shape, .rows = 1};
    for (size_t axis = 1; axis < shape->axes; axis++)
        transpose->rows *= shape->extents[axis];
    size_t plane_bytes = transpose->rows * shape->item_bytes;
    size_t extent = MAX(howmany(shape->extents[0], MOST_SLABS), SMALLEST_SLAB_BYTES / plane_bytes);
    transpose->slab_extent = MIN(extent, shape->extents[0]);
    transpose->gathered = arena_try_alloc(arena, transpose->slab_extent, plane_bytes);
    transpose->reordered = arena_try_alloc(arena, transpose->slab_extent, plane_bytes);
    return (transpose->gathered && transpose->reordered) ||
           error_set(err, ERROR_INPUT,
                     "it is too large to reorder; save numpy.ascontiguousarray(a)");
}
