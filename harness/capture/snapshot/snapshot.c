#include "capture/snapshot/snapshot.h"

#include "capture/snapshot/code.h"
#include "capture/snapshot/references.h"
#include "capture/track/calls.h"
#include "capture/track/gpus.h"
#include "capture/track/kernels.h"
#include "capture/track/turns.h"
#include "capture/track/wait.h"

struct snapshot {
    struct record record;
    struct tracker *tracker;
    CUcontext context;
    const struct kernel *kernel;
    struct uses uses;
    holder_list holders;
    struct references *references;
};

static bool save_launch(struct snapshot *snapshot, struct launch launch,
                        struct attributes attributes)
{
    struct record *record = &snapshot->record;
    const struct tracker *tracker = record->tracker;
    const struct kernel *kernel = snapshot->kernel;
    const struct program_gpu *gpu = gpus_current(snapshot->tracker);
    int registers = 0, carveout = -1;
    tracker->driver.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel->function);
    tracker->driver.cuFuncGetAttribute(
        &carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, kernel->function);
    bool from_source =
        tracker->source.units.count && kernel->unit == tracker->source.units.items[0];
    const char *options = kernel->unit->assembler_options;
    if (from_source && !code_save_original(record, kernel, &options))
        return false;
    FACT_ADD(&record->facts, launch, .symbol = kernel->symbol, .name = kernel->fact.name,
             .entry = span_copy(record->arena, kernel->code->name), .fetches = kernel->fetches,
             .from_source = from_source, .options = options, .device = gpu->model,
             .arch = arena_format(record->arena, "sm_%d", kernel_architecture(tracker)),
             .uuid = gpu->uuid, .display = gpu->has_display, .grid = {launch.grid, 3},
             .block = {launch.block, 3}, .shared = launch.shared_bytes, .registers = registers,
             .carveout = carveout >= 0 || attributes.carveout,
             .access_policy = attributes.access_policy,
             .stored = span_copy(record->arena, snapshot->uses.stored));
    FACT_ADD(&record->facts, built, .ns = kernel->image ? kernel->image->built_ns : 0);
    if (attributes.special)
        return record_refuse(record, attributes.special, "");
    return code_save(record, kernel);
}

static bool save_params(struct snapshot *snapshot, const struct launch *launch)
{
    struct record *record = &snapshot->record;
    const struct function *code = snapshot->kernel->code;
    const char *packed = calls_packed_arguments(launch->extra);
    for (size_t i = 0; i <= code->params.count; i++) {
        size_t offset = 0, bytes = 0;
        bool exists = record->tracker->driver.cuFuncGetParamInfo(snapshot->kernel->function, i,
                                                                 &offset, &bytes) == CUDA_SUCCESS;
        if (!exists && i == code->params.count)
            break;
        if (!exists || i == code->params.count || bytes != code->params.items[i].bytes)
            return record_refuse(record, "other-source",
                                 arena_format(record->arena, "argument %zu", i + 1));
        if (!launch->params && !packed)
            return record_refuse(record, "system", "the launch has no arguments");
        const char *file = arena_format(record->arena, "param-%zu", i + 1);
        struct span value = {launch->params ? launch->params[i] : packed + offset, bytes};
        LIST_PUSH(record->arena, &snapshot->holders,
                  (struct holder){&code->params.items[i], file, value, 0});
        FACT_ADD(&record->facts, param, .file = file);
        if (!record_write(record, file, value))
            return false;
    }
    return true;
}

static bool save_global(struct snapshot *snapshot, const struct variable *variable)
{
    struct record *record = &snapshot->record;
    const char *symbol = span_copy(record->arena, variable->name);
    CUdeviceptr address = 0;
    struct span value = {0};
    if (record->tracker->driver.cuModuleGetGlobal(&address, &value.length, snapshot->kernel->module,
                                                  symbol) != CUDA_SUCCESS) {
        FACT_ADD(&record->facts, unread, .symbol = symbol);
        return true;
    }
    if (code_fills_in(snapshot->kernel->unit, variable))
        return true;
    if (value.length != variable->bytes)
        return record_refuse(record, "other-source", symbol);
    if (!record_reserve(record, value.length))
        return false;
    char *bytes = arena_alloc(record->arena, value.length, 1);
    value.at = bytes;
    if (!RECORD_TRY(record, "read device memory", cuMemcpyDtoH(bytes, address, value.length)))
        return false;
    const char *file = arena_format(record->arena, "global-%zu", snapshot->holders.count + 1);
    LIST_PUSH(record->arena, &snapshot->holders, (struct holder){variable, file, value, address});
    FACT_ADD(&record->facts, global, .symbol = symbol, .file = file);
    return record_write(record, file, value);
}

static bool save_globals(struct snapshot *snapshot)
{
    const struct module *module = &snapshot->kernel->unit->module;
    LIST_EACH (variable, &module->variables)
        if (snapshot->uses.reach.variables[variable - module->variables.items] &&
            (span_is(variable->space, "global") || span_is(variable->space, "const")) &&
            !save_global(snapshot, variable))
            return false;
    return true;
}

static bool check_work(struct record *record, CUresult result, const char *doing)
{
    return result == CUDA_ERROR_NOT_READY ? record_refuse(record, "waiting", "")
                                          : record_check(record, result, doing);
}

static bool finish_work(struct snapshot *snapshot, const char *doing)
{
    return check_work(&snapshot->record, wait_for_device(snapshot->tracker, snapshot->context),
                      doing);
}

struct snapshot *snapshot_begin(struct tracker *tracker, const struct kernel *kernel,
                                const struct turn *turn, const struct launch *launch,
                                struct attributes attributes)
{
    if (!turns_make_room(tracker, turn))
        return NULL;
    struct arena *arena = arena_create();
    struct snapshot *snapshot = ARENA_NEW(arena, struct snapshot, 1);
    *snapshot = (struct snapshot){.tracker = tracker,
                                  .context = launch->context,
                                  .kernel = kernel,
                                  .uses = (kernel->unit->cubin ? uses_assume_any : uses_find)(
                                      arena, &kernel->unit->module, kernel->code)};
    struct record *record = &snapshot->record;
    if (record_open(record, arena, tracker, turn->folder) &&
        save_launch(snapshot, *launch, attributes) &&
        finish_work(snapshot, "finish earlier work") && save_params(snapshot, launch) &&
        save_globals(snapshot)) {
        record->can_trim = !kernel->unit->cubin;
        snapshot->references =
            references_save(record, launch->context, &snapshot->uses, snapshot->holders);
    }
    if (snapshot->references)
        return snapshot;
    record_close(record, false);
    return NULL;
}

bool snapshot_end(struct snapshot *snapshot, CUresult result)
{
    struct record *record = &snapshot->record;
    bool is_complete = check_work(record, result, "launch the kernel") &&
                       finish_work(snapshot, "finish the kernel") &&
                       references_save_changes(snapshot->references);
    record_close(record, is_complete);
    return is_complete;
}
