#include "kernel/sampling.h"

/* The cause of the finding `ignored-setting`, or NULL. */
static const char *ignored_setting(const struct texture_format *format)
{
    bool repeats = format_asks_to_repeat(format), borders = false;
    for (int axis = 0; axis < format->dimensions; axis++)
        borders |= format->address[axis] == ADDRESS_BORDER;
    bool coloured =
        format->border[0] || format->border[1] || format->border[2] || format->border[3];
    if (format->memory == MEMORY_LINEAR &&
        (repeats || coloured || format->linear || format->normalized))
        return "linear_memory";
    if (repeats && !format->normalized && !format->cubemap)
        return "not_normalized";
    if (format->levels > 1 && !format->normalized && !format->cubemap)
        return "mipmapped";
    if (coloured && !borders)
        return "border";
    if (format->mip_linear && !format->levels)
        return "mip_filter";
    if (format->srgb && !format->packing && !format_decodes_srgb(format))
        return "srgb";
    if (format->anisotropy && format->memory == MEMORY_LINEAR)
        return "anisotropy";
    if (!format->levels && (format->clamps_levels || (format->level_bias && !format->anisotropy)))
        return "levels";
    return NULL;
}

static void review_clamp(const struct texture_plan *texture, struct outcome *outcome)
{
    const struct texture_format *format = &texture->format;
    float low = format_level_clamp(format, 0), high = format_level_clamp(format, 1);
    if (format->levels > 1 && (low >= 1 || high <= (float)(format->levels - 2)))
        outcome_find(outcome, "unreachable-levels", (struct about){0},
                     FACTS(.cause = high == 0 ? "unset" : "set",
                           .more = {TEXT("where", texture->where), NUMBER("low", low),
                                    NUMBER("high", high), NUMBER("levels", format->levels)}));
}

void sampling_review(const struct plan *plan, struct outcome *outcome)
{
    LIST_EACH (texture, &plan->textures)
        review_clamp(texture, outcome);
    LIST_EACH (texture, &plan->textures)
        if (ignored_setting(&texture->format))
            outcome_find(outcome, "ignored-setting", (struct about){0},
                         FACTS(.cause = ignored_setting(&texture->format),
                               .more = {TEXT("where", texture->where)}));
}
