#include "case/candidates.h"

#include "driver/decode.h"
#include "driver/memory.h"
#include "judge/stats.h"

#include <string.h>
#include <sys/param.h>

enum { SAMPLES_PER_TEXTURE = 1021, TEXTURES_SAMPLED = 8, MOST_OVERSAMPLING = 64, STEPS_TRIED = 37 };

typedef LIST(double) number_list;

/* A texture's first level as one run of texels, with the padding at the end of each row. */
struct rows {
    size_t width, height, row_texels;
    size_t texels; /* up to the last one that is not padding */
};

static struct rows rows_of(const struct texture_format *format)
{
    struct rows rows = {format_extent(format, 0, 0), format_extent(format, 1, 0),
                        format_row_texels(format), 0};
    rows.texels = (rows.height * format_slices(format, 0) - 1) * rows.row_texels + rows.width;
    return rows;
}

/* How far the samples' mean x or y lies from the middle, as a share of the width or the height. */
static double imbalance(struct rows rows, size_t step)
{
    double x = 0, y = 0, count = 0;
    for (size_t at = 0; at < rows.texels; at += step) {
        if (at % rows.row_texels >= rows.width)
            continue;
        size_t row = at / rows.row_texels;
        x += (double)(at % rows.row_texels) + 0.5;
        y += (double)(row % rows.height) + 0.5;
        count++;
    }
    return fmax(fabs(x / count / (double)rows.width - 0.5),
                fabs(y / count / (double)rows.height - 0.5));
}

/* Samples lie an equal number of texels apart, so that one copy brings them all. A step close to a
 * multiple of a row or a slice would stay in a few columns or rows, so several are tried. */
static size_t choose_step(struct rows rows)
{
    static const double BALANCED = 0.02;
    /* Samples that fall into the padding are lost. */
    size_t wanted = SAMPLES_PER_TEXTURE * MIN(rows.row_texels / rows.width, MOST_OVERSAMPLING);
    size_t usual = rows.texels / wanted, best = 1;
    double least = INFINITY;
    for (size_t i = 0; i < STEPS_TRIED && least > BALANCED; i++) {
        size_t step = (usual - usual * i / STEPS_TRIED / 2) | 1;
        double found = imbalance(rows, step);
        if (found < least) {
            least = found;
            best = step;
        }
    }
    return best;
}

static bool sample(struct arena *arena, const struct case_resources *resources, size_t texture,
                   number_list channels[4], struct error *err)
{
    const struct texture_format *format = &resources->textures[texture].object.format;
    struct rows rows = rows_of(format);
    size_t texel = format_texel_bytes(format), step = choose_step(rows);
    size_t count = (rows.texels - 1) / step + 1;
    char *bytes = arena_alloc(arena, count, texel);
    if (!gpu_gather(resources->gpu, bytes, resources->textures[texture].record.data, texel,
                    step * texel, count, err))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i * step % rows.row_texels < rows.width)
            memmove(bytes + kept++ * texel, bytes + i * texel, texel);
    double(*values)[4] = arena_alloc(arena, kept, sizeof *values);
    if (!decode_texels(resources->gpu, format, bytes, kept, values, err))
        return false;
    for (size_t i = 0; i < kept; i++)
        for (int channel = 0; channel < format_channels(format); channel++)
            if (isfinite(values[i][channel]))
                LIST_PUSH(arena, &channels[channel], values[i][channel]);
    return true;
}

static double median_not_zero(number_list sorted)
{
    size_t kept = 0;
    LIST_EACH (value, &sorted)
        if (*value != 0)
            sorted.items[kept++] = *value;
    return kept ? sorted.items[(kept - 1) / 2] : 1;
}

/* Quantiles are values that the texture really holds, which matters if they are used as indices. */
static void summarise(number_list values, int channel, struct candidates *found)
{
    /* The turns are uneven, so that weighted sums of them do not cancel. */
    static const double SHARES[SPREAD_CONSTANTS] = {0.5, 0.83, 0.21, 0.62, 0.37};
    if (!values.count)
        return;
    stats_sort(values.items, values.count);
    for (size_t i = 0; i < COUNT_OF(SHARES); i++)
        found->values[i][channel] = values.items[(size_t)(SHARES[i] * (double)(values.count - 1))];
    double median = found->values[0][channel];
    found->not_zero[channel] = median != 0 ? median : median_not_zero(values);
}

bool candidates_find(const struct case_resources *resources, index_list textures,
                     struct candidates *found, struct error *err)
{
    struct arena *scratch = arena_create();
    number_list channels[4] = {0};
    size_t sampled = MIN(textures.count, TEXTURES_SAMPLED);
    bool ok = true;
    for (size_t i = 0; ok && i < sampled; i++)
        ok =
            sample(scratch, resources, textures.items[i * textures.count / sampled], channels, err);
    for (int channel = 0; channel < 4; channel++)
        summarise(channels[channel], channel, found);
    arena_destroy(scratch);
    return ok;
}
