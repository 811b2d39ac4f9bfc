#include "capture/swap/stand_ins.h"

#include "base/process.h"
#include "capture/timing/activity.h"
#include "capture/track/calls.h"
#include "capture/track/turns.h"
#include "capture/track/wait.h"
#include "capture/track/writes.h"
#include "rewrite/rewrite.h"
#include "variants/block.h"
#include "variants/verdict.h"

#include <math.h>
#include <string.h>

/* Past so many streams, a kernel's stand-ins go from one stream to another. */
enum { MOST_STAND_INS = 32 };

static CUresult find_tables(struct tracker *tracker, struct stand_in *stand_in)
{
    const struct target *target = stand_in->target;
    CUresult result = CUDA_SUCCESS;
    size_t bytes = 0;
    stand_in->tables = ARENA_NEW(tracker->arena, struct stand_in_table, target->reads.count);
    for (size_t i = 0; !result && i < target->reads.count; i++) {
        struct stand_in_table *table = &stand_in->tables[i], *first = stand_in->tables;
        result = tracker->driver.cuModuleGetGlobal(&table->address, &bytes, stand_in->module,
                                                   target->reads.items[i].tables[stand_in->build]);
        /* ptxas may have dropped a table that no fetch reads. */
        result = result == CUDA_ERROR_NOT_FOUND ? CUDA_SUCCESS : result;
        while (first->address != table->address)
            first++;
        table->fillings =
            first < table ? first->fillings : ARENA_NEW(tracker->arena, uint64_t, TABLE_SLOTS);
    }
    return result;
}

static CUresult add_verdict(const struct capture_driver *driver, struct stand_in *stand_in)
{
    CUdeviceptr block = 0;
    size_t bytes = 0;
    CUresult result = driver->cuModuleGetGlobal(&block, &bytes, stand_in->module, BLOCK_SYMBOL);
    result = result ? result : driver->cuMemAlloc(&stand_in->verdict, sizeof(struct tc_verdict));
    const struct tc_common common = {.cells = stand_in->verdict};
    return result ? result
                  : driver->cuMemcpyHtoDAsync(block, &common, sizeof common, stand_in->lane.stream);
}

static CUresult load(struct tracker *tracker, struct stand_in *stand_in)
{
    const struct capture_driver *driver = &tracker->driver;
    const struct target *target = stand_in->target;
    bool is_checked = stand_in->build == CHECKED_BUILD;
    stand_in->constants =
        ARENA_NEW(tracker->arena, struct stand_in_constant, target->variables.count);
    CUresult result =
        target_load(driver, target, is_checked ? "checked" : "swapped", &stand_in->module);
    if (!result)
        result = driver->cuModuleGetFunction(&stand_in->function, stand_in->module, target->symbol);
    if (!result)
        result = driver->cuFuncGetAttribute(
            &stand_in->most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, stand_in->function);
    result = result ? result : find_tables(tracker, stand_in);
    return result || !is_checked ? result : add_verdict(driver, stand_in);
}

/* The host cannot change a constant that the driver does not find by its name. */
static enum swap_outcome find_variables(struct tracker *tracker, struct stand_in *stand_in,
                                        const struct kernel *kernel)
{
    const struct capture_driver *driver = &tracker->driver;
    LIST_EACH (variable, &stand_in->target->variables) {
        struct stand_in_constant found = {0};
        size_t bytes = 0;
        stand_in->constants[variable - stand_in->target->variables.items] = found;
        if (driver->cuModuleGetGlobal(&found.own, &bytes, stand_in->module, variable->name))
            continue; /* ptxas has dropped it */
        if (driver->cuModuleGetGlobal(&found.original, &found.bytes, kernel->module,
                                      variable->name)) {
            if (variable->is_constant && variable->is_initialized)
                continue;
            return SWAP_VARIABLE;
        }
        if (variable->is_constant ? bytes != found.bytes
                                  : driver->cuMemcpyHtoDAsync(found.own, &found.original, bytes,
                                                              stand_in->lane.stream))
            return SWAP_VARIABLE;
        if (variable->is_constant) {
            stand_in->constants[variable - stand_in->target->variables.items] = found;
            writes_watch_constant(tracker, kernel, stand_in->lane.context, found.original, bytes);
        }
    }
    return SWAP_OK;
}

/* One that is free or, if there are enough, another stream's. NULL if a new one is due. */
static struct stand_in *choose(struct stand_ins *stand_ins, const struct stand_in *like)
{
    struct stand_in *others[MOST_STAND_INS];
    size_t count = 0;
    LIST_EACH (each, &stand_ins->all) {
        const struct kernel *kernel = (*each)->kernel;
        if ((*each)->target != like->target || (*each)->build != like->build ||
            (*each)->lane.context != like->lane.context)
            continue;
        /* Checks never overlap, so they need only one. */
        if (!kernel || !kernel->image->owner || like->build == CHECKED_BUILD)
            return *each;
        others[count++] = *each;
    }
    return count < MOST_STAND_INS ? NULL : others[stand_ins->taken++ % count];
}

