/* Reads a regular file's bytes in order, unpacking them if they are compressed. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

struct input;

/* Where some bytes lie. */
struct input_place {
    const char *path;
    uint64_t offset;    /* in the file */
    bool is_compressed; /* gzip or zlib data begins at the offset */
    uint64_t skip;      /* bytes to leave out after the offset, once they are unpacked */
};

/* It is closed with the arena. On failure: NULL, with the reason in *err. */
struct input *input_open(struct arena *arena, struct input_place place, struct error *err);

uint64_t input_file_bytes(const struct input *input);

/* Reads `bytes`, or skips them if `to` is NULL. *found is less only where the data ends.
 * Checksums are tested as the end of compressed data is reached. */
bool input_read(struct input *input, void *to, size_t bytes, size_t *found, struct error *err);
