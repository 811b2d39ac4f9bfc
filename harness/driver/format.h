/* What a texture is: its texels, its shape and how it is sampled. Needs no GPU. */
#pragma once

#include "data/scalar.h"
#include "driver/packing.h"
#include "variants/format.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* variants/fetch.cuh and variants/format.h have these three in the same order. */
enum texel_kind { TEXEL_UNSIGNED, TEXEL_SIGNED, TEXEL_FLOAT };
enum texture_memory { MEMORY_ARRAY, MEMORY_LINEAR, MEMORY_PITCH };
enum address_mode { ADDRESS_WRAP, ADDRESS_CLAMP, ADDRESS_MIRROR, ADDRESS_BORDER };

enum { LARGEST_TEXEL = 16, CUBE_FACES = 6, MOST_LEVELS = 32 };

struct texture_format {
#define MEMBER(name, bounds, type, ...) type name bounds;
    TC_FORMAT_FIELDS(MEMBER)
#undef MEMBER
    int dimensions;
    size_t size[3]; /* 1 past the dimensions */
    size_t layers;  /* 0 if not layered */
    bool cubemap;
    int levels; /* 0 if not mipmapped */
    size_t pitch_bytes;
    bool gathered; /* tex2Dgather reads it */
};

/* A row of TC_FORMAT_FIELDS. A field that is no array has one item. */
struct format_field {
    const char *cuda_type, *lua_key;
    const char *const *lua_words; /* ends with NULL; empty for a number or a boolean */
    size_t offset, item_bytes, items;
};

/* Ends with a NULL type. */
extern const struct format_field FORMAT_FIELDS[];

uint32_t format_get(const struct texture_format *format, const struct format_field *field,
                    size_t item);
void format_set(struct texture_format *format, const struct format_field *field, size_t item,
                uint32_t value);

/* Whether two textures differ in nothing but their sizes and contents. */
bool format_samples_alike(const struct texture_format *a, const struct texture_format *b);

/* How each channel is stored. */
struct scalar_format format_scalar(const struct texture_format *format);

/* The channels that a fetch returns, and whether as floats. */
int format_channels(const struct texture_format *format);
bool format_gives_floats(const struct texture_format *format);
bool format_decodes_srgb(const struct texture_format *format);

/* Makes a texel, or a block of one colour, from a value for each channel in stored units. False if
 * one does not fit. `held`, unless NULL, gets the values as they were rounded. */
bool format_pack(const struct texture_format *format, const double *values, char *texel,
                 double *held);

/* These and all below count what is stored: a compressed block is one texel, and a row of blocks is
 * one row. */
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

/* The bias, and the lower (0) or upper (1) clamp, as the descriptor takes them. */
float format_level_bias(const struct texture_format *format);
float format_level_clamp(const struct texture_format *format, int end);
