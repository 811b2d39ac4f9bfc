#include "case/copies.h"

#include "driver/memory.h"
#include "driver/timer.h"
#include "judge/stats.h"
#include "variants/header/table.h"

#include <string.h>

/* The first filling loads the kernel and maps the memory. The median of so many more is timed. */
enum { TIMED_FILLS = 3 };

/* Makes one of a part's copies, for each texture that the part reads. */
struct copier {
    struct runner *runner;
    bool is_timed;
    const struct change_part *part;
    const struct change_copy *copy;
    struct copies *copies;
    struct gpu_kernel *plan, *fill;
    gpu_address exchange; /* a struct exchange */
};

/* What the host and the two kernels pass to each other. */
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

/* Adds the time of one filling, after TIMED_FILLS have been the only launches since the timer was
 * last read. Each of a filling's launches counts with the median of the times that CUPTI took. */
static bool add_time(struct copier copier, struct error *err)
{
    struct gpu *gpu = copier.runner->device->resources.gpu;
    size_t steps = timer_next_launch(gpu) / TIMED_FILLS;
    double *durations_us = NULL;
    if (!timer_read(copier.runner->device->arena, gpu, &durations_us, err))
        return false;
    for (size_t step = 0; step < steps; step++) {
        double taken_us[TIMED_FILLS] = {0};
        size_t taken = 0;
        for (size_t i = 0; i < TIMED_FILLS; i++) {
            taken_us[taken] = durations_us[i * steps + step];
            taken += !isnan(taken_us[taken]);
        }
        copier.copies->prepare_us += stats_median(taken_us, taken).value;
    }
    return !isnan(copier.copies->prepare_us) ||
           error_set(err, ERROR_SYSTEM, "the time to convert its texels could not be taken");
}

struct fill_source {
    uint64_t original, reader; /* a texture, and a view of it that gives its raw texels */
};

/* The arguments of `fill` that are handles or addresses. */
struct fill_arguments {
    struct fill_source own, partner; /* the second is zeros unless two textures are merged */
    uint64_t source, target; /* what fetches will read the copy through, and what fills it */
};

static bool allocate(struct copier copier, const struct tc_description *copy,
                     struct fill_arguments *args, struct error *err)
{
    struct arena *arena = copier.runner->device->arena;
    struct gpu *gpu = copier.runner->device->resources.gpu;
    bool is_array = copy->memory == IN_ARRAY;
    size_t row_bytes = is_array ? copy->width * copy->channels * copy->bits / 8 : copy->row_bytes;
    size_t bytes = row_bytes * (copy->height ? copy->height : 1) * (copy->depth ? copy->depth : 1);
    copier.copies->bytes += bytes;
    if (!is_array && !gpu_alloc(arena, gpu, bytes, &args->target, err))
        return false;
    args->source = args->target;
    if (copy->memory == IN_BUFFER)
        return true;
    struct texture_format format = format_of(copy);
    struct gpu_texture texture;
    if (!gpu_create_texture(arena, gpu, &format, args->target, is_array, &texture, err))
        return false;
    args->source = texture.handle;
    return !is_array || gpu_create_surface(arena, gpu, &texture, 0, &args->target, err);
}

static bool fill(struct copier copier, struct exchange *host, struct fill_arguments args,
                 struct error *err)
{
    static const struct gpu_shape SHAPE = {{FILL_BLOCKS, 1, 1}, {FILL_THREADS, 1, 1}, 0};
    gpu_address work = copier.exchange + offsetof(struct exchange, work);
    for (int step = 0; step < FILL_STEPS + (args.partner.reader != 0); step++) {
        struct fill_source *from = step < FILL_STEPS ? &args.own : &args.partner;
        void *params[] = {&step,
                          &work,
                          &from->original,
                          &from->reader,
                          &args.source,
                          &args.target,
                          &host->original.width,
                          &host->original.height,
                          &host->original.depth,
                          &host->copy.row_bytes};
        if (!gpu_launch(copier.runner->device->resources.gpu, copier.fill, &SHAPE, params, err))
            return false;
    }
    return true;
}

static bool time_fill(struct copier copier, struct exchange *host, struct fill_arguments args,
                      struct error *err)
{
    if (!copier.is_timed || !copier.copy->converts)
        return true;
    bool ok = timer_discard(copier.runner->device->resources.gpu, err);
    for (int i = 0; ok && i < TIMED_FILLS; i++)
        ok = fill(copier, host, args, err);
    return ok && add_time(copier, err);
}

static bool open_source(struct copier copier, const struct case_texture *texture,
                        struct fill_source *source, struct error *err)
{
    struct texture_format raw = texture->object.format;
    raw.linear = raw.normalized = raw.read_normalized = false;
    source->original = texture->object.handle;
    return gpu_view_texture(copier.runner->device->arena, copier.runner->device->resources.gpu,
                            &texture->object, texture->record.data, &raw, &source->reader, err);
}

