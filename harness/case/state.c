#include "case/state.h"

#include "driver/memory.h"

/* Copying a smaller buffer whole displaces too little of the cache to matter. */
enum { LEAST_MAPPED_BYTES = 1 << 18 };

/* A buffer is copied whole once this share of it has been seen to change. */
static const double NEARLY_ALL = 0.875;

/* The index of the last launch that sets a variable, or SIZE_MAX. */
static size_t last_setter(const struct plan *plan, const struct variable *variable)
{
    size_t last = SIZE_MAX;
    LIST_EACH (launch, &plan->launches)
        LIST_EACH (global, &launch->globals)
            if (global->variable == variable)
                last = (size_t)(launch - plan->launches.items);
    return last;
}

static void add_variables(struct state *state, const struct kernel_code *code,
                          struct gpu_module *baseline)
{
    const struct case_resources *resources = state->resources;
    const struct module *module = &code->program->module;
    LIST_EACH (variable, &module->variables) {
        size_t setter = last_setter(resources->plan, variable);
        /* Addresses within one module must not reach another. */
        bool writable = span_is(variable->space, "global") && !variable_holds_addresses(variable);
        if (!code->reach.variables[variable - module->variables.items] ||
            (setter == SIZE_MAX && !writable) ||
            !gpu_find_global(resources->gpu, baseline, variable->name))
            continue;
        LIST_PUSH(state->arena, &state->regions,
                  (struct region){.symbol = variable->name,
                                  .bytes = variable->bytes,
                                  .constant = span_is(variable->space, "const"),
                                  .dirty = setter != SIZE_MAX && setter > resources->first_timed});
    }
}

static void add_memory(struct state *state)
{
    const struct case_resources *resources = state->resources;
    const struct plan *plan = resources->plan;
    for (size_t i = 0; i < plan->buffers.count; i++)
        LIST_PUSH(state->arena, &state->regions,
                  (struct region){.address = resources->buffers[i],
                                  .start = resources->starts[i],
                                  .bytes = plan->buffers.items[i].bytes,
                                  .scalar = plan->buffers.items[i].scalar});
    for (size_t i = 0; i < plan->textures.count; i++) {
        const struct texture_format *format = &plan->textures.items[i].format;
        if (resources->textures[i].has_surface)
            LIST_PUSH(state->arena, &state->regions,
                      (struct region){.address = resources->textures[i].record.data,
                                      .array = &resources->textures[i],
                                      .bytes = format_bytes(format),
                                      .scalar = format_scalar(format)});
    }
}

static gpu_address address_in(const struct state *state, const struct region *region,
                              struct gpu_module *module)
{
    return region->address ? region->address
                           : gpu_find_global(state->resources->gpu, module, region->symbol);
}

bool state_capture(struct arena *arena, const struct case_resources *resources,
                   const struct kernel_code *code, struct gpu_module *baseline, struct state *state,
                   struct error *err)
{
    *state = (struct state){.arena = arena, .resources = resources};
    add_memory(state);
    add_variables(state, code, baseline);
    LIST_EACH (region, &state->regions)
        if (!region->start &&
            (!gpu_alloc(arena, resources->gpu, region->bytes, &region->start, err) ||
             !gpu_copy(resources->gpu, region->start, address_in(state, region, baseline),
                       region->bytes, err)))
            return false;
    return true;
}

bool state_add_module(struct state *state, struct gpu_module *module, struct view *view,
                      struct error *err)
{
    view->addresses = ARENA_NEW(state->arena, gpu_address, state->regions.count);
    for (size_t i = 0; i < state->regions.count; i++) {
        const struct region *region = &state->regions.items[i];
        view->addresses[i] = address_in(state, region, module);
        if (!region->address && view->addresses[i] &&
            !gpu_copy(state->resources->gpu, view->addresses[i], region->start, region->bytes, err))
            return false;
    }
    return true;
}

static bool restore_region(struct gpu *gpu, const struct region *region, gpu_address address,
                           enum restore_scope scope, struct error *err)
{
    size_t done = 0;
    if (region->changes_in_part) {
        if (!tools_restore(gpu, region->chunks, scope, err))
            return false;
        done = region->chunks.words * CHUNK_WORD_BYTES;
    }
    return (done == region->bytes ||
            gpu_copy(gpu, address + done, region->start + done, region->bytes - done, err)) &&
           (!region->array || gpu_write_texture(gpu, &region->array->object, region->start, err));
}

bool state_restore(const struct state *state, struct view view, enum restore_scope scope,
                   struct error *err)
{
    for (size_t i = 0; i < state->regions.count; i++) {
        const struct region *region = &state->regions.items[i];
        if (region->dirty && view.addresses[i] &&
            !restore_region(state->resources->gpu, region, view.addresses[i], scope, err))
            return false;
    }
    return true;
}

