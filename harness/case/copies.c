#include "case/copies.h"

#include "driver/memory.h"
#include "driver/timer.h"
#include "variants/header/table.h"

#include <string.h>

/* The copies for one part of a change. */
struct maker {
    struct runner *timed, *shadow;
    const struct change_part *part;
    struct copies *copies;
    struct gpu_kernel *plan, *fill;
    gpu_address exchange; /* a struct exchange */
};

struct exchange {
    struct tc_description original, copy;
    struct tc_work work;
};

static const unsigned KINDS_OF_TEXEL[] = {[TEXEL_UNSIGNED] = UNSIGNED_TEXELS,
                                          [TEXEL_SIGNED] = SIGNED_TEXELS,
                                          [TEXEL_FLOAT] = FLOAT_TEXELS};
static const unsigned MEMORIES[] = {[MEMORY_ARRAY] = IN_ARRAY,
                                    [MEMORY_LINEAR] = IN_LINEAR_MEMORY,
                                    [MEMORY_PITCH] = IN_PITCHED_MEMORY};

static unsigned index_in(const unsigned *list, size_t count, unsigned value)
{
    unsigned index = 0;
    while (index + 1 < count && list[index] != value)
        index++;
    return index;
}

static struct tc_description describe(const struct texture_format *format)
{
    return (struct tc_description){
        .kind = KINDS_OF_TEXEL[format->kind],
        .bits = (unsigned)format->bits,
        .channels = (unsigned)format->channels,
        .memory = MEMORIES[format->memory],
        .is_layered = format->layers > 0,
        .width = (unsigned)format->size[0],
        .height = format->dimensions > 1 ? (unsigned)format->size[1] : 0,
        .depth = (unsigned)(format->dimensions > 2 ? format->size[2] : format->layers),
        .row_bytes = (unsigned)format->pitch_bytes,
        .filters = format->linear,
        .reads_normalized = format->read_normalized,
        .normalized = format->normalized,
        .address = {format->address[0], format->address[1], format->address[2]}};
}

static struct texture_format format_of(const struct tc_description *copy)
{
    bool is_volume = copy->depth && !copy->is_layered;
    struct texture_format format = {
        .kind = index_in(KINDS_OF_TEXEL, COUNT_OF(KINDS_OF_TEXEL), copy->kind),
        .bits = (int)copy->bits,
        .channels = (int)copy->channels,
        .memory = index_in(MEMORIES, COUNT_OF(MEMORIES), copy->memory),
        .read_normalized = copy->reads_normalized,
        .normalized = copy->normalized,
        .linear = copy->filters,
        .address = {copy->address[0], copy->address[1], copy->address[2]},
        .dimensions = 1 + (copy->height > 0) + is_volume,
        .size = {copy->width, copy->height ? copy->height : 1, is_volume ? copy->depth : 1},
        .layers = copy->is_layered ? copy->depth : 0,
        .pitch_bytes = copy->memory == IN_PITCHED_MEMORY ? copy->row_bytes : 0};
    memcpy(format.border, copy->border, sizeof format.border);
    return format;
}

/* Adds the time of all launches since the timer was last read. */
static bool add_time(struct maker maker, struct error *err)
{
    struct gpu *gpu = maker.timed->device->resources.gpu;
    size_t launches = timer_next_launch(gpu);
    double *durations_us = NULL;
    if (!timer_read(maker.timed->device->arena, gpu, &durations_us, err))
        return false;
    for (size_t i = 0; i < launches; i++)
        maker.copies->prepare_us += durations_us[i];
    return true;
}

/* The arguments of `fill` that are handles or addresses. */
struct places {
    uint64_t original, reader, place, target;
};

static bool allocate(struct maker maker, const struct tc_description *copy, struct places *places,
                     struct error *err)
{
    struct arena *arena = maker.timed->device->arena;
    struct gpu *gpu = maker.timed->device->resources.gpu;
    bool is_array = copy->memory == IN_ARRAY;
    size_t row_bytes = is_array ? copy->width * copy->channels * copy->bits / 8 : copy->row_bytes;
    size_t bytes = row_bytes * (copy->height ? copy->height : 1) * (copy->depth ? copy->depth : 1);
    maker.copies->bytes += bytes;
    if (!is_array && !gpu_alloc(arena, gpu, bytes, &places->target, err))
        return false;
    places->place = places->target;
    if (copy->memory == IN_BUFFER)
        return true;
    struct texture_format format = format_of(copy);
    struct gpu_texture texture;
    if (!gpu_create_texture(arena, gpu, &format, places->target, is_array, &texture, err))
        return false;
    places->place = texture.handle;
    return !is_array || gpu_create_surface(arena, gpu, &texture, 0, &places->target, err);
}

static bool fill(struct maker maker, struct exchange *known, struct places places,
                 struct error *err)
{
    static const struct gpu_shape SHAPE = {{FILL_BLOCKS, 1, 1}, {FILL_THREADS, 1, 1}, 0};
    gpu_address work = maker.exchange + offsetof(struct exchange, work);
    for (int step = 0; step < FILL_STEPS; step++) {
        void *params[] = {&step,
                          &work,
                          &places.original,
                          &places.reader,
                          &places.place,
                          &places.target,
                          &known->original.width,
                          &known->original.height,
                          &known->original.depth,
                          &known->copy.row_bytes};
        if (!gpu_launch(maker.timed->device->resources.gpu, maker.fill, &SHAPE, params, err))
            return false;
    }
    return true;
}

