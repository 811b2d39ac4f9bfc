#include "case/block.h"

#include "driver/memory.h"

#include <string.h>

enum { MANTISSA = 0x007FFFFF, LINEAR_TILE_TEXELS = 32 };

/* There is a table of texture records for each site and turn, since each has flat textures of its
 * own. */
static size_t table_of(const struct kernel_code *code, const struct block_values *values,
                       size_t fetch)
{
    return build_turn(flat_textures_are_spread(values->flat_textures), fetch) * code->sites.count +
           code->site_of[fetch];
}

static struct tc_record record_of(const struct runner *runner, const struct block_values *values,
                                  size_t table, size_t texture)
{
    const struct device_case *device = runner->device;
    size_t sites = device->workload->code.sites.count;
    struct tc_record record = device->resources.textures[texture].record;
    if (values->flat_textures)
        record.flat =
            flat_textures_handle(values->flat_textures, table % sites, table / sites, texture);
    LIST_EACH (storage, &runner->storage)
        if (storage->texture == texture && storage->sites[table % sites])
            record.storage = storage->address;
    return record;
}

static bool needs_tables(const struct runner *runner)
{
    const struct workload *workload = runner->device->workload;
    const struct variant_kind *kind = runner->build->request.kind;
    bool many = !kind->timed;
    for (size_t i = 0; i < workload->code.fetches.count; i++)
        many |= workload->bindings[i].textures.count > 1;
    return many && !kind->guards;
}

/* A slot that no handle has holds some other record, so that a stray handle finds valid memory, and
 * is still told by its value. */
static bool upload_tables(struct runner *runner, const struct block_values *values,
                          struct error *err)
{
    struct device_case *device = runner->device;
    const struct case_resources *resources = &device->resources;
    size_t slots = (size_t)resources->handle_mask + 1, sites = device->workload->code.sites.count;
    size_t tables =
        flat_textures_are_spread(values->flat_textures) ? SPREAD_CONSTANTS * sites : sites;
    size_t textures = resources->plan->textures.count;
    struct arena *scratch = arena_create();
    struct tc_record *records = ARENA_NEW(scratch, struct tc_record, tables * slots);
    for (size_t table = 0; table < tables; table++) {
        struct tc_record *row = &records[table * slots];
        for (size_t slot = 0; slot < slots; slot++)
            row[slot] = textures ? record_of(runner, values, table, 0)
                                 : (struct tc_record){.handle = UINT64_MAX};
        for (size_t i = 0; i < textures; i++)
            row[resources->textures[i].object.handle & resources->handle_mask] =
                record_of(runner, values, table, i);
    }
    size_t table_bytes = slots * sizeof *records;
    bool ok = (runner->tables ||
               gpu_alloc(device->arena, resources->gpu, SPREAD_CONSTANTS * sites * table_bytes,
                         &runner->tables, err)) &&
              gpu_upload(resources->gpu, runner->tables, records, tables * table_bytes, err);
    arena_destroy(scratch);
    return ok;
}

static tc_u32 bits_of(float value)
{
    tc_u32 bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Linear memory reads zero past its end, so the tile must fit the shortest texture. */
static tc_u32 linear_tile_mask(const struct case_resources *resources,
                               const struct binding *binding)
{
    tc_u32 mask = LINEAR_TILE_TEXELS - 1;
    LIST_EACH (texture, &binding->textures)
        while (mask && mask >= resources->textures[*texture].record.width)
            mask /= 2;
    return mask;
}

/* A float keeps its mantissa, and gets an exponent that puts it two to four texels from the
 * corner. On a cubemap, x is made so large that y and z stay that near the middle of its face. */
static void choose_tile(const struct fetch *fetch, struct tc_own *own)
{
    const struct tc_record *record = &own->first;
    own->tile_keep = MANTISSA;
    bool cube = fetch->geometry == GEOMETRY_CUBE || fetch->geometry == GEOMETRY_LAYERED_CUBE;
    const tc_u32 extents[] = {record->width, record->height, record->depth};
    for (int axis = 0; axis < 3; axis++) {
        float start = record->normalized && !cube ? 2.0F / (float)extents[axis] : 2.0F;
        if (cube && axis == 0)
            start = 4.0F * (float)record->width;
        own->tile_set[axis] = bits_of(start) & ~(tc_u32)MANTISSA;
    }
}

static struct tc_own own_of(const struct runner *runner, size_t fetch,
                            const struct block_values *values)
{
    const struct device_case *device = runner->device;
    const struct binding *binding = &device->workload->bindings[fetch];
    size_t site = device->workload->code.site_of[fetch],
           table = table_of(&device->workload->code, values, fetch);
    size_t textures = device->resources.plan->textures.count;
    struct tc_own own = {
        .table =
            runner->tables + table * (device->resources.handle_mask + 1) * sizeof(struct tc_record),
        .counters = values->fetch_cells + fetch * TC_FETCH_COUNTERS * TC_CELLS * sizeof(tc_u32),
        .seen = values->seen + fetch * (textures + 1),
        .read_back = values->read_back + fetch * 4 * sizeof(tc_u32),
        .unknown = (tc_u32)textures,
        .redirect = values->redirected && values->redirected[site]};
    if (binding->textures.count) {
        own.first = record_of(runner, values, table, binding->textures.items[0]);
        const struct fetch *instruction = &device->workload->code.fetches.items[fetch];
        if (instruction->integer_coordinates)
            own.tile_keep = linear_tile_mask(&device->resources, binding);
        else
            choose_tile(instruction, &own);
    } else if (textures) {
        own.first = record_of(runner, values, table, 0); /* for the probe of a lone texture */
    }
    return own;
}

bool block_set(struct runner *runner, const struct block_values *values, struct error *err)
{
    const struct case_resources *resources = &runner->device->resources;
    const struct rewrite *rewrite = &runner->build->rewrite;
    if (needs_tables(runner) && !upload_tables(runner, values, err))
        return false;
    struct tc_common common = {.handle_mask = resources->handle_mask,
                               .loop_limit = values->loop_limit,
                               .cells = values->point_cells};
    memcpy(runner->block, &common, sizeof common);
    for (size_t i = 0; i < rewrite->fetches->count; i++) {
        char *part = runner->block + rewrite->pastes[i].own;
        if (!rewrite->pastes[i].body)
            continue;
        if (!values->constants) {
            struct tc_own own = own_of(runner, i, values);
            memcpy(part, &own, sizeof own);
            continue;
        }
        /* Only an instruction that ran has read anything back, and others may share its part. */
        unsigned used =
            values->constants->fetches[i].executions ? rewrite->fetches->items[i].used_outputs : 0;
        for (size_t channel = 0; used >> channel; channel++)
            memcpy(part + channel * sizeof(tc_u32),
                   &values->constants->fetches[i].read_back[channel], sizeof(tc_u32));
    }
    gpu_address variable =
        rewrite->space == BLOCK_PARAM
            ? 0
            : gpu_find_global(resources->gpu, runner->module, span_of(BLOCK_SYMBOL));
    return !variable ||
           gpu_upload(resources->gpu, variable, runner->block, rewrite->block_bytes, err);
}
