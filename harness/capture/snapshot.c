#include "capture/snapshot.h"

#include "capture/code.h"
#include "capture/kernels.h"
#include "capture/objects.h"
#include "ptx/uses.h"

#include <string.h>

enum { WORD = sizeof(uint64_t), LARGEST_HANDLE_TABLE = 1 << 16 };

/* Bytes that may hold pointers and handles: a parameter, a global, or a small buffer. */
struct holder {
    const struct variable *variable; /* NULL for a buffer */
    const char *file;
    struct span bytes;
    CUdeviceptr address;
    bool *taken; /* for each word, whether it is recorded as a handle */
};

struct snapshot {
    struct arena *arena;
    struct record record;
    const struct kernel *kernel;
    CUcontext context;
    struct uses uses;
    LIST(struct holder *) holders;
    LIST(const struct object *) objects;
    buffer_list buffers;
    array_list arrays;
};

static struct holder *hold(struct snapshot *snapshot, const struct variable *variable,
                           const char *file, struct span bytes, CUdeviceptr address)
{
    struct holder *holder = ARENA_NEW(snapshot->arena, struct holder, 1);
    *holder = (struct holder){variable, file, bytes, address,
                              ARENA_NEW(snapshot->arena, bool, bytes.length / WORD)};
    LIST_PUSH(snapshot->arena, &snapshot->holders, holder);
    return holder;
}

static uint64_t word_at(const struct holder *holder, size_t offset)
{
    uint64_t word = 0;
    if (offset + WORD <= holder->bytes.length)
        memcpy(&word, holder->bytes.at + offset, WORD);
    return word;
}

static bool save_launch(struct snapshot *snapshot, const struct launch *launch)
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
    record_line(
        record,
        "launch\tsymbol=%s\tentry=%.*s\tfrom_source=%d\toptions=%s\tdevice=%s\tarch=sm_%d"
        "\tgrid=%u,%u,%u\tblock=%u,%u,%u\tshared=%u\tregisters=%d\tcarveout=%d\tstored=%.*s",
        kernel->symbol, SPAN_ARGS(kernel->code->name), from_source,
        record_text(snapshot->arena, kernel->unit->assembler_options), name,
        kernel_architecture(tracker), launch->grid[0], launch->grid[1], launch->grid[2],
        launch->block[0], launch->block[1], launch->block[2], launch->shared_bytes, registers,
        carveout, SPAN_ARGS(snapshot->uses.stored));
    if (launch->special)
        return record_refuse(record, launch->special, "");
    const struct module *module = &kernel->unit->module;
    return code_check(record, module, snapshot->uses.reach) &&
           record_append(record, "kernel.ptx",
                         code_extract(snapshot->arena, module, snapshot->uses.reach));
}

static const char *packed_params(void **extra)
{
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            return extra[1];
    return NULL;
}

