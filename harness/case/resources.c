#include "case/resources.h"

#include "case/handles.h"
#include "case/uploads.h"
#include "driver/decode.h"
#include "driver/mapping.h"
#include "driver/memory.h"

#include <string.h>

enum { WIDEST_HANDLE_MASK = (1 << 20) - 1 };

static uint64_t value_of(const struct case_resources *resources, const struct patch *patch)
{
    if (patch->kind == PATCH_BUFFER)
        return resources->buffers[patch->index] + patch->add;
    if (patch->kind == PATCH_TEXTURE)
        return resources->textures[patch->index].object.handle;
    return resources->surfaces[patch->index];
}

static char *patched(struct arena *arena, const struct case_resources *resources,
                     const struct blob *blob)
{
    char *bytes = span_copy(arena, blob->bytes);
    LIST_EACH (patch, &blob->patches) {
        uint64_t value = value_of(resources, patch);
        memcpy(bytes + patch->offset, &value, sizeof value);
    }
    return bytes;
}

static bool upload_new(struct arena *arena, struct gpu *gpu, const void *from, size_t bytes,
                       gpu_address *address, struct error *err)
{
    return gpu_alloc(arena, gpu, bytes, address, err) &&
           gpu_upload(gpu, *address, from, bytes, err);
}

/* Only an array with a surface has its linear copy written. */
static bool create_linear_copy(struct uploads *uploads, const struct texture_plan *plan,
                               bool has_surface, gpu_address *data, struct error *err)
{
    size_t bytes = format_bytes(&plan->format);
    if (!has_surface)
        return uploads_constant(uploads, plan->feed, bytes, data, err);
    return gpu_alloc(uploads->arena, uploads->gpu, bytes, data, err) &&
           uploads_fill(uploads, plan->feed, bytes, *data, NULL, err);
}

static bool create_texture(struct uploads *uploads, struct case_resources *resources, size_t index,
                           struct error *err)
{
    struct arena *arena = uploads->arena;
    struct gpu *gpu = resources->gpu;
    const struct texture_plan *plan = &resources->plan->textures.items[index];
    struct texture_format described = plan->format;
    described.gathered = resources->gathered[index];
    const struct texture_format *format = &described;
    struct case_texture *texture = &resources->textures[index];
    LIST_EACH (surface, &resources->plan->surfaces)
        texture->has_surface |= surface->texture == index;

    gpu_address data = 0;
    if (format->memory != MEMORY_ARRAY)
        data = resources->buffers[plan->buffer] + plan->offset;
    else if (!create_linear_copy(uploads, plan, texture->has_surface, &data, err))
        return false;
    if (!gpu_prepare_texture(arena, gpu, format, texture->has_surface, &texture->object, err))
        return error_set(err, err->kind, "%s: %s", plan->where, err->text);

    texture->record = (struct tc_record){.data = data,
                                         .width = (tc_u32)format->size[0],
                                         .height = (tc_u32)format->size[1],
                                         .depth = (tc_u32)format->size[2],
                                         .layers = format->layers ? (tc_u32)format->layers : 1,
                                         .levels = (tc_u32)format_level_count(format),
                                         .pitch = (tc_u32)format_row_texels(format),
                                         .normalized = format->normalized || format->levels > 1,
                                         .index = (tc_u32)index};
    return true;
}

/* Handles are small integers in practice, so a table with a slot for each stays small. */
static bool choose_handle_mask(struct arena *arena, struct case_resources *resources,
                               struct error *err)
{
    for (uint32_t mask = 0; mask <= WIDEST_HANDLE_MASK; mask = 2 * mask + 1) {
        bool *taken = ARENA_NEW(arena, bool, (size_t)mask + 1);
        size_t i = 0;
        for (; i < resources->plan->textures.count; i++) {
            bool *slot = &taken[resources->textures[i].object.handle & mask];
            if (*slot)
                break;
            *slot = true;
        }
        resources->handle_mask = mask;
        if (i == resources->plan->textures.count)
            return true;
    }
    return error_set(err, ERROR_SYSTEM,
                     "this driver's texture handles are too scattered to tabulate");
}

