#include "kernel/sampling.h"

static const char *ignored_setting(const struct texture_format *format)
{
    bool repeats = format_asks_to_repeat(format), borders = false;
    for (int axis = 0; axis < format->dimensions; axis++)
        borders |= format->address[axis] == ADDRESS_BORDER;
    bool coloured =
        format->border[0] || format->border[1] || format->border[2] || format->border[3];
    if (format->memory == MEMORY_LINEAR &&
        (repeats || coloured || format->linear || format->normalized))
        return "linear memory ignores filter, address, border and normalized: a fetch reads one "
               "texel, or zero past the end. For those settings use an array";
    if (repeats && !format->normalized && !format->cubemap)
        return "without normalized = true, wrap and mirror act as clamp. Set it, or say \"clamp\"";
    if (format->levels > 1 && !format->normalized && !format->cubemap)
        return "a mipmapped texture always takes normalised coordinates. Set normalized = true";
    if (coloured && !borders)
        return "the border colour shows only with address = \"border\"";
    if (format->mip_linear && !format->levels)
        return "mip_filter does nothing without `levels`";
    if (format->srgb && !format->packing && !format_decodes_srgb(format))
        return "srgb decodes only compressed types, and uchar with read = \"normalized\"";
    if (format->anisotropy && format->memory == MEMORY_LINEAR)
        return "linear memory ignores anisotropy";
    if (!format->levels && (format->clamps_levels || (format->level_bias && !format->anisotropy)))
        return "level_bias and level_clamp do nothing without `levels`";
    return NULL;
}

static void review_clamp(const struct texture_plan *texture, struct outcome *outcome)
{
    const struct texture_format *format = &texture->format;
    float low = format_level_clamp(format, 0), high = format_level_clamp(format, 1);
    if (format->levels > 1 && (low >= 1 || high <= (float)(format->levels - 2)))
        outcome_find(
            outcome, "unreachable-levels", (struct about){0},
            "%s: the levels are clamped to between %g and %g, so some of the %d are never read. "
            "The figure is for that.%s",
            texture->where, (double)low, (double)high, format->levels,
            high == 0 ? " A program's maxMipmapLevelClamp is 0 unless it is set." : "");
}

void sampling_review(const struct plan *plan, struct outcome *outcome)
{
    LIST_EACH (texture, &plan->textures)
        review_clamp(texture, outcome);
    LIST_EACH (texture, &plan->textures)
        if (ignored_setting(&texture->format))
            outcome_find(outcome, "ignored-setting", (struct about){0},
                         "%s: %s. The figure is for what the hardware does.", texture->where,
                         ignored_setting(&texture->format));
}
