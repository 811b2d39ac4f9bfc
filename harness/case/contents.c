#include "case/contents.h"

static const struct scalar_format BYTES = {SCALAR_UNSIGNED, 1};

/* A texture may lie in a buffer of which only another part is written. */
static bool find_writes(const struct device_case *device, const struct case_texture *texture,
                        bool *written, struct error *err)
{
    LIST_EACH (region, &device->state.regions) {
        size_t offset = texture->record.data - region->address;
        if (!region->saved || !region->address || offset >= region->bytes)
            continue;
        size_t bytes = format_bytes(&texture->object.format), left = region->bytes - offset;
        struct comparison comparison = {region->start + offset, region->saved + offset,
                                        bytes < left ? bytes : left, 0};
        uint32_t found = 0;
        if (!tools_compare(device->resources.gpu, &comparison, 1, &found, err))
            return false;
        *written |= found != 0;
    }
    return true;
}

const struct texture_contents *contents_of_textures(const struct device_case *device,
                                                    const struct statistics *statistics,
                                                    struct error *err)
{
    size_t count = device->resources.plan->textures.count;
    struct texture_contents *all = ARENA_NEW(device->arena, struct texture_contents, count);
    for (size_t i = 0; i < count; i++) {
        const struct case_texture *texture = &device->resources.textures[i];
        const struct texture_format *format = &texture->object.format;
        size_t texel = format_texel_bytes(format);
        struct tc_scalars scalars =
            statistics_rows(texture->record.data, format_scalar(format),
                            format_extent(format, 1, 0) * format_slices(format, 0),
                            format_extent(format, 0, 0) * texel, format_row_texels(format) * texel);
        if (!statistics_range(statistics, scalars, &all[i].range, err) ||
            !find_writes(device, texture, &all[i].written, err))
            return NULL;
    }
    return all;
}

static struct tc_scalars expected_of(const struct region *region, struct scalar_format scalar)
{
    return statistics_rows(region->saved ? region->saved : region->start, scalar, 1, region->bytes,
                           region->bytes);
}

static bool find_scale(const struct statistics *statistics, const struct region *region,
                       struct scalar_format scalar, struct output_scale *found, struct error *err)
{
    const struct tc_magnitudes *magnitudes =
        statistics_magnitudes(statistics, expected_of(region, scalar), err);
    if (!magnitudes)
        return false;
    if (output_error_needs_bytes(scalar, magnitudes))
        return find_scale(statistics, region, BYTES, found, err);
    *found = (struct output_scale){scalar, output_error_scale(magnitudes)};
    return true;
}

bool contents_compare(const struct device_case *device, const struct statistics *statistics,
                      struct output_scale *scales, struct view view, struct output_error *error,
                      struct error *err)
{
    *error = NO_OUTPUT_ERROR;
    for (size_t i = 0; i < device->state.regions.count; i++) {
        const struct region *region = &device->state.regions.items[i];
        if (!region->dirty || region->constant || !view.addresses[i])
            continue;
        if (!scales[i].scalar.bytes &&
            !find_scale(statistics, region, region->scalar.bytes ? region->scalar : BYTES,
                        &scales[i], err))
            return false;
        struct tc_scalars expected = expected_of(region, scales[i].scalar);
        struct tc_difference difference;
        if (!statistics_difference(statistics, expected, view.addresses[i], scales[i].scale,
                                   &difference, err))
            return false;
        *error = output_error_add(*error, difference, (double)expected.count);
    }
    return true;
}