static bool prepare_launch(struct arena *arena, struct case_resources *resources,
                           const struct launch_plan *plan, struct error *err)
{
    struct case_launch launch = {plan, ARENA_NEW(arena, void *, plan->kernel->params.count + 2),
                                 ARENA_NEW(arena, gpu_address, plan->globals.count)};
    char *args = patched(arena, resources, &plan->args);
    for (size_t i = 0; i < plan->kernel->params.count; i++)
        launch.params[i] = args + plan->kernel->params.items[i].offset;
    for (size_t i = 0; i < plan->globals.count; i++) {
        const struct blob *value = &plan->globals.items[i].value;
        if (!upload_new(arena, resources->gpu, patched(arena, resources, value),
                        value->bytes.length, &launch.globals[i], err))
            return false;
    }
    LIST_PUSH(arena, &resources->launches, launch);
    resources->first_timed += plan->setup;
    return true;
}

static bool create_buffers(struct uploads *uploads, struct case_resources *resources,
                           struct error *err)
{
    struct arena *arena = uploads->arena;
    const struct plan *plan = resources->plan;
    bool has_setup = false;
    LIST_EACH (launch, &plan->launches)
        has_setup |= launch->setup;
    address_range_list fixed = {0};
    LIST_EACH (buffer, &plan->buffers)
        if (buffer->address)
            LIST_PUSH(arena, &fixed, (struct address_range){buffer->address, buffer->bytes});
    if (!gpu_map_ranges(arena, resources->gpu, fixed, err))
        return false;
    for (size_t i = 0; i < plan->buffers.count; i++) {
        const struct buffer_plan *buffer = &plan->buffers.items[i];
        gpu_address *address = &resources->buffers[i];
        bool keeps_start = !resources->runs_once && !has_setup && !buffer->patches.count;
        gpu_address *start = keeps_start ? &resources->starts[i] : NULL;
        *address = buffer->address;
        if ((!*address && !gpu_alloc(arena, resources->gpu, buffer->bytes, address, err)) ||
            !uploads_fill(uploads, buffer->feed, buffer->bytes, *address, start, err))
            return false;
    }
    return true;
}

static bool create_handles(struct arena *arena, struct case_resources *resources, struct error *err)
{
    const struct plan *plan = resources->plan;
    object_request_list requests = {0};
    for (size_t i = 0; i < plan->textures.count; i++) {
        struct case_texture *texture = &resources->textures[i];
        LIST_PUSH(arena, &requests,
                  (struct object_request){.texture = &texture->object,
                                          .memory = texture->record.data,
                                          .wanted = plan->textures.items[i].handle,
                                          .handle = &texture->object.handle});
    }
    for (size_t i = 0; i < plan->surfaces.count; i++) {
        const struct surface_plan *surface = &plan->surfaces.items[i];
        LIST_PUSH(arena, &requests,
                  (struct object_request){.texture = &resources->textures[surface->texture].object,
                                          .is_surface = true,
                                          .level = surface->level,
                                          .wanted = surface->handle,
                                          .handle = &resources->surfaces[i]});
    }
    size_t culprit = 0;
    if (!handles_create(arena, resources->gpu, requests, &culprit, err))
        return err->kind != ERROR_TAKEN && culprit < plan->textures.count &&
               error_set(err, err->kind, "%s: %s", plan->textures.items[culprit].where, err->text);
    for (size_t i = 0; i < plan->textures.count; i++) {
        struct case_texture *texture = &resources->textures[i];
        texture->record.handle = texture->record.flat = texture->object.handle;
    }
    return true;
}

/* This comes after the handles are given: the driver takes one of its own to copy into an array. */
static bool fill_arrays(const struct case_resources *resources, struct error *err)
{
    for (size_t i = 0; i < resources->plan->textures.count; i++) {
        const struct case_texture *texture = &resources->textures[i];
        if (!gpu_write_texture(resources->gpu, &texture->object, texture->record.data, err))
            return error_set(err, err->kind, "%s: %s", resources->plan->textures.items[i].where,
                             err->text);
    }
    return true;
}