/* Leaves the key 0 if the change does not suit the texture. */
static bool make_entry(struct maker maker, const struct case_texture *texture,
                       struct tc_entry *entry, struct error *err)
{
    struct gpu *gpu = maker.timed->device->resources.gpu;
    struct exchange known = {.original = describe(&texture->object.format)};
    gpu_address copy = maker.exchange + offsetof(struct exchange, copy);
    *entry = (struct tc_entry){0};
    if (!gpu_upload(gpu, maker.exchange, &known, sizeof known, err) ||
        !gpu_launch(gpu, maker.plan, &GPU_ONE_THREAD, (void *[]){&maker.exchange, &copy}, err) ||
        !gpu_download(gpu, &known.copy, copy, sizeof known.copy, err))
        return false;
    if (!known.copy.channels)
        return true;
    struct texture_format raw = texture->object.format;
    raw.linear = raw.normalized = raw.read_normalized = false;
    struct places places = {texture->object.handle, .place = texture->record.data};
    /* The first filling loads the kernel and maps the memory, so the second is timed. */
    return gpu_view_texture(maker.timed->device->arena, gpu, &texture->object, texture->record.data,
                            &raw, &places.reader, err) &&
           (known.copy.memory == IN_PLACE || allocate(maker, &known.copy, &places, err)) &&
           fill(maker, &known, places, err) && timer_discard(gpu, err) &&
           fill(maker, &known, places, err) && add_time(maker, err) &&
           gpu_download(gpu, entry, maker.exchange + offsetof(struct exchange, work), sizeof *entry,
                        err);
}

static bool is_in_part(struct maker maker, size_t fetch)
{
    return maker.timed->build->rewrite.pastes[fetch].body &&
           maker.part->sites[maker.timed->device->workload->code.site_of[fetch]];
}

/* Each body has a table of its own. Parts whose code is the same share it, so only the slots that
 * are in use are written. */
static bool upload_table(struct maker maker, const struct runner *runner,
                         const struct tc_entry *table, struct error *err)
{
    struct gpu *gpu = runner->device->resources.gpu;
    const struct rewrite *rewrite = &runner->build->rewrite;
    const struct body *done = NULL;
    for (size_t i = 0; i < rewrite->fetches->count; i++) {
        const struct body *body = rewrite->pastes[i].body;
        if (!is_in_part(maker, i) || body == done)
            continue;
        done = body;
        gpu_address address = gpu_find_global(gpu, runner->module, span_of(body->table));
        for (size_t slot = 0; slot < TABLE_SLOTS; slot++)
            if (table[slot].key &&
                !gpu_upload(gpu, address + slot * sizeof *table, &table[slot], sizeof *table, err))
                return false;
    }
    return true;
}

static bool load_setup(struct maker *maker, const struct job *job, struct error *err)
{
    struct arena *arena = maker->timed->device->arena;
    struct gpu *gpu = maker->timed->device->resources.gpu;
    if (!job->succeeded)
        return error_set(err, ERROR_SYSTEM, "its converter did not compile:\n%.1500s", job->log);
    struct gpu_module *module = gpu_load(arena, gpu, job->output, err);
    return module &&
           (maker->plan = gpu_find_kernel(gpu, module, span_of("texcost_change_plan"), 0, err)) &&
           (maker->fill = gpu_find_kernel(gpu, module, span_of("texcost_change_fill"), 0, err)) &&
           gpu_alloc(arena, gpu, sizeof(struct exchange), &maker->exchange, err);
}

static bool make_copies(struct maker maker, struct error *err)
{
    const struct device_case *device = maker.timed->device;
    struct tc_entry table[TABLE_SLOTS] = {0};
    bool *is_done = ARENA_NEW(device->arena, bool, device->resources.plan->textures.count);
    for (size_t i = 0; i < device->workload->code.fetches.count; i++) {
        LIST_EACH (index, &device->workload->bindings[i].textures) {
            if (!is_in_part(maker, i) || is_done[*index])
                continue;
            is_done[*index] = true;
            const struct case_texture *texture = &device->resources.textures[*index];
            struct tc_entry *entry = &table[(uint32_t)texture->object.handle % TABLE_SLOTS];
            if (!entry->key && !make_entry(maker, texture, entry, err))
                return false;
        }
    }
    return upload_table(maker, maker.timed, table, err) &&
           upload_table(maker, maker.shadow, table, err);
}

bool copies_create(struct runner *timed, struct runner *shadow, struct job *const *setups,
                   struct copies *copies, struct error *err)
{
    struct device_case *device = timed->device;
    const struct change *change = timed->build->request.change;
    *copies = (struct copies){0};
    struct maker maker = {timed, shadow, .copies = copies};
    for (size_t i = 0; i < change->parts.count; i++) {
        maker.part = &change->parts.items[i];
        if (maker.part->users_file
                ? !storage_create(device, timed->build, maker.part->sites, &timed->storage, err)
                : !load_setup(&maker, setups[i], err) || !make_copies(maker, err))
            return false;
    }
    shadow->storage = timed->storage;
    LIST_EACH (storage, &timed->storage)
        copies->bytes += storage->bytes;
    return !timed->storage.count ||
           (timer_discard(device->resources.gpu, err) &&
            storage_fill(device, timed->storage, false, err) && add_time(maker, err));
}
