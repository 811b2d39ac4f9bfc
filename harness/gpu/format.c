#include "gpu/format.h"

size_t format_texel_bytes(const struct texture_format *format)
{
    return (size_t)(format->bits / 8) * (size_t)format->channels;
}

size_t format_extent(const struct texture_format *format, int axis, int level)
{
    size_t extent = format->size[axis] >> level;
    return extent ? extent : 1;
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
                                          : format->size[0];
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
