#include "kernel/binding.h"

#include "cubin/encoding.h"

#include <ctype.h>
#include <string.h>

static enum geometry geometry_of(const struct texture_format *format)
{
    if (format->cubemap)
        return format->layers ? GEOMETRY_LAYERED_CUBE : GEOMETRY_CUBE;
    if (format->layers)
        return format->dimensions == 1 ? GEOMETRY_LAYERED_1D : GEOMETRY_LAYERED_2D;
    return (enum geometry)(GEOMETRY_1D + format->dimensions - 1);
}

static const char *shape_misfit(const struct fetch *fetch, const struct texture_format *format)
{
    static const char *const NEEDS[] = {
        [GEOMETRY_1D] = "it needs a texture with one extent",
        [GEOMETRY_2D] = "it needs a texture with two extents",
        [GEOMETRY_3D] = "it needs a texture with three extents",
        [GEOMETRY_LAYERED_1D] = "it needs a texture with one extent and `layers`",
        [GEOMETRY_LAYERED_2D] = "it needs a texture with two extents and `layers`",
        [GEOMETRY_CUBE] = "it needs a texture with `cubemap = true`",
        [GEOMETRY_LAYERED_CUBE] = "it needs a texture with `cubemap = true` and `layers`",
        [GEOMETRY_OTHER] = "CUDA has no multisample textures",
    };
    bool reads_linear = fetch->integer_coordinates && fetch->geometry == GEOMETRY_1D;
    if (format->memory == MEMORY_LINEAR && !reads_linear)
        return "linear memory is read with tex1Dfetch; for this fetch use memory = \"array\"";
    if (format->memory != MEMORY_LINEAR && reads_linear)
        return "tex1Dfetch reads only memory = \"linear\"";
    /* The hardware treats a 1D array as a 2D one with a single row. */
    enum geometry geometry = geometry_of(format);
    bool one_row =
        geometry <= GEOMETRY_2D && fetch->geometry <= GEOMETRY_2D && format->size[1] == 1;
    if (geometry != fetch->geometry && !one_row)
        return NEEDS[fetch->geometry];
    return NULL;
}

/* Why a fetch is not meant for a texture, or NULL if it is. */
static const char *misfit(const struct fetch *fetch, const struct texture_format *format)
{
    if (shape_misfit(fetch, format))
        return shape_misfit(fetch, format);
    bool gives_floats = format_gives_floats(format);
    bool wants_floats = fetch->result == RESULT_FLOAT || fetch->result == RESULT_HALF;
    if (gives_floats && !wants_floats)
        return format->read_normalized
                   ? "read = \"normalized\" gives floats, and it expects integers; use read = "
                     "\"element\""
                   : "the texels are floats, and it expects integers";
    if (!gives_floats && wants_floats)
        return "the texels are read as integers, and it expects floats; use a float type, or 8 or "
               "16 bits with read = \"normalized\"";
    return NULL;
}

bool binding_fits_shape(const struct plan *plan, const struct fetch *fetch,
                        const struct binding *binding)
{
    LIST_EACH (texture, &binding->textures)
        if (shape_misfit(fetch, &plan->textures.items[*texture].format))
            return false;
    return true;
}

bool binding_check_fit(const struct plan *plan, const struct kernel_code *code, size_t fetch,
                       size_t texture, struct error *err)
{
    const struct texture_plan *described = &plan->textures.items[texture];
    const struct site *site = &code->sites.items[code->site_of[fetch]];
    const char *reason = misfit(&code->fetches.items[fetch], &described->format);
    return !reason || described->any_fetch ||
           error_set(err, ERROR_INPUT, "%s: %s at site %s cannot read this texture (%s): %s",
                     described->where, site->function, site->name, described->label, reason);
}

static void add_once(struct arena *arena, index_list *list, size_t index)
{
    LIST_EACH (known, list)
        if (*known == index)
            return;
    LIST_PUSH(arena, list, index);
}

static void add_texture_at(struct arena *arena, const struct blob *blob, size_t offset,
                           index_list *textures)
{
    LIST_EACH (patch, &blob->patches)
        if (patch->kind == PATCH_TEXTURE && patch->offset == offset)
            add_once(arena, textures, patch->index);
}

static index_list textures_at(struct arena *arena, const struct plan *plan, struct origin origin)
{
    index_list textures = {0};
    LIST_EACH (launch, &plan->launches) {
        if (!launch->setup && launch->kernel == origin.kernel)
            add_texture_at(arena, &launch->args, origin.offset, &textures);
        LIST_EACH (global, &launch->globals)
            if (global->variable == origin.global)
                add_texture_at(arena, &global->value, origin.offset, &textures);
    }
    return textures;
}