/* The wait lets earlier launches of the stand-in end, and writes that nothing has ordered. */
static enum swap_outcome assign(struct stand_ins *stand_ins, struct stand_in wanted,
                                const struct kernel *kernel, struct stand_in **found)
{
    struct tracker *tracker = stand_ins->copies->tracker;
    const CUfunction_attribute CARVEOUT = CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
    CUresult result = wait_for_device(tracker, wanted.lane.context);
    struct stand_in *stand_in = choose(stand_ins, &wanted);
    if (!result && !stand_in && !(result = load(tracker, &wanted))) {
        stand_in = memcpy(ARENA_NEW(tracker->arena, struct stand_in, 1), &wanted, sizeof wanted);
        LIST_PUSH(tracker->arena, &stand_ins->all, stand_in);
    }
    if (result)
        return target_outcome_of(result);
    int carveout = -1;
    tracker->driver.cuFuncGetAttribute(&carveout, CARVEOUT, kernel->function);
    tracker->driver.cuFuncSetAttribute(stand_in->function, CARVEOUT, carveout);
    stand_in->lane = wanted.lane;
    stand_in->version = 0;
    enum swap_outcome outcome = find_variables(tracker, stand_in, kernel);
    stand_in->kernel = outcome ? NULL : kernel;
    *found = stand_in;
    return outcome;
}

enum swap_outcome stand_ins_find(struct stand_ins *stand_ins, const struct target *target,
                                 enum swap_build build, const struct kernel *kernel,
                                 const struct launch *launch, struct stand_in **found)
{
    struct tracker *tracker = stand_ins->copies->tracker;
    struct lane lane = order_lane(launch->context, launch->stream);
    LIST_EACH (each, &stand_ins->all) {
        if (build == SWAPPED_BUILD && (*each)->build == build && (*each)->kernel == kernel &&
            order_is_same((*each)->lane, lane)) {
            *found = *each;
            return SWAP_OK;
        }
    }
    if (turns_stream_obstacle(tracker, launch).cause)
        return SWAP_SPECIAL;
    double start_s = process_clock_s() - tracker->waited_s;
    enum swap_outcome outcome =
        assign(stand_ins, (struct stand_in){target, build, .lane = lane}, kernel, found);
    activity_add_pause(process_clock_s() - tracker->waited_s - start_s);
    return outcome;
}

static CUresult copy_constants(const struct live_copies *copies, struct stand_in *stand_in)
{
    const struct tracker *tracker = copies->tracker;
    CUresult result = CUDA_SUCCESS;
    LIST_EACH (object, &tracker->objects) {
        if (!object->constant_of || object->version <= stand_in->version)
            continue;
        for (size_t i = 0; !result && i < stand_in->target->variables.count; i++) {
            const struct stand_in_constant *constant = &stand_in->constants[i];
            if (constant->original != object->memory)
                continue;
            result = order_after_writes(tracker, &copies->written, stand_in->lane, object);
            result =
                result ? result
                       : tracker->driver.cuMemcpyDtoDAsync(constant->own, constant->original,
                                                           constant->bytes, stand_in->lane.stream);
        }
    }
    stand_in->version = result ? 0 : tracker->version;
    return result;
}

static struct object *texture_at(const struct tracker *tracker, const struct launch *launch,
                                 struct handle_place place)
{
    const char *packed = calls_packed_arguments(launch->extra);
    uint64_t handle = 0;
    if (launch->params)
        memcpy(&handle, (const char *)launch->params[place.parameter] + place.offset,
               sizeof handle);
    else if (packed)
        memcpy(&handle, packed + place.packed_offset, sizeof handle);
    LIST_EACH (object, &tracker->objects)
        if (handle && object->handle == handle && !object->is_surface &&
            object->context == launch->context)
            return object;
    return NULL;
}

static enum swap_outcome review_textures(struct tracker *tracker, const struct target *target,
                                         const struct launch *launch)
{
    LIST_EACH (read, &target->reads) {
        LIST_EACH (place, &read->handles) {
            struct object *texture = texture_at(tracker, launch, *place);
            if (!texture)
                return SWAP_UNSUITED;
            if (writes_may_be_unseen(tracker, texture))
                return SWAP_SHARED;
            if (texture->host_may_write)
                writes_mark(tracker, texture);
        }
    }
    return SWAP_OK;
}

/* `fill` clears the key if the border or the texels do not suit, and the fetches then stay the
 * texture unit's. It finds the texels' range only to narrow them, to 8 bits at the least. */
static enum swap_outcome inspect(struct tracker *tracker, const struct live_copy *copy,
                                 CUcontext context, float *slack)
{
    struct tc_work work;
    CUresult result = wait_for_device(tracker, context);
    result = result ? result : tracker->driver.cuMemcpyDtoH(&work, copy->work, sizeof work);
    if (result || !work.entry.key)
        return result ? target_outcome_of(result) : SWAP_UNSUITED;
    if (work.least <= work.most)
        *slack = fmaxf(*slack, (fmaxf(work.most, 0) - fminf(work.least, 0)) / 127);
    return SWAP_OK;
}

