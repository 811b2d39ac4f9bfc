/* What a texture is: its texels, its shape and how it is sampled. Needs no GPU. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* variants/fetch.cuh has these three in the same order. */
enum texel_kind { TEXEL_UNSIGNED, TEXEL_SIGNED, TEXEL_FLOAT };
enum texture_memory { MEMORY_ARRAY, MEMORY_LINEAR, MEMORY_PITCH };
enum address_mode { ADDRESS_WRAP, ADDRESS_CLAMP, ADDRESS_MIRROR, ADDRESS_BORDER };

enum { LARGEST_TEXEL = 16, CUBE_FACES = 6, MOST_LEVELS = 32 };

struct texture_format {
    enum texel_kind kind;
    int bits, channels;
    enum texture_memory memory;
    int dimensions;
    size_t size[3]; /* 1 past the dimensions */
    size_t layers;  /* 0 if not layered */
    bool cubemap;
    int levels; /* 0 if not mipmapped */
    size_t pitch_bytes;
    bool linear, mip_linear, normalized, read_normalized;
    enum address_mode address[3];
    uint32_t border[4];
};

size_t format_texel_bytes(const struct texture_format *format);
size_t format_extent(const struct texture_format *format, int axis, int level);

/* The 2D images of a level: its depth, or its layers and faces. */
size_t format_slices(const struct texture_format *format, int level);
int format_level_count(const struct texture_format *format);

/* In the linear layout of variants/fetch.cuh. One past the last level gives the total. */
size_t format_level_start(const struct texture_format *format, int level);
size_t format_row_texels(const struct texture_format *format);
size_t format_bytes(const struct texture_format *format);

/* Whether any of its axes has the address mode wrap or mirror. */
bool format_asks_to_repeat(const struct texture_format *format);
