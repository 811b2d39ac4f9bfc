#include "capture/track/wait.h"

#include "base/process.h"
#include "capture/track/calls.h"
#include "capture/track/threads.h"

#include <string.h>

/* docs/reference/capture.md gives these: for a kernel that polls and is handed the host's memory,
 * and for any other that may poll. */
enum { HOST_POLLER_SECONDS = 1, POLLER_SECONDS = 30, FOREVER_SECONDS = 1 << 30 };

struct waiter {
    const struct capture_driver *driver;
    CUcontext context;
    sem_t done;
    CUresult result;
};

static void *synchronize(void *data)
{
    struct waiter *waiter = data;
    thread_is_ours = true;
    waiter->driver->cuCtxSetCurrent(waiter->context);
    waiter->result = waiter->driver->cuCtxSynchronize();
    sem_post(&waiter->done);
    return NULL;
}

CUresult wait_for_device(struct tracker *tracker, CUcontext context)
{
    if (tracker->abandoned_waiter && !thread_await(&tracker->abandoned_waiter->done, 0))
        return CUDA_ERROR_NOT_READY;
    double start_s = process_clock_s();
    struct waiter *waiter = ARENA_NEW(tracker->arena, struct waiter, 1);
    *waiter = (struct waiter){.driver = &tracker->driver, .context = context};
    sem_init(&waiter->done, 0, 0);
    if (!thread_start(synchronize, waiter))
        return CUDA_ERROR_OUT_OF_MEMORY;
    bool has_ended =
        thread_await(&waiter->done, tracker->patience_s ? tracker->patience_s : FOREVER_SECONDS);
    tracker->abandoned_waiter = has_ended ? NULL : waiter;
    tracker->patience_s = 0;
    tracker->waited_s += process_clock_s() - start_s;
    return has_ended ? waiter->result : CUDA_ERROR_NOT_READY;
}

static bool function_polls(struct span body)
{
    static const char *const LOADS[] = {"ld.volatile", "ld.relaxed", "ld.acquire", "ld.mmio",
                                        "ld.global.cv"};
    for (size_t i = 0; i < COUNT_OF(LOADS); i++) {
        struct span rest = body;
        for (const char *at; (at = span_find(rest, LOADS[i]));) {
            rest = span_between(at, span_end(rest));
            if (!span_find(span_take_until(&rest, ' '), ".shared"))
                return true;
        }
    }
    return false;
}

enum polling wait_find_polling(struct arena *arena, const struct kernel *kernel)
{
    if (!kernel->code || kernel->unit->cubin)
        return POLLING_UNKNOWN;
    const struct module *module = &kernel->unit->module;
    struct reach reach = module_reach(arena, module, &kernel->code, 1);
    enum polling polling = POLLING_NONE;
    LIST_EACH (function, &module->functions) {
        if (!reach.functions[function - module->functions.items])
            continue;
        if (function_polls(function->body))
            return POLLING_LOADS;
        polling = span_find(function->body, "atom.") ? POLLING_UNKNOWN : polling;
    }
    return polling;
}

static bool is_handed_host_memory(const struct tracker *tracker, const struct kernel *kernel,
                                  const struct launch *launch)
{
    const char *packed = calls_packed_arguments(launch->extra);
    for (size_t i = 0; (launch->params || packed) && i < kernel->code->params.count; i++) {
        const struct variable *param = &kernel->code->params.items[i];
        const char *value = launch->params ? launch->params[i] : packed + param->offset;
        for (size_t at = 0; at + sizeof(CUdeviceptr) <= param->bytes; at += sizeof(CUdeviceptr)) {
            CUdeviceptr address = 0;
            memcpy(&address, value + at, sizeof address);
            if (address >> 32 && calls_is_host_memory(tracker, address))
                return true;
        }
    }
    return false;
}

void wait_note_launch(struct tracker *tracker, const struct kernel *kernel,
                      const struct launch *launch)
{
    enum polling polling = kernel ? kernel->polling : POLLING_UNKNOWN;
    if (polling == POLLING_LOADS && is_handed_host_memory(tracker, kernel, launch))
        tracker->patience_s = HOST_POLLER_SECONDS;
    else if (polling != POLLING_NONE && !tracker->patience_s)
        tracker->patience_s = POLLER_SECONDS;
}
