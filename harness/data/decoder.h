/* The pixels of an open file, which come in the pieces that its format decodes at once. */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "data/scalar.h"

struct decoder {
    /* A piece lasts until the next call. After the last one, *piece is left as it is. */
    bool (*next)(void *state, struct span *piece, struct error *err);
    void *state; /* freed with the arena that the file was opened in */
};

/* Pixels are little-endian, with their channels together. */
struct image_shape {
    size_t width, height, channels, pages;
    struct scalar_format format;
    bool has_grey_palette;   /* PNG: there are three channels, and they are equal */
    const char *description; /* TIFF: the first page's, or "" */
    uint64_t plain_offset;   /* TIFF: of the first page, if it is whole and uncompressed; or 0 */
    bool is_big_endian;      /* as it lies there */
};
