#include "case/flat_textures.h"

#include "driver/memory.h"
#include "driver/tools.h"

#include <string.h>

/* One texture, with one constant. */
struct flat_copy {
    struct arena *arena; /* NULL once it is freed */
    size_t texture;
    char texel[LARGEST_TEXEL];
    uint64_t handle;
    bool needed;
};

/* An instruction's dummy has one constant, so the textures that it reads must share theirs. Others
 * on the same line must not: one may hold indices, and the next weights. */
struct group {
    index_list textures;
    struct candidates candidates;
};

struct flat_site {
    LIST(struct group) groups;
    uint64_t *handles; /* for each turn and each of the plan's textures, or 0 */
};

struct flat_textures {
    struct arena *arena;
    const struct case_resources *resources;
    struct flat_site *sites;
    size_t site_count;
    bool spreads;
    LIST(struct flat_copy) copies;
};

/* Groups are trees, in which each texture has a parent (union-find). */
static size_t root_of(const size_t *parents, size_t texture)
{
    while (parents[texture] != texture)
        texture = parents[texture];
    return texture;
}

static void form_groups(struct arena *arena, const struct workload *workload,
                        const struct site *site, struct flat_site *grouped)
{
    struct binding all = binding_of_site(arena, site, workload->bindings);
    size_t *parents = ARENA_NEW(arena, size_t, workload->plan->textures.count);
    for (size_t i = 0; i < workload->plan->textures.count; i++)
        parents[i] = i;
    LIST_EACH (fetch, &site->fetches) {
        const struct binding *binding = &workload->bindings[*fetch];
        LIST_EACH (texture, &binding->textures)
            if (all.idle || !binding->idle)
                parents[root_of(parents, *texture)] = root_of(parents, binding->textures.items[0]);
    }
    LIST_EACH (texture, &all.textures) {
        size_t index = 0;
        while (index < grouped->groups.count &&
               root_of(parents, grouped->groups.items[index].textures.items[0]) !=
                   root_of(parents, *texture))
            index++;
        if (index == grouped->groups.count)
            LIST_PUSH(arena, &grouped->groups, (struct group){0});
        LIST_PUSH(arena, &grouped->groups.items[index].textures, *texture);
    }
}

static bool fixes_value(const struct site_setting *setting)
{
    return setting && setting->fixes_value;
}

static bool find_candidates(const struct flat_textures *flat, const struct kernel_code *code,
                            size_t site, struct group *group, struct error *err)
{
    const struct site_setting *setting = code->settings[site];
    if (fixes_value(setting)) {
        for (int each = 0; each < SPREAD_CONSTANTS; each++)
            memcpy(group->candidates.values[each], setting->value, sizeof setting->value);
        memcpy(group->candidates.not_zero, setting->value, sizeof setting->value);
        return true;
    }
    for (size_t earlier = 0; earlier < site; earlier++) {
        LIST_EACH (other, &flat->sites[earlier].groups) {
            if (!fixes_value(code->settings[earlier]) &&
                binding_same_textures(other->textures, group->textures)) {
                group->candidates = other->candidates;
                return true;
            }
        }
    }
    return candidates_find(flat->resources, group->textures, &group->candidates, err);
}

static void release_copies(void *resource)
{
    struct flat_textures *flat = resource;
    LIST_EACH (copy, &flat->copies)
        arena_destroy(copy->arena);
}

struct flat_textures *flat_textures_create(const struct device_case *device, struct error *err)
{
    struct arena *arena = device->arena;
    const struct workload *workload = device->workload;
    const struct case_resources *resources = &device->resources;
    const struct kernel_code *code = &workload->code;
    struct flat_textures *flat = ARENA_NEW(arena, struct flat_textures, 1);
    *flat = (struct flat_textures){.arena = arena,
                                   .resources = resources,
                                   .sites = ARENA_NEW(arena, struct flat_site, code->sites.count),
                                   .site_count = code->sites.count};
    arena_defer(arena, release_copies, flat);
    for (size_t i = 0; i < code->sites.count; i++) {
        struct flat_site *site = &flat->sites[i];
        site->handles =
            ARENA_NEW(arena, uint64_t, SPREAD_CONSTANTS * resources->plan->textures.count);
        if (workload->replaced[i])
            form_groups(arena, workload, &code->sites.items[i], site);
        LIST_EACH (group, &site->groups)
            if (!find_candidates(flat, code, i, group, err))
                return NULL;
    }
    return flat;
}

