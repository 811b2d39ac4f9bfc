#include "capture/track/wait.h"

#include "base/process.h"
#include "capture/track/threads.h"

#include <errno.h>
#include <semaphore.h>
#include <time.h>

/* docs/capture.md gives these. The second is for code that was not read, or that polls by atomics.
 */
enum { POLLER_SECONDS = 1, USUAL_SECONDS = 30 };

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

static bool ends_within(struct waiter *waiter, int seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    while (sem_timedwait(&waiter->done, &deadline) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

CUresult wait_for_device(struct tracker *tracker, CUcontext context)
{
    if (tracker->abandoned_waiter && !ends_within(tracker->abandoned_waiter, 0))
        return CUDA_ERROR_NOT_READY;
    double start_s = process_clock_s();
    struct waiter *waiter = ARENA_NEW(tracker->arena, struct waiter, 1);
    *waiter = (struct waiter){.driver = &tracker->driver, .context = context};
    sem_init(&waiter->done, 0, 0);
    if (!thread_start(synchronize, waiter))
        return CUDA_ERROR_OUT_OF_MEMORY;
    bool has_ended = ends_within(waiter, tracker->may_be_polling ? POLLER_SECONDS : USUAL_SECONDS);
    tracker->abandoned_waiter = has_ended ? NULL : waiter;
    tracker->may_be_polling &= !has_ended;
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

bool wait_kernel_polls(struct arena *arena, const struct kernel *kernel)
{
    if (!kernel->code || kernel->unit->cubin)
        return false;
    const struct module *module = &kernel->unit->module;
    struct reach reach = module_reach(arena, module, &kernel->code, 1);
    LIST_EACH (function, &module->functions)
        if (reach.functions[function - module->functions.items] && function_polls(function->body))
            return true;
    return false;
}