/* Leaves the key 0 if the change does not suit the texture. `partner` may be NULL. */
static bool make_entry(struct copier copier, const struct case_texture *texture,
                       const struct case_texture *partner, struct tc_entry *entry,
                       struct error *err)
{
    struct gpu *gpu = copier.runner->device->resources.gpu;
    struct exchange host = {.original = describe(&texture->object.format)};
    gpu_address copy = copier.exchange + offsetof(struct exchange, copy);
    *entry = (struct tc_entry){0};
    if (!gpu_upload(gpu, copier.exchange, &host, sizeof host, err) ||
        !gpu_launch(gpu, copier.plan, &GPU_ONE_THREAD, (void *[]){&copier.exchange, &copy}, err) ||
        !gpu_download(gpu, &host.copy, copy, sizeof host.copy, err))
        return false;
    if (!host.copy.channels)
        return true;
    struct fill_arguments args = {.source = texture->record.data};
    return open_source(copier, texture, &args.own, err) &&
           (!partner || open_source(copier, partner, &args.partner, err)) &&
           (host.copy.memory == IN_PLACE || allocate(copier, &host.copy, &args, err)) &&
           fill(copier, &host, args, err) && time_fill(copier, &host, args, err) &&
           gpu_download(gpu, entry, copier.exchange + offsetof(struct exchange, work),
                        sizeof *entry, err);
}

static bool is_in_part(struct copier copier, size_t fetch)
{
    return copier.runner->build->rewrite.pastes[fetch].body &&
           copier.part->sites[copier.runner->device->workload->code.site_of[fetch]];
}

/* Each body has a table of its own. Parts whose code is the same share it, so only the slots that
 * are in use are written. */
static bool upload_table(struct copier copier, const struct tc_entry *table, struct error *err)
{
    const struct runner *runner = copier.runner;
    struct gpu *gpu = runner->device->resources.gpu;
    const struct rewrite *rewrite = &runner->build->rewrite;
    const struct body *done = NULL;
    for (size_t i = 0; i < rewrite->fetches->count; i++) {
        const struct body *body = rewrite->pastes[i].body;
        if (!is_in_part(copier, i) || body == done)
            continue;
        done = body;
        const char *symbol = runner->build->request.change->ptx
                                 ? copier.copy->table
                                 : body_symbol(runner->device->arena, body, copier.copy->table);
        gpu_address address = gpu_find_global(gpu, runner->module, span_of(symbol));
        for (size_t slot = 0; address && slot < TABLE_SLOTS; slot++)
            if (table[slot].key &&
                !gpu_upload(gpu, address + slot * sizeof *table, &table[slot], sizeof *table, err))
                return false;
    }
    return true;
}

static bool load_setup(struct copier *copier, const struct job *job, struct error *err)
{
    struct arena *arena = copier->runner->device->arena;
    struct gpu *gpu = copier->runner->device->resources.gpu;
    if (!job->succeeded)
        return error_set(err, ERROR_SYSTEM, "its converter did not compile:\n%.1500s", job->log);
    struct gpu_module *module = gpu_load(arena, gpu, job->output, err);
    return module &&
           (copier->plan = gpu_find_kernel(gpu, module, span_of("texcost_change_plan"), 0, err)) &&
           (copier->fill = gpu_find_kernel(gpu, module, span_of("texcost_change_fill"), 0, err)) &&
           gpu_alloc(arena, gpu, sizeof(struct exchange), &copier->exchange, err);
}

/* The texture that the fetch after this one reads, if the part merges two. */
static const struct case_texture *partner_of(struct copier copier, size_t fetch)
{
    const struct device_case *device = copier.runner->device;
    const struct kernel_code *code = &device->workload->code;
    while (copier.part->merge == MERGE_TEXTURES && ++fetch < code->fetches.count)
        if (is_in_part(copier, fetch) && device->workload->bindings[fetch].textures.count)
            return &device->resources.textures[device->workload->bindings[fetch].textures.items[0]];
    return NULL;
}

static bool make_copies(struct copier copier, struct error *err)
{
    const struct device_case *device = copier.runner->device;
    struct tc_entry table[TABLE_SLOTS] = {0};
    bool *is_done = ARENA_NEW(device->arena, bool, device->resources.plan->textures.count);
    const struct kernel_code *code = &device->workload->code;
    for (size_t i = 0; i < code->fetches.count; i++) {
        LIST_EACH (index, &device->workload->bindings[i].textures) {
            if (!is_in_part(copier, i) || is_done[*index] ||
                change_is_second(copier.runner->build->request.change, code, i))
                continue;
            is_done[*index] = true;
            const struct case_texture *texture = &device->resources.textures[*index];
            struct tc_entry *entry = &table[(uint32_t)texture->object.handle % TABLE_SLOTS];
            if (!entry->key && !make_entry(copier, texture, partner_of(copier, i), entry, err))
                return false;
        }
    }
    return upload_table(copier, table, err);
}

static bool time_storage(struct copier copier, struct error *err)
{
    const struct runner *runner = copier.runner;
    if (!copier.is_timed || !runner->storage.count)
        return true;
    bool ok = timer_discard(runner->device->resources.gpu, err);
    for (int i = 0; ok && i < TIMED_FILLS; i++)
        ok = storage_fill(runner->device, runner->storage, false, err);
    return ok && add_time(copier, err);
}

bool copies_create(struct runner *runner, struct copy_request request, struct copies *copies,
                   struct error *err)
{
    const struct change *change = request.timed->request.change;
    *copies = (struct copies){.prepare_us = request.is_timed ? 0 : NAN};
    struct copier copier = {runner, request.is_timed, .copies = copies};
    const struct job *const *setup = request.setups;
    LIST_EACH (part, &change->parts) {
        copier.part = part;
        if (part->users_file &&
            !storage_create(runner->device, request.timed, part->sites, &runner->storage, err))
            return false;
        LIST_EACH (copy, &part->copies) {
            copier.copy = copy;
            if (!load_setup(&copier, *setup++, err) || !make_copies(copier, err))
                return false;
        }
    }
    LIST_EACH (storage, &runner->storage)
        copies->bytes += storage->bytes;
    return time_storage(copier, err);
}