static void find_textures(const struct tracker *tracker, const struct target_read *read,
                          const struct launch *launch, const struct object *textures[2])
{
    textures[0] = texture_at(tracker, launch, read->handles.items[0]);
    textures[1] =
        read->handles.count > 1 ? texture_at(tracker, launch, read->handles.items[1]) : NULL;
}

static enum swap_outcome prepare_read(struct live_copies *copies, struct stand_in *stand_in,
                                      size_t index, const struct launch *launch, float *slack)
{
    const struct target_read *read = &stand_in->target->reads.items[index];
    const struct stand_in_table *table = &stand_in->tables[index];
    const struct object *textures[2];
    find_textures(copies->tracker, read, launch, textures);
    struct live_copy *copy = NULL;
    enum swap_outcome outcome =
        copies_find(copies, stand_in->target, read->setup, textures, stand_in->lane, &copy);
    outcome = outcome ? outcome : copies_refresh(copies, copy, textures, stand_in->lane);
    if (!outcome && slack)
        outcome = inspect(copies->tracker, copy, launch->context, slack);
    if (outcome == SWAP_UNSUITED)
        copy->outcome = outcome;
    size_t slot = (uint32_t)textures[0]->handle % TABLE_SLOTS;
    if (outcome || !table->address || table->fillings[slot] == copy->filling)
        return outcome;
    CUresult result =
        copies_enter(copies, copy, table->address + slot * sizeof(struct tc_entry), stand_in->lane);
    table->fillings[slot] = result ? 0 : copy->filling;
    return target_outcome_of(result);
}

static bool fit_block(const struct tracker *tracker, struct stand_in *stand_in,
                      const struct launch *launch)
{
    if ((double)launch->block[0] * launch->block[1] * launch->block[2] > stand_in->most_threads)
        return false;
    if (launch->shared_bytes > stand_in->most_shared_bytes) {
        if (tracker->driver.cuFuncSetAttribute(stand_in->function,
                                               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                               (int)launch->shared_bytes))
            return false;
        stand_in->most_shared_bytes = launch->shared_bytes;
    }
    return true;
}

enum swap_outcome stand_ins_may_check(struct stand_ins *stand_ins, const struct target *target,
                                      const struct launch *launch)
{
    struct tracker *tracker = stand_ins->copies->tracker;
    struct lane lane = order_lane(launch->context, launch->stream);
    if (turns_stream_obstacle(tracker, launch).cause)
        return SWAP_SPECIAL;
    LIST_EACH (each, &stand_ins->all)
        if ((*each)->target == target && (*each)->build == CHECKED_BUILD &&
            (*each)->lane.context == lane.context && !fit_block(tracker, *each, launch))
            return SWAP_BLOCK;
    enum swap_outcome outcome = review_textures(tracker, target, launch);
    for (size_t i = 0; !outcome && i < target->reads.count; i++) {
        const struct target_read *read = &target->reads.items[i];
        const struct object *textures[2];
        struct live_copy *copy = NULL;
        find_textures(tracker, read, launch, textures);
        outcome = copies_find(stand_ins->copies, target, read->setup, textures, lane, &copy);
    }
    return outcome;
}

/* An entry may be left in a table after its copy has gone stale or was freed. It is never read,
 * since each launch first enters every texture that it is given. */
enum swap_outcome stand_ins_prepare(struct stand_ins *stand_ins, struct stand_in *stand_in,
                                    const struct launch *launch, float *slack)
{
    struct live_copies *copies = stand_ins->copies;
    struct tracker *tracker = copies->tracker;
    if (!fit_block(tracker, stand_in, launch))
        return SWAP_BLOCK;
    enum swap_outcome outcome = review_textures(tracker, stand_in->target, launch);
    for (size_t i = 0; !outcome && i < stand_in->target->reads.count; i++)
        outcome = prepare_read(copies, stand_in, i, launch, slack);
    return outcome || stand_in->version == tracker->version
               ? outcome
               : target_outcome_of(copy_constants(copies, stand_in));
}

bool stand_ins_are_elsewhere(const struct stand_ins *stand_ins, struct lane lane)
{
    LIST_EACH (each, &stand_ins->all)
        if ((*each)->build == SWAPPED_BUILD && (*each)->kernel &&
            !order_is_same((*each)->lane, lane))
            return true;
    return false;
}

void stand_ins_forget_lane(struct stand_ins *stand_ins, struct lane lane)
{
    LIST_EACH (each, &stand_ins->all)
        if (order_is_same((*each)->lane, lane))
            (*each)->kernel = NULL;
}

void stand_ins_forget_context(struct stand_ins *stand_ins, CUcontext context)
{
    LIST_EACH (each, &stand_ins->all)
        if ((*each)->lane.context == context)
            **each = (struct stand_in){0};
}
