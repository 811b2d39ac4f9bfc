#include "capture/snapshot/snapshot.h"

#include "capture/snapshot/code.h"
#include "capture/snapshot/original.h"
#include "capture/snapshot/references.h"
#include "capture/track/images.h"
#include "capture/track/kernels.h"

struct snapshot {
    struct arena *arena;
    struct record record;
    const struct kernel *kernel;
    struct uses uses;
    holder_list holders;
    struct references *references;
};

static bool save_launch(struct snapshot *snapshot, const struct launch *launch,
                        struct attributes attributes)
{
    struct record *record = &snapshot->record;
    const struct tracker *tracker = record->tracker;
    const struct kernel *kernel = snapshot->kernel;
    char name[256] = "";
    CUdevice device = 0;
    int registers = 0, carveout = -1;
    tracker->driver.cuCtxGetDevice(&device);
    tracker->driver.cuDeviceGetName(name, sizeof name, device);
    tracker->driver.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel->function);
    tracker->driver.cuFuncGetAttribute(
        &carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, kernel->function);
    bool from_source =
        tracker->source.units.count && kernel->unit == tracker->source.units.items[0];
    const char *options = kernel->unit->assembler_options;
    if (from_source && !original_save(record, kernel, &options))
        return false;
    record_line(record,
                "launch\tsymbol=%s\tentry=%.*s\tfrom_source=%d\toptions=%s\tdevice=%s\tarch=sm_%d"
                "\tordinal=%d\tgrid=%u,%u,%u\tblock=%u,%u,%u\tshared=%u\tregisters=%d\tcarveout=%d"
                "\tstored=%.*s",
                kernel->symbol, SPAN_ARGS(kernel->code->name), from_source,
                record_text(snapshot->arena, options), name, kernel_architecture(tracker), device,
                launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0],
                launch->block[1], launch->block[2], launch->shared_bytes, registers, carveout,
                SPAN_ARGS(snapshot->uses.stored));
    if (attributes.special)
        return record_refuse(record, attributes.special, "");
    record_line(record, "attributes\tcarveout=%d\taccess_policy=%d", attributes.carveout,
                attributes.access_policy);
    if (kernel->unit->cubin) {
        record_line(record, "cubin\tptx=%d", image_ptx_architecture(kernel->image, kernel->symbol));
        return record_append(record, "kernel.cubin", kernel->unit->cubin->image);
    }
    const struct module *module = &kernel->unit->module;
    return code_check(record, module, snapshot->uses.reach) &&
           record_append(record, "kernel.ptx",
                         code_extract(snapshot->arena, module, snapshot->uses.reach));
}

static bool save_params(struct snapshot *snapshot, const struct launch *launch)
{
    struct record *record = &snapshot->record;
    const struct function *code = snapshot->kernel->code;
    const char *packed = kernel_packed_arguments(launch->extra);
    for (size_t i = 0; i <= code->params.count; i++) {
        size_t offset = 0, bytes = 0;
        bool exists = record->tracker->driver.cuFuncGetParamInfo(snapshot->kernel->function, i,
                                                                 &offset, &bytes) == CUDA_SUCCESS;
        if (!exists && i == code->params.count)
            break;
        if (!exists || i == code->params.count || bytes != code->params.items[i].bytes)
            return record_refuse(record, "other-source",
                                 arena_format(snapshot->arena, "argument %zu", i + 1));
        if (!launch->params && !packed)
            return record_refuse(record, "system", "the launch has no arguments");
        const char *file = arena_format(snapshot->arena, "param-%zu", i + 1);
        struct span value = {launch->params ? launch->params[i] : packed + offset, bytes};
        LIST_PUSH(snapshot->arena, &snapshot->holders,
                  (struct holder){&code->params.items[i], file, value, 0});
        record_line(record, "param\tfile=%s", file);
        if (!record_append(record, file, value))
            return false;
    }
    return true;
}

static bool read_device(struct snapshot *snapshot, CUdeviceptr address, struct span *value)
{
    char *bytes = arena_alloc(snapshot->arena, value->length, 1);
    value->at = bytes;
    return RECORD_TRY(&snapshot->record, "read device memory",
                      cuMemcpyDtoH(bytes, address, value->length));
}

/* The driver fills such a variable in again as it loads the replay's code. */
static bool holds_own_addresses(const struct unit *unit, const char *symbol)
{
    for (size_t i = 0; unit->cubin && i < unit->cubin->variables.count; i++)
        if (span_is(span_of(unit->cubin->variables.items[i].symbol), symbol))
            return unit->cubin->variables.items[i].holds_addresses;
    return false;
}

static bool save_global(struct snapshot *snapshot, const struct variable *variable)
{
    struct record *record = &snapshot->record;
    const char *symbol = span_copy(snapshot->arena, variable->name);
    CUdeviceptr address = 0;
    struct span value = {0};
    if (record->tracker->driver.cuModuleGetGlobal(&address, &value.length, snapshot->kernel->module,
                                                  symbol) != CUDA_SUCCESS) {
        record_line(record, "unread\tsymbol=%s", symbol);
        return true;
    }
    if (holds_own_addresses(snapshot->kernel->unit, symbol))
        return true;
    if (value.length != variable->bytes)
        return record_refuse(record, "other-source", symbol);
    if (!record_reserve(record, value.length) || !read_device(snapshot, address, &value))
        return false;
    const char *file = arena_format(snapshot->arena, "global-%zu", snapshot->holders.count + 1);
    LIST_PUSH(snapshot->arena, &snapshot->holders, (struct holder){variable, file, value, address});
    record_line(record, "global\tsymbol=%s\tfile=%s", symbol, file);
    return record_append(record, file, value);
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

static bool save_references(struct snapshot *snapshot, CUcontext context)
{
    snapshot->record.can_trim = !snapshot->kernel->unit->cubin;
    snapshot->references =
        references_save(&snapshot->record, context, &snapshot->uses, snapshot->holders);
    return snapshot->references;
}

static void finish(struct snapshot *snapshot, bool is_complete)
{
    if (snapshot->record.lines)
        record_close(&snapshot->record, is_complete);
    arena_destroy(snapshot->arena);
}

struct snapshot *snapshot_begin(const struct tracker *tracker, const struct kernel *kernel,
                                const struct launch *launch, struct attributes attributes,
                                const char *folder)
{
    struct arena *arena = arena_create();
    struct snapshot *snapshot = ARENA_NEW(arena, struct snapshot, 1);
    *snapshot = (struct snapshot){.arena = arena,
                                  .kernel = kernel,
                                  .uses = (kernel->unit->cubin ? uses_assume_any : uses_find)(
                                      arena, &kernel->unit->module, kernel->code)};
    struct record *record = &snapshot->record;
    if (record_open(record, arena, tracker, folder) && save_launch(snapshot, launch, attributes) &&
        RECORD_TRY(record, "finish earlier work", cuCtxSynchronize()) &&
        save_params(snapshot, launch) && save_globals(snapshot) &&
        save_references(snapshot, launch->context))
        return snapshot;
    finish(snapshot, false);
    return NULL;
}

void snapshot_end(struct snapshot *snapshot, CUresult result)
{
    struct record *record = &snapshot->record;
    bool is_complete = record_check(record, result, "launch the kernel") &&
                       RECORD_TRY(record, "finish the kernel", cuCtxSynchronize()) &&
                       references_save_changes(snapshot->references);
    if (is_complete)
        record_line(record, "complete\tbytes=%zu", record->bytes + record->pool_bytes);
    finish(snapshot, is_complete);
}