bool state_check_marks(struct state *state, bool *have_held, struct error *err)
{
    struct gpu *gpu = state->resources->gpu;
    LIST_EACH (region, &state->regions) {
        struct chunk_map map = region->chunks;
        uint8_t is_distrusted = 0;
        if (region->changes_in_part &&
            (!tools_restore(gpu, map, RESTORE_ALL, err) ||
             !gpu_download(gpu, &is_distrusted, map.marks + map.chunks, 1, err)))
            return false;
        region->changes_in_part &= !is_distrusted;
        *have_held &= !is_distrusted;
    }
    return true;
}

/* A set of flags for each region, against its start or against what was saved. */
static uint32_t *compare(struct arena *arena, const struct state *state, struct view view,
                         bool with_saved, struct error *err)
{
    LIST(struct comparison) comparisons = {0};
    index_list compared = {0};
    for (size_t i = 0; i < state->regions.count; i++) {
        const struct region *region = &state->regions.items[i];
        if (region->constant || !view.addresses[i] || (with_saved && !region->dirty))
            continue;
        unsigned float_bytes =
            region->scalar.kind == SCALAR_FLOAT ? (unsigned)region->scalar.bytes : 0;
        gpu_address before = with_saved && region->saved ? region->saved : region->start;
        LIST_PUSH(arena, &comparisons,
                  (struct comparison){before, view.addresses[i], region->bytes, float_bytes});
        LIST_PUSH(arena, &compared, i);
    }
    uint32_t *found = ARENA_NEW(arena, uint32_t, compared.count);
    if (!tools_compare(state->resources->gpu, comparisons.items, comparisons.count, found, err))
        return NULL;
    uint32_t *by_region = ARENA_NEW(arena, uint32_t, state->regions.count);
    for (size_t i = 0; i < compared.count; i++)
        by_region[compared.items[i]] = found[i];
    return by_region;
}

/* Adds to what is known of where a region changes, if it is a large buffer. */
static bool mark_changes(struct state *state, struct region *region, struct error *err)
{
    struct gpu *gpu = state->resources->gpu;
    bool suits = region->address && region->address % CHUNK_WORD_BYTES == 0 && !region->array &&
                 region->bytes >= LEAST_MAPPED_BYTES;
    bool is_mapped = region->chunks.marks != 0;
    if (!suits || (is_mapped && !region->changes_in_part))
        return true;
    size_t marked = 0;
    region->changes_in_part = false;
    if ((!is_mapped && !tools_map_chunks(state->arena, gpu, region->start, region->address,
                                         region->bytes, &region->chunks, err)) ||
        !tools_mark_chunks(gpu, region->chunks, &marked, err))
        return false;
    region->changes_in_part = (double)marked < NEARLY_ALL * (double)region->chunks.chunks;
    return true;
}

bool state_watch(struct state *state, struct view view, uint32_t *changes, struct error *err)
{
    const uint32_t *found = resources_refresh_copies(state->resources, err)
                                ? compare(state->arena, state, view, false, err)
                                : NULL;
    for (size_t i = 0; found && i < state->regions.count; i++) {
        state->regions.items[i].dirty |= found[i] != 0;
        if (changes)
            *changes |= found[i];
    }
    for (size_t i = 0; found && i < state->regions.count; i++)
        if (found[i] && !mark_changes(state, &state->regions.items[i], err))
            return false;
    return found;
}

bool state_save(struct state *state, struct view view, struct error *err)
{
    struct gpu *gpu = state->resources->gpu;
    for (size_t i = 0; i < state->regions.count; i++) {
        struct region *region = &state->regions.items[i];
        if (!region->dirty || region->constant || !view.addresses[i])
            continue;
        if ((!region->saved && !gpu_alloc(state->arena, gpu, region->bytes, &region->saved, err)) ||
            !gpu_copy(gpu, region->saved, view.addresses[i], region->bytes, err))
            return false;
    }
    return true;
}

bool state_compare(struct state *state, struct view view, bool learn,
                   struct state_difference *difference, struct error *err)
{
    const uint32_t *found = compare(state->arena, state, view, true, err);
    *difference = (struct state_difference){0};
    for (size_t i = 0; found && i < state->regions.count; i++) {
        struct region *region = &state->regions.items[i];
        region->unsteady |= learn && found[i];
        region->is_racy |= learn && (found[i] & DIFFERS_BEYOND_ROUNDING);
        *(region->unsteady ? &difference->unsteady : &difference->steady) |= found[i];
        difference->not_racy |= region->is_racy ? 0 : found[i];
    }
    return found;
}

bool state_is_racy(const struct state *state, gpu_address address)
{
    LIST_EACH (region, &state->regions)
        if (region->address == address)
            return region->is_racy;
    return false;
}
