#include "measure/twins.h"

#include "data/scalar.h"
#include "gpu/tools.h"

#include <string.h>

enum { SAMPLES_PER_TEXTURE = 1021, TEXTURES_SAMPLED = 8 };

struct twin {
    struct arena *arena; /* NULL once it has gone */
    size_t texture;
    char texel[LARGEST_TEXEL];
    uint64_t handle;
    bool needed;
};

struct flat_site {
    index_list textures;
    double candidates[STATISTIC_COUNT + SPREAD][4]; /* the statistics, then the turns */
    const double *constant;
    uint64_t *handles; /* for each turn and each of the plan's textures, or 0 */
};

struct twins {
    struct arena *arena;
    const struct scene *scene;
    struct flat_site *sites;
    size_t site_count;
    LIST(struct twin) made;
};

typedef LIST(double) number_list;

static struct scalar_format scalar_of(const struct texture_format *format)
{
    static const enum scalar_kind KINDS[] = {[TEXEL_UNSIGNED] = SCALAR_UNSIGNED,
                                             [TEXEL_SIGNED] = SCALAR_SIGNED,
                                             [TEXEL_FLOAT] = SCALAR_FLOAT};
    return (struct scalar_format){KINDS[format->kind], (size_t)format->bits / 8};
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool sample(struct arena *arena, const struct scene *scene, size_t texture,
                   number_list channels[4], struct error *err)
{
    const struct texture_format *format = &scene->textures[texture].object.format;
    size_t texel = format_texel_bytes(format), texels = format_level_start(format, 1);
    /* An odd step, so that it does not stay in one column. */
    size_t step = texels / SAMPLES_PER_TEXTURE | 1, count = (texels - 1) / step + 1;
    if (format->memory == MEMORY_PITCH) { /* the diagonal, which avoids the padding */
        count = smaller(smaller(format->size[0], format->size[1]), SAMPLES_PER_TEXTURE);
        step = format->size[1] / count * format_row_texels(format) + format->size[0] / count;
    }
    char *bytes = arena_alloc(arena, count, texel);
    if (!gpu_gather(scene->gpu, bytes, scene->textures[texture].record.data, texel, step * texel,
                    count, err))
        return false;
    struct scalar_format scalar = scalar_of(format);
    for (size_t i = 0; i < count * (size_t)format->channels; i++) {
        double value = (double)scalar_load(scalar, bytes + i * scalar.bytes);
        if (isfinite(value))
            LIST_PUSH(arena, &channels[i % (size_t)format->channels], value);
    }
    return true;
}

/* Quantiles are values that the texture really holds, which matters if they are used as indices. */
static void summarise(number_list values, int channel, struct flat_site *site)
{
    /* The turns are uneven, so that weighted sums of them do not cancel. */
    static const double SHARES[STATISTIC_COUNT + SPREAD] = {[STATISTIC_MEDIAN] = 0.5,
                                                            [STATISTIC_LOWER_QUARTILE] = 0.25,
                                                            [STATISTIC_UPPER_QUARTILE] = 0.75,
                                                            [STATISTIC_LARGEST] = 1,
                                                            [STATISTIC_COUNT] = 0.5,
                                                            0.83,
                                                            0.21,
                                                            0.62,
                                                            0.37};
    if (!values.count)
        return;
    stats_sort(values.items, values.count);
    for (size_t i = 0; i < COUNT_OF(SHARES); i++)
        site->candidates[i][channel] =
            values.items[(size_t)(SHARES[i] * (double)(values.count - 1))];
    double sum = 0;
    LIST_EACH (value, &values)
        sum += *value;
    site->candidates[STATISTIC_MEAN][channel] = sum / (double)values.count;
}

static bool find_candidates(struct twins *twins, struct flat_site *site, struct error *err)
{
    for (const struct flat_site *other = twins->sites; other < site; other++) {
        if (!other->constant && binding_same_textures(other->textures, site->textures)) {
            memcpy(site->candidates, other->candidates, sizeof site->candidates);
            return true;
        }
    }
    struct arena *scratch = arena_create();
    number_list channels[4] = {0};
    size_t sampled = smaller(site->textures.count, TEXTURES_SAMPLED);
    bool ok = true;
    for (size_t i = 0; ok && i < sampled; i++)
        ok = sample(scratch, twins->scene, site->textures.items[i * site->textures.count / sampled],
                    channels, err);
    for (int channel = 0; channel < 4; channel++)
        summarise(channels[channel], channel, site);
    arena_destroy(scratch);
    return ok;
}

static void release_twins(void *resource)
{
    struct twins *twins = resource;
    LIST_EACH (twin, &twins->made)
        arena_destroy(twin->arena);
}

struct twins *twins_create(struct arena *arena, const struct workshop *workshop,
                           const struct scene *scene, struct error *err)
{
    const struct subject *subject = &workshop->subject;
    struct twins *twins = ARENA_NEW(arena, struct twins, 1);
    *twins = (struct twins){.arena = arena,
                            .scene = scene,
                            .sites = ARENA_NEW(arena, struct flat_site, subject->sites.count),
                            .site_count = subject->sites.count};
    arena_defer(arena, release_twins, twins);
    for (size_t i = 0; i < subject->sites.count; i++) {
        struct flat_site *site = &twins->sites[i];
        const struct site_setting *setting = subject->settings[i];
        site->handles = ARENA_NEW(arena, uint64_t, SPREAD * scene->plan->textures.count);
        if (workshop->replaced[i])
            site->textures =
                binding_of_site(arena, &subject->sites.items[i], workshop->bindings).textures;
        if (setting && setting->fixes_value) {
            site->constant = setting->value;
            for (int each = 0; each < STATISTIC_COUNT + SPREAD; each++)
                memcpy(site->candidates[each], setting->value, sizeof setting->value);
        } else if (site->textures.count && !find_candidates(twins, site, err)) {
            return NULL;
        }
    }
    return twins;
}

static bool pack(const struct texture_format *format, const double *constant, char *texel)
{
    struct scalar_format scalar = scalar_of(format);
    bool fits = true;
    for (int i = 0; i < format->channels; i++)
        fits &= scalar_store(scalar, format->kind == TEXEL_FLOAT ? constant[i] : round(constant[i]),
                             texel + (size_t)i * scalar.bytes);
    return fits;
}

/* A border would let a value other than the constant through, and clamping takes as long. */
static bool make(const struct scene *scene, struct twin *twin, struct error *err)
{
    struct texture_format format = scene->textures[twin->texture].object.format;
    for (int axis = 0; axis < 3; axis++)
        if (format.address[axis] == ADDRESS_BORDER)
            format.address[axis] = ADDRESS_CLAMP;
    twin->arena = arena_create();
    gpu_address filled = 0;
    struct gpu_texture object = {0};
    bool ok = gpu_alloc(twin->arena, scene->gpu, format_bytes(&format), &filled, err) &&
              tools_fill(scene->gpu, filled, format_bytes(&format),
                         (struct span){twin->texel, format_texel_bytes(&format)}, err) &&
              gpu_create_texture(twin->arena, scene->gpu, &format, filled,
                                 scene->textures[twin->texture].has_surface, &object, err) &&
              gpu_write_texture(scene->gpu, &object, filled, err);
    twin->handle = object.handle;
    return ok;
}

static struct twin *twin_for(struct twins *twins, size_t texture, const double *constant)
{
    struct twin wanted = {.texture = texture};
    pack(&twins->scene->textures[texture].object.format, constant, wanted.texel);
    LIST_EACH (twin, &twins->made)
        if (twin->texture == texture && memcmp(twin->texel, wanted.texel, sizeof wanted.texel) == 0)
            return twin;
    LIST_PUSH(twins->arena, &twins->made, wanted);
    return &twins->made.items[twins->made.count - 1];
}

/* Marks the twins that are needed, and hands out the handles of those that have been made. */
static void assign(struct twins *twins, bool spreads)
{
    size_t textures = twins->scene->plan->textures.count;
    for (struct flat_site *site = twins->sites; site < twins->sites + twins->site_count; site++) {
        for (size_t turn = 0; turn < (spreads ? SPREAD : 1); turn++) {
            const double *constant =
                turn ? site->candidates[STATISTIC_COUNT + turn] : site->constant;
            LIST_EACH (texture, &site->textures) {
                struct twin *twin = twin_for(twins, *texture, constant);
                twin->needed = true;
                site->handles[turn * textures + *texture] = twin->handle;
            }
        }
    }
}

bool twins_choose(struct twins *twins, const enum statistic *choices, bool spreads,
                  struct error *err)
{
    LIST_EACH (twin, &twins->made)
        twin->needed = false;
    for (size_t i = 0; i < twins->site_count; i++)
        twins->sites[i].constant = twins->sites[i].candidates[choices[i]];
    assign(twins, spreads);
    LIST_EACH (twin, &twins->made) {
        if (!twin->needed) {
            arena_destroy(twin->arena);
            twin->arena = NULL;
        }
    }
    LIST_EACH (twin, &twins->made)
        if (twin->needed && !twin->arena && !make(twins->scene, twin, err))
            return false;
    assign(twins, spreads);
    return true;
}

uint64_t twins_handle(const struct twins *twins, size_t site, size_t turn, size_t texture)
{
    uint64_t handle =
        twins->sites[site].handles[turn * twins->scene->plan->textures.count + texture];
    return handle ? handle : twins->scene->textures[texture].object.handle;
}

void twins_report(const struct twins *twins, struct outcome *outcome)
{
    for (size_t i = 0; i < twins->site_count; i++) {
        const struct flat_site *site = &twins->sites[i];
        if (!site->textures.count)
            continue;
        const struct texture_format *format =
            &twins->scene->textures[site->textures.items[0]].object.format;
        struct scalar_format scalar = scalar_of(format);
        char texel[LARGEST_TEXEL] = {0};
        pack(format, site->constant, texel);
        for (size_t channel = 0; channel < (size_t)format->channels; channel++)
            LIST_PUSH(outcome->arena, &outcome->sites.items[i].constant,
                      (double)scalar_load(scalar, texel + channel * scalar.bytes));
    }
}

bool twins_check_values(struct arena *arena, const struct workshop *workshop, struct error *err)
{
    const struct subject *subject = &workshop->subject;
    for (size_t i = 0; i < subject->sites.count; i++) {
        const struct site_setting *setting = subject->settings[i];
        if (!setting || !setting->fixes_value)
            continue;
        struct binding all = binding_of_site(arena, &subject->sites.items[i], workshop->bindings);
        if (!all.textures.count || !binding_has_one_format(workshop->plan, &all))
            continue;
        const struct texture_plan *texture = &workshop->plan->textures.items[all.textures.items[0]];
        char texel[LARGEST_TEXEL];
        bool whole = true;
        for (int channel = 0; channel < texture->format.channels; channel++)
            whole &= setting->value[channel] == round(setting->value[channel]);
        if (!pack(&texture->format, setting->value, texel) ||
            (texture->format.kind != TEXEL_FLOAT && !whole))
            return error_set(
                err, ERROR_INPUT,
                "sites.%s: `value` is in stored units, and the texture of %s (%s) cannot "
                "hold it",
                setting->name, texture->where, texture->label);
    }
    return true;
}
