/* Reads a PNG file row by row. Samples keep their stored values: no gamma is applied. */
#pragma once

#include "data/decoder.h"

/* Palettes become RGB or RGBA, and fewer than 8 bits become 8. */
bool png_file_open(struct arena *arena, const char *path, struct decoder *decoder,
                   struct image_shape *shape, struct error *err);
