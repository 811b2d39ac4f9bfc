/* Reads a PNG file row by row. Samples keep their stored values: no gamma is applied. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct image;

/* Palettes become RGB or RGBA, and fewer than 8 bits become 8. Rows are little-endian. */
struct image_shape {
    size_t width, height, channels, bits;
};

/* The caller owns the result. On failure: NULL, with the reason in *err. */
struct image *image_open(const char *path, struct error *err);
void image_close(struct image *image);

struct image_shape image_shape(const struct image *image);

/* The next row, which lasts until the next call. On failure or past the end: NULL. */
const void *image_next_row(struct image *image, struct error *err);