/* A border would let a value other than the constant through, and clamping takes as long. */
static bool create_copy(const struct case_resources *resources, struct flat_copy *copy,
                        struct error *err)
{
    struct texture_format format = resources->textures[copy->texture].object.format;
    for (int axis = 0; axis < 3; axis++)
        if (format.address[axis] == ADDRESS_BORDER)
            format.address[axis] = ADDRESS_CLAMP;
    copy->arena = arena_create();
    gpu_address filled = 0;
    struct gpu_texture object = {0};
    bool ok = gpu_alloc(copy->arena, resources->gpu, gpu_fill_bytes(&format), &filled, err) &&
              tools_fill(resources->gpu, filled, gpu_fill_bytes(&format),
                         (struct span){copy->texel, format_texel_bytes(&format)}, err) &&
              gpu_create_texture(copy->arena, resources->gpu, &format, filled,
                                 resources->textures[copy->texture].has_surface, &object, err) &&
              gpu_fill_texture(resources->gpu, &object, filled, err);
    copy->handle = object.handle;
    return ok;
}

static struct flat_copy *copy_for(struct flat_textures *flat, size_t texture,
                                  const double *constant)
{
    struct flat_copy wanted = {.texture = texture};
    format_pack(&flat->resources->textures[texture].object.format, constant, wanted.texel, NULL);
    LIST_EACH (copy, &flat->copies)
        if (copy->texture == texture && memcmp(copy->texel, wanted.texel, sizeof wanted.texel) == 0)
            return copy;
    LIST_PUSH(flat->arena, &flat->copies, wanted);
    return &flat->copies.items[flat->copies.count - 1];
}

/* Marks the copies that are needed, and hands out the handles of those that have been made. */
static void assign(struct flat_textures *flat)
{
    size_t textures = flat->resources->plan->textures.count;
    for (struct flat_site *site = flat->sites; site < flat->sites + flat->site_count; site++) {
        for (size_t turn = 0; turn < (flat->spreads ? SPREAD_CONSTANTS : 1); turn++) {
            LIST_EACH (group, &site->groups) {
                LIST_EACH (texture, &group->textures) {
                    struct flat_copy *copy =
                        copy_for(flat, *texture, group->candidates.values[turn]);
                    copy->needed = true;
                    site->handles[turn * textures + *texture] = copy->handle;
                }
            }
        }
    }
}

bool flat_textures_make(struct flat_textures *flat, bool spreads, struct error *err)
{
    flat->spreads = spreads;
    LIST_EACH (copy, &flat->copies)
        copy->needed = false;
    assign(flat);
    LIST_EACH (copy, &flat->copies) {
        if (!copy->needed) {
            arena_destroy(copy->arena);
            copy->arena = NULL;
        }
    }
    LIST_EACH (copy, &flat->copies)
        if (copy->needed && !copy->arena && !create_copy(flat->resources, copy, err))
            return false;
    assign(flat);
    return true;
}

bool flat_textures_swap_zeros(struct flat_textures *flat)
{
    bool swapped = false;
    for (struct flat_site *site = flat->sites; site < flat->sites + flat->site_count; site++) {
        LIST_EACH (group, &site->groups) {
            for (int channel = 0; channel < 4; channel++) {
                double *constant = &group->candidates.values[0][channel],
                       other = group->candidates.not_zero[channel];
                swapped |= *constant != other;
                group->candidates.not_zero[channel] = *constant;
                *constant = other;
            }
        }
    }
    return swapped;
}

bool flat_textures_are_spread(const struct flat_textures *flat)
{
    return flat && flat->spreads;
}

uint64_t flat_textures_handle(const struct flat_textures *flat, size_t site, size_t turn,
                              size_t texture)
{
    uint64_t handle =
        flat->sites[site].handles[turn * flat->resources->plan->textures.count + texture];
    return handle ? handle : flat->resources->textures[texture].object.handle;
}

void flat_textures_report(const struct flat_textures *flat, struct outcome *outcome)
{
    for (size_t i = 0; i < flat->site_count; i++) {
        const struct flat_site *site = &flat->sites[i];
        if (!site->groups.count)
            continue;
        const struct group *first = site->groups.items;
        const struct texture_format *format =
            &flat->resources->textures[first->textures.items[0]].object.format;
        double held[4] = {0};
        char texel[LARGEST_TEXEL] = {0};
        format_pack(format, first->candidates.values[0], texel, held);
        outcome->sites.items[i].constant.count = 0;
        for (int channel = 0; channel < format_channels(format); channel++)
            LIST_PUSH(outcome->arena, &outcome->sites.items[i].constant, held[channel]);
    }
}
