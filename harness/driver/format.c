#include "driver/format.h"

#include <math.h>
#include <string.h>

#define ROW(name, bounds, type, cuda_type, key, ...)                                               \
    {#cuda_type,                                                                                   \
     key,                                                                                          \
     (const char *const[]){__VA_ARGS__, NULL},                                                     \
     offsetof(struct texture_format, name),                                                        \
     sizeof(type),                                                                                 \
     sizeof(type bounds) / sizeof(type)},

/* NOLINTNEXTLINE(bugprone-sizeof-expression): a field that is no array has one item */
const struct format_field FORMAT_FIELDS[] = {TC_FORMAT_FIELDS(ROW){.cuda_type = NULL}};

/* No item is wider than 32 bits, and CUDA's hosts are all little-endian. */
uint32_t format_get(const struct texture_format *format, const struct format_field *field,
                    size_t item)
{
    uint32_t value = 0;
    memcpy(&value, (const char *)format + field->offset + item * field->item_bytes,
           field->item_bytes);
    return value;
}

void format_set(struct texture_format *format, const struct format_field *field, size_t item,
                uint32_t value)
{
    memcpy((char *)format + field->offset + item * field->item_bytes, &value, field->item_bytes);
}

bool format_samples_alike(const struct texture_format *a, const struct texture_format *b)
{
    for (const struct format_field *field = FORMAT_FIELDS; field->cuda_type; field++)
        for (size_t item = 0; item < field->items; item++)
            if (format_get(a, field, item) != format_get(b, field, item))
                return false;
    return !a->levels == !b->levels;
}

struct scalar_format format_scalar(const struct texture_format *format)
{
    static const enum scalar_kind SCALARS[] = {[TEXEL_UNSIGNED] = SCALAR_UNSIGNED,
                                               [TEXEL_SIGNED] = SCALAR_SIGNED,
                                               [TEXEL_FLOAT] = SCALAR_FLOAT};
    return (struct scalar_format){SCALARS[format->kind], (size_t)format->bits / 8};
}

int format_channels(const struct texture_format *format)
{
    return format->packing ? PACKINGS[format->packing].channels : format->channels;
}

bool format_gives_floats(const struct texture_format *format)
{
    return format->kind == TEXEL_FLOAT || format->read_normalized || format->packing;
}

bool format_decodes_srgb(const struct texture_format *format)
{
    return format->srgb && format->read_normalized && format->kind == TEXEL_UNSIGNED &&
           format->bits == 8;
}

bool format_pack(const struct texture_format *format, const double *values, char *texel,
                 double *held)
{
    double unwanted[4];
    held = held ? held : unwanted;
    if (format->packing)
        return packing_encode(format->packing, values, texel, held);
    struct scalar_format scalar = format_scalar(format);
    bool fits = true;
    for (int i = 0; i < format->channels; i++, texel += scalar.bytes) {
        fits &=
            scalar_store(scalar, format->kind == TEXEL_FLOAT ? values[i] : round(values[i]), texel);
        held[i] = (double)scalar_load(scalar, texel);
    }
    return fits;
}

size_t format_texel_bytes(const struct texture_format *format)
{
    return (size_t)(format->bits / 8) * (size_t)format->channels;
}

size_t format_extent(const struct texture_format *format, int axis, int level)
{
    size_t extent = format->size[axis] >> level;
    size_t side = axis < 2 ? PACKINGS[format->packing].side : 1;
    return extent ? (extent + side - 1) / side : 1;
}

size_t format_slices(const struct texture_format *format, int level)
{
    return format_extent(format, 2, level) * (format->layers ? format->layers : 1) *
           (format->cubemap ? CUBE_FACES : 1);
}

int format_level_count(const struct texture_format *format)
{
    return format->levels ? format->levels : 1;
}

size_t format_level_start(const struct texture_format *format, int level)
{
    size_t texels = 0;
    for (int i = 0; i < level; i++)
        texels +=
            format_extent(format, 0, i) * format_extent(format, 1, i) * format_slices(format, i);
    return texels;
}

size_t format_row_texels(const struct texture_format *format)
{
    return format->memory == MEMORY_PITCH ? format->pitch_bytes / format_texel_bytes(format)
                                          : format_extent(format, 0, 0);
}

size_t format_bytes(const struct texture_format *format)
{
    if (format->memory == MEMORY_PITCH)
        return format->pitch_bytes * format->size[1];
    return format_level_start(format, format_level_count(format)) * format_texel_bytes(format);
}

bool format_asks_to_repeat(const struct texture_format *format)
{
    for (int axis = 0; axis < format->dimensions; axis++)
        if (format->address[axis] == ADDRESS_WRAP || format->address[axis] == ADDRESS_MIRROR)
            return true;
    return false;
}

static float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

float format_level_bias(const struct texture_format *format)
{
    return float_of(format->level_bias);
}

float format_level_clamp(const struct texture_format *format, int end)
{
    if (format->clamps_levels)
        return float_of(format->level_clamp[end]);
    return end ? (float)(format_level_count(format) - 1) : 0;
}