/* This comes after the handles are given, since reading the sRGB table takes one for a moment. */
static bool upload_tables(struct arena *arena, struct case_resources *resources, struct error *err)
{
    struct tc_tables tables = {0};
    bool has_srgb = false;
    for (size_t i = 0; i < resources->plan->textures.count; i++) {
        struct case_texture *texture = &resources->textures[i];
        const struct texture_format *format = &texture->object.format;
        bool decodes = format_decodes_srgb(format);
        if (decodes && !has_srgb && !(has_srgb = decode_srgb_table(resources->gpu, &tables, err)))
            return false;
        for (int level = 0; level < format->levels; level++)
            tables.level_start[level] = format_level_start(format, level);
        gpu_address address = 0;
        if ((format->levels || decodes) &&
            !upload_new(arena, resources->gpu, &tables, sizeof tables, &address, err))
            return false;
        texture->record.level_start = address;
    }
    return true;
}

bool resources_create(struct arena *arena, struct gpu *gpu, const struct workload *workload,
                      bool runs_once, struct case_resources *resources, struct error *err)
{
    const struct plan *plan = workload->plan;
    *resources = (struct case_resources){
        .gpu = gpu,
        .plan = plan,
        .gathered = binding_gathered(arena, plan, &workload->code, workload->bindings),
        .runs_once = runs_once,
        .buffers = ARENA_NEW(arena, gpu_address, plan->buffers.count),
        .starts = ARENA_NEW(arena, gpu_address, plan->buffers.count),
        .textures = ARENA_NEW(arena, struct case_texture, plan->textures.count),
        .surfaces = ARENA_NEW(arena, uint64_t, plan->surfaces.count)};
    struct uploads uploads = uploads_begin(arena, gpu, plan);
    if (!create_buffers(&uploads, resources, err))
        return false;
    for (size_t i = 0; i < plan->textures.count; i++)
        if (!create_texture(&uploads, resources, i, err))
            return false;
    if (!create_handles(arena, resources, err) || !fill_arrays(resources, err) ||
        !upload_tables(arena, resources, err) || !choose_handle_mask(arena, resources, err))
        return false;
    for (size_t i = 0; i < plan->buffers.count; i++) {
        LIST_EACH (patch, &plan->buffers.items[i].patches) {
            uint64_t value = value_of(resources, patch);
            if (!gpu_upload(gpu, resources->buffers[i] + patch->offset, &value, sizeof value, err))
                return false;
        }
    }
    LIST_EACH (launch, &plan->launches)
        if (!prepare_launch(arena, resources, launch, err))
            return false;
    return true;
}

size_t resources_timed_launches(const struct case_resources *resources)
{
    return resources->launches.count - resources->first_timed;
}

bool resources_refresh_copies(const struct case_resources *resources, struct error *err)
{
    for (size_t i = 0; i < resources->plan->textures.count; i++) {
        const struct case_texture *texture = &resources->textures[i];
        if (texture->has_surface &&
            !gpu_read_texture(resources->gpu, &texture->object, texture->record.data, err))
            return false;
    }
    return true;
}

bool resources_set_globals(const struct case_resources *resources, const struct case_launch *launch,
                           struct gpu_module *module, struct error *err)
{
    for (size_t i = 0; i < launch->plan->globals.count; i++) {
        const struct global_plan *global = &launch->plan->globals.items[i];
        /* ptxas leaves out a variable that the kernels do not use. */
        gpu_address address = gpu_find_global(resources->gpu, module, global->variable->name);
        if (address &&
            !gpu_copy(resources->gpu, address, launch->globals[i], global->value.bytes.length, err))
            return false;
    }
    return true;
}

bool resources_set_up(const struct case_resources *resources, struct gpu_module *module,
                      struct error *err)
{
    for (size_t i = 0; i < resources->first_timed; i++) {
        const struct case_launch *launch = &resources->launches.items[i];
        const struct gpu_shape *shape = &launch->plan->shape;
        struct gpu_kernel *kernel = gpu_find_kernel(
            resources->gpu, module, launch->plan->kernel->name, shape->shared_bytes, err);
        if (!kernel || !resources_set_globals(resources, launch, module, err) ||
            !gpu_launch(resources->gpu, kernel, shape, launch->params, err))
            return false;
    }
    return resources_set_globals(resources, &resources->launches.items[resources->first_timed],
                                 module, err) &&
           resources_refresh_copies(resources, err);
}
