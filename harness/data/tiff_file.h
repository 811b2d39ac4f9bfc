/* Reads the pages of a TIFF file, one strip or row of tiles at a time. Samples keep their stored
 * values, and thumbnails and masks are left out. libtiff is loaded at the first use, since it
 * brings a library for each codec, and every process would pay for those as it starts. */
#pragma once

#include "data/decoder.h"

/* Fails if the pages differ in size or type. */
bool tiff_file_open(struct arena *arena, const char *path, struct decoder *decoder,
                    struct image_shape *shape, struct error *err);