static int compare_indices(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

struct binding *binding_guess(struct arena *arena, const struct plan *plan,
                              const struct kernel_code *code, struct error *err)
{
    struct binding *bindings = ARENA_NEW(arena, struct binding, code->fetches.count);
    bool *read = ARENA_NEW(arena, bool, plan->textures.count);
    const struct fetch **misread = ARENA_NEW(arena, const struct fetch *, plan->textures.count);
    LIST_EACH (fetch, &code->fetches) {
        index_list *found = &bindings[fetch - code->fetches.items].textures;
        index_list given = textures_at(arena, plan, fetch->origin);
        bool traced = fetch->origin.kernel || given.count;
        for (size_t i = 0; i < (traced ? given.count : plan->textures.count); i++) {
            size_t texture = traced ? given.items[i] : i;
            const struct texture_plan *described = &plan->textures.items[texture];
            if (!misfit(fetch, &described->format) || (traced && described->any_fetch)) {
                read[texture] = true;
                LIST_PUSH(arena, found, texture);
            } else if (traced) {
                misread[texture] = fetch;
            }
        }
        LIST_SORT(found, compare_indices);
    }
    /* A kernel may choose between fetches at run time, so one that fits is enough. */
    for (size_t i = 0; i < plan->textures.count; i++)
        if (misread[i] && !read[i] &&
            !binding_check_fit(plan, code, (size_t)(misread[i] - code->fetches.items), i, err))
            return NULL;
    return bindings;
}

bool binding_is_undocumented(const struct plan *plan, const struct fetch *fetch,
                             const struct binding *binding)
{
    LIST_EACH (texture, &binding->textures) {
        const struct texture_format *format = &plan->textures.items[*texture].format;
        if (format_decodes_srgb(format) || format->level_bias || format->clamps_levels)
            return true;
    }
    return fetch->level_mode == LEVEL_GRADIENT;
}

const bool *binding_gathered(struct arena *arena, const struct plan *plan,
                             const struct kernel_code *code, const struct binding *bindings)
{
    bool *gathered = ARENA_NEW(arena, bool, plan->textures.count);
    for (size_t i = 0; i < code->fetches.count; i++)
        LIST_EACH (texture, &bindings[i].textures)
            gathered[*texture] |= code->fetches.items[i].gather >= 0;
    /* Machine code does not show which textures a gather reads. */
    const struct cubin *cubin = plan->program->cubin;
    LIST_EACH (launch, &plan->launches)
        if (cubin && encoding_has_gather(cubin_kernel(cubin, launch->kernel->name)->code))
            memset(gathered, true, plan->textures.count);
    return gathered;
}

static bool same_shape(const struct texture_format *a, const struct texture_format *b)
{
    return memcmp(a->size, b->size, sizeof a->size) == 0 && a->layers == b->layers &&
           a->levels == b->levels && a->pitch_bytes == b->pitch_bytes;
}

static bool all_agree(const struct plan *plan, const struct binding *binding,
                      bool (*same)(const struct texture_format *, const struct texture_format *))
{
    LIST_EACH (texture, &binding->textures)
        if (!same(&plan->textures.items[*texture].format,
                  &plan->textures.items[binding->textures.items[0]].format))
            return false;
    return true;
}

bool binding_has_one_format(const struct plan *plan, const struct binding *binding)
{
    return all_agree(plan, binding, format_samples_alike);
}

bool binding_has_one_shape(const struct plan *plan, const struct binding *binding)
{
    return all_agree(plan, binding, same_shape);
}

bool binding_same_textures(index_list a, index_list b)
{
    return a.count == b.count && memcmp(a.items, b.items, a.count * sizeof *a.items) == 0;
}

struct binding binding_of_site(struct arena *arena, const struct site *site,
                               const struct binding *bindings)
{
    struct binding all = {.idle = true};
    LIST_EACH (fetch, &site->fetches)
        all.idle &= bindings[*fetch].idle;
    LIST_EACH (fetch, &site->fetches)
        LIST_EACH (texture, &bindings[*fetch].textures)
            if (all.idle || !bindings[*fetch].idle)
                add_once(arena, &all.textures, *texture);
    return all;
}

static void review_fit(const struct site *site, const struct fetch *fetch,
                       const struct texture_plan *texture, struct outcome *outcome)
{
    const char *last = site->texel && *site->texel ? strchr(site->texel, 0) - 1 : "";
    int channels = isdigit((unsigned char)*last) ? *last - '0' : 1;
    int held = format_channels(&texture->format); /* no fetch has three */
    const char *reason = misfit(fetch, &texture->format);
    if (reason || (fetch->gather < 0 && channels > held && held != 3))
        outcome_find(outcome, "texel-mismatch", (struct about){site->name, NULL},
                     FACTS(.cause = reason ? "misfit" : "channels", .reason = reason,
                           .more = {TEXT("function", site->function),
                                    TEXT("texture", texture->label), TEXT("where", texture->where),
                                    NUMBER("asked", channels), NUMBER("held", held)}));
}

/* It is no error, since Hopper gathers from pitched memory as it does from an array. */
static void review_gather(const struct site *site, const struct fetch *fetch,
                          const struct texture_plan *texture, struct outcome *outcome)
{
    if (fetch->gather >= 0 && texture->format.memory != MEMORY_ARRAY)
        outcome_find(outcome, "texel-mismatch", (struct about){site->name, NULL},
                     FACTS(.cause = "gather", .more = {TEXT("where", texture->where)}));
}

void binding_describe(const struct plan *plan, const struct kernel_code *code,
                      const struct binding *bindings, struct outcome *outcome)
{
    LIST_EACH (described, &outcome->sites) {
        const struct site *site = described->site;
        struct binding all = binding_of_site(outcome->arena, site, bindings);
        described->texture = NULL;
        if (all.idle || !all.textures.count)
            continue;
        const struct texture_plan *first = &plan->textures.items[all.textures.items[0]];
        bool alike = binding_has_one_format(plan, &all) && binding_has_one_shape(plan, &all);
        if (!alike)
            described->texture = arena_format(outcome->arena, "%zu textures", all.textures.count);
        else if (all.textures.count > 1)
            described->texture =
                arena_format(outcome->arena, "%zu x %s", all.textures.count, first->label);
        else
            described->texture = first->label;
        const struct fetch *fetch = &code->fetches.items[site->fetches.items[0]];
        review_gather(site, fetch, first, outcome);
        if (alike && !isnan(described->fetches))
            review_fit(site, fetch, first, outcome);
    }
}
