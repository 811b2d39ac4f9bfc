#include "case/storage.h"

#include "builds/source.h"
#include "driver/memory.h"

#include <string.h>

enum { THREADS = 256, BLOCKS = 1024 };

struct loaded {
    const char *source;
    struct gpu_module *module;
};

typedef LIST(struct loaded) loaded_list;

static struct gpu_module *load_once(struct device_case *device, const struct build *build,
                                    size_t fetch, loaded_list *loaded, struct error *err)
{
    const char *users_file =
        build_users_file(&build->request, device->workload->code.site_of[fetch]);
    const struct build_request request = {&KINDS[KIND_STORE], .users_file = users_file};
    const char *source = source_of_body(device->arena, device->workload, &request, fetch);
    LIST_EACH (each, loaded)
        if (strcmp(each->source, source) == 0)
            return each->module;
    struct span cubin;
    if (!source_assemble(device->arena, device->workload->plan->program, users_file, source, &cubin,
                         err))
        return NULL;
    struct gpu_module *module = gpu_load(device->arena, device->resources.gpu, cubin, err);
    LIST_PUSH(device->arena, loaded, (struct loaded){source, module});
    return module;
}

static bool allocate(struct device_case *device, struct gpu_module *module, struct storage *storage,
                     struct error *err)
{
    struct gpu *gpu = device->resources.gpu;
    struct gpu_kernel *ask = gpu_find_kernel(gpu, module, span_of("texcost_storage_bytes"), 0, err);
    gpu_address answer = 0;
    return ask &&
           (storage->store = gpu_find_kernel(gpu, module, span_of("texcost_store"), 0, err)) &&
           gpu_alloc(device->arena, gpu, sizeof storage->bytes, &answer, err) &&
           gpu_launch(gpu, ask, &GPU_ONE_THREAD,
                      (void *[]){&device->resources.textures[storage->texture].record, &answer},
                      err) &&
           gpu_download(gpu, &storage->bytes, answer, sizeof storage->bytes, err) &&
           gpu_alloc(device->arena, gpu, storage->bytes, &storage->address, err) &&
           gpu_clear(gpu, storage->address, storage->bytes, err);
}

bool storage_create(struct device_case *device, const struct build *build, const bool *sites,
                    storage_list *all, struct error *err)
{
    bool *is_done = ARENA_NEW(device->arena, bool, device->resources.plan->textures.count);
    loaded_list loaded = {0};
    for (size_t i = 0; i < build->rewrite.fetches->count; i++) {
        const struct body *body = build->rewrite.pastes[i].body;
        if (!body || !body->stores || !sites[device->workload->code.site_of[i]])
            continue;
        LIST_EACH (texture, &device->workload->bindings[i].textures) {
            if (is_done[*texture])
                continue;
            struct storage storage = {.texture = *texture, .sites = sites};
            struct gpu_module *module = load_once(device, build, i, &loaded, err);
            if (!module || !allocate(device, module, &storage, err))
                return false;
            is_done[*texture] = true;
            LIST_PUSH(device->arena, all, storage);
        }
    }
    return storage_fill(device, *all, false, err);
}

static bool is_written(const struct device_case *device, size_t texture)
{
    gpu_address data = device->resources.textures[texture].record.data;
    LIST_EACH (region, &device->state.regions)
        if (region->dirty && data >= region->address && data - region->address < region->bytes)
            return true;
    return false;
}

bool storage_fill(const struct device_case *device, storage_list all, bool only_written,
                  struct error *err)
{
    const struct case_resources *resources = &device->resources;
    const struct gpu_shape shape = {{BLOCKS, 1, 1}, {THREADS, 1, 1}, 0};
    LIST_EACH (storage, &all) {
        const struct case_texture *texture = &resources->textures[storage->texture];
        if (only_written && !is_written(device, storage->texture))
            continue;
        struct tc_record record = texture->record;
        record.storage = storage->address;
        uint64_t texels = format_level_start(&texture->object.format, 1);
        if (!gpu_launch(resources->gpu, storage->store, &shape, (void *[]){&record, &texels}, err))
            return false;
    }
    return true;
}
