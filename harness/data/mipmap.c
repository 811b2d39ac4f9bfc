#include "data/mipmap.h"

#include <math.h>

struct range {
    size_t first, end;
};

static size_t halved_extent(size_t extent)
{
    return extent > 1 ? extent / 2 : 1;
}

size_t mipmap_halved_bytes(const struct mipmap_level *level)
{
    return halved_extent(level->size[0]) * halved_extent(level->size[1]) *
           halved_extent(level->size[2]) * level->channels * level->format.bytes;
}

static long double box_mean(const struct mipmap_level *level, const char *channel,
                            const struct range box[3])
{
    size_t texel_bytes = level->channels * level->format.bytes;
    long double sum = 0;
    int count = 0;
    for (size_t z = box[2].first; z < box[2].end; z++) {
        for (size_t y = box[1].first; y < box[1].end; y++) {
            size_t row = (z * level->size[1] + y) * level->size[0];
            for (size_t x = box[0].first; x < box[0].end; x++, count++)
                sum += scalar_load(level->format, channel + (row + x) * texel_bytes);
        }
    }
    return level->format.kind == SCALAR_FLOAT ? sum / count : roundl(sum / count);
}

void mipmap_halve(const struct mipmap_level *level, const void *texels, void *halved)
{
    char *out = halved;
    const char *end = out + mipmap_halved_bytes(level);
    for (size_t texel = 0; out < end; texel++) {
        struct range box[3];
        for (size_t axis = 0, rest = texel; axis < 3; axis++) {
            size_t extent = halved_extent(level->size[axis]);
            size_t at = rest % extent;
            box[axis] = (struct range){2 * at, at + 1 == extent ? level->size[axis] : 2 * at + 2};
            rest /= extent;
        }
        for (size_t channel = 0; channel < level->channels; channel++) {
            const char *first = (const char *)texels + channel * level->format.bytes;
            (void)scalar_store(level->format, box_mean(level, first, box), out);
            out += level->format.bytes;
        }
    }
}