static bool save_params(struct snapshot *snapshot, const struct launch *launch)
{
    struct record *record = &snapshot->record;
    const struct function *code = snapshot->kernel->code;
    const char *packed = packed_params(launch->extra);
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
        hold(snapshot, &code->params.items[i], file, value, 0);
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
    if (value.length != variable->bytes)
        return record_refuse(record, "other-source", symbol);
    if (!record_reserve(record, value.length) || !read_device(snapshot, address, &value))
        return false;
    const char *file = arena_format(snapshot->arena, "global-%zu", snapshot->holders.count + 1);
    hold(snapshot, variable, file, value, address);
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

/* A replay cannot point at a global, and a copy of one would no longer be the same memory. */
static bool check_not_global(struct snapshot *snapshot, uint64_t address)
{
    LIST_EACH (each, &snapshot->holders)
        if ((*each)->variable && (*each)->address &&
            address - (*each)->address < (*each)->bytes.length)
            return record_refuse(&snapshot->record, "global-address",
                                 span_copy(snapshot->arena, (*each)->variable->name));
    return true;
}

static bool save_pointers(struct snapshot *snapshot, const struct holder *holder)
{
    struct record *record = &snapshot->record;
    bool is_double = span_is(holder->variable->type, "f64");
    for (size_t offset = 0; !is_double && offset + WORD <= holder->bytes.length; offset += WORD) {
        uint64_t address = word_at(holder, offset);
        struct buffer buffer;
        size_t number = 0;
        if (!buffer_find(record->tracker, address, &buffer))
            continue;
        if (!check_not_global(snapshot, address) ||
            !buffer_add(record, &snapshot->buffers, buffer, &number))
            return false;
        record_line(record, "pointer\tholder=%s\tat=%zu\tbuffer=%zu\toffset=%llu", holder->file,
                    offset, number, address - buffer.start);
    }
    return true;
}

static bool save_handle(struct snapshot *snapshot, struct holder *holder, size_t offset,
                        const struct handle_use *use)
{
    struct record *record = &snapshot->record;
    const struct object *object =
        object_find(record->tracker, snapshot->context, word_at(holder, offset), use->is_surface);
    if (!object || offset + WORD > holder->bytes.length || holder->taken[offset / WORD])
        return true;
    holder->taken[offset / WORD] = true;
    size_t index = 0;
    while (index < snapshot->objects.count && snapshot->objects.items[index] != object)
        index++;
    if (index == snapshot->objects.count) {
        LIST_PUSH(snapshot->arena, &snapshot->objects, object);
        if (!object_save(record, object, &snapshot->arrays, &snapshot->buffers))
            return false;
    }
    record_line(record, "handle\tholder=%s\tat=%zu\tobject=%zu\tguessed=%d", holder->file, offset,
                index + 1, use->extent != EXTENT_WORD);
    return true;
}

static bool search(struct snapshot *snapshot, struct holder *holder, const struct handle_use *use)
{
    for (size_t offset = 0; offset + WORD <= holder->bytes.length; offset += WORD)
        if (!save_handle(snapshot, holder, offset, use))
            return false;
    return true;
}

/* In anything larger than a table of handles, too many other numbers would pass for them. */
static bool search_buffer(struct snapshot *snapshot, uint64_t address, const struct handle_use *use)
{
    struct buffer buffer;
    size_t number = 0;
    if (!buffer_find(snapshot->record.tracker, address, &buffer))
        return true;
    LIST_EACH (each, &snapshot->holders)
        if (!(*each)->variable && (*each)->address == buffer.start)
            return search(snapshot, *each, use);
    if (buffer.bytes > LARGEST_HANDLE_TABLE)
        return record_refuse(&snapshot->record, "stored-handle",
                             arena_format(snapshot->arena, "%zu", buffer.bytes));
    struct span value = {.length = buffer.bytes};
    if (!buffer_add(&snapshot->record, &snapshot->buffers, buffer, &number) ||
        !read_device(snapshot, buffer.start, &value))
        return false;
    const char *file = arena_format(snapshot->arena, "buffer-%zu", number);
    return search(snapshot, hold(snapshot, NULL, file, value, buffer.start), use);
}

static bool save_use(struct snapshot *snapshot, const struct handle_use *use)
{
    for (size_t i = 0; i < snapshot->holders.count; i++) {
        struct holder *holder = snapshot->holders.items[i];
        if (!holder->variable || (use->extent != EXTENT_ANY && holder->variable != use->variable))
            continue;
        bool saved = use->extent == EXTENT_WORD ? save_handle(snapshot, holder, use->offset, use)
                     : use->extent == EXTENT_BUFFER
                         ? search_buffer(snapshot, word_at(holder, use->offset), use)
                         : search(snapshot, holder, use);
        if (!saved)
            return false;
    }
    return true;
}

static bool save_references(struct snapshot *snapshot)
{
    LIST_EACH (holder, &snapshot->holders)
        if (!save_pointers(snapshot, *holder))
            return false;
    /* The certain ones first, so that they are not recorded as guesses. */
    for (enum extent extent = EXTENT_WORD; extent <= EXTENT_ANY; extent++)
        LIST_EACH (use, &snapshot->uses.handles)
            if (use->extent == extent && !save_use(snapshot, use))
                return false;
    return true;
}

static void discard(struct snapshot *snapshot)
{
    if (snapshot->record.lines)
        record_close(&snapshot->record);
    arena_destroy(snapshot->arena);
}

struct snapshot *snapshot_begin(const struct tracker *tracker, const struct kernel *kernel,
                                const struct launch *launch)
{
    struct arena *arena = arena_create();
    struct snapshot *snapshot = ARENA_NEW(arena, struct snapshot, 1);
    *snapshot = (struct snapshot){.arena = arena,
                                  .kernel = kernel,
                                  .context = launch->context,
                                  .uses = uses_find(arena, &kernel->unit->module, kernel->code)};
    struct record *record = &snapshot->record;
    if (record_open(record, arena, tracker) && save_launch(snapshot, launch) &&
        RECORD_TRY(record, "finish earlier work", cuCtxSynchronize()) &&
        save_params(snapshot, launch) && save_globals(snapshot) && save_references(snapshot) &&
        buffers_save(record, snapshot->buffers, "before", snapshot->uses.loads_words))
        return snapshot;
    discard(snapshot);
    return NULL;
}

void snapshot_end(struct snapshot *snapshot, CUresult result)
{
    struct record *record = &snapshot->record;
    if (record_check(record, result, "launch the kernel") &&
        RECORD_TRY(record, "finish the kernel", cuCtxSynchronize()) &&
        buffers_save(record, snapshot->buffers, "after", false))
        record_line(record, "complete");
    discard(snapshot);
}
