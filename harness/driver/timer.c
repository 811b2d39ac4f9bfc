#include "driver/timer.h"

#include "driver/driver.h"

#include <cupti_activity.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#define TIMER_CALLS(X)                                                                             \
    X(cuptiGetResultString)                                                                        \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityDisable)                                                                        \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)

static const CUpti_ActivityKind KINDS[] = {[TIMER_SERIAL] = CUPTI_ACTIVITY_KIND_KERNEL,
                                           [TIMER_CONCURRENT] =
                                               CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
enum { BUFFER_BYTES = 1 << 18 };

struct stamp {
    uint64_t start_ns, end_ns;
};

struct timer {
    struct {
        TIMER_CALLS(LIBRARY_MEMBER)
    } cupti;
    pthread_mutex_t lock; /* CUPTI delivers on a thread of its own */
    struct arena *arena;
    LIST(struct stamp) stamps;
    enum timer_mode mode;
    double offset_ns;
};

/* CUPTI's callbacks take no context, and outlive everything else: a process has one timer. */
static struct timer the_timer = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t valid_bytes)
{
    (void)context, (void)stream, (void)bytes;
    struct timer *timer = &the_timer;
    pthread_mutex_lock(&timer->lock);
    CUpti_Activity *record = NULL;
    while (timer->cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == CUPTI_SUCCESS) {
        /* Later versions of the record only add fields. */
        const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *)record;
        if (record->kind == KINDS[TIMER_SERIAL] || record->kind == KINDS[TIMER_CONCURRENT])
            LIST_PUSH(timer->arena, &timer->stamps, (struct stamp){kernel->start, kernel->end});
    }
    pthread_mutex_unlock(&timer->lock);
    free(buffer);
}

static bool check(const struct timer *timer, CUptiResult result, struct error *err)
{
    if (result == CUPTI_SUCCESS)
        return true;
    const char *name = "an unknown error";
    timer->cupti.cuptiGetResultString(result, &name);
    return error_set(
        err, ERROR_NO_GPU,
        "cannot read the GPU's timestamps (%s). CUPTI must support this GPU and driver", name);
}

bool timer_start(struct gpu *gpu, struct error *err)
{
    static const char *const NAMES[] = {TIMER_CALLS(LIBRARY_NAME)};
    struct timer *timer = gpu->timer = &the_timer;
    if (!gpu->cupti)
        return error_set(err, ERROR_SYSTEM,
                         "the CUDA Toolkit has no CUPTI (libcupti.so), which texcost needs for the "
                         "GPU's timestamps: install its cupti package");
    timer->arena = arena_create();
    if (!library_load(gpu->cupti, NAMES, COUNT_OF(NAMES), &timer->cupti, err))
        return false;
    CUptiResult result = timer->cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
    if (result == CUPTI_SUCCESS)
        result = timer->cupti.cuptiActivityEnable(KINDS[TIMER_SERIAL]);
    if (result != CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return check(timer, result, err);
    gpu->timer = NULL;
    return true;
}

bool timer_runs(const struct gpu *gpu)
{
    return gpu->timer;
}

size_t timer_next_launch(const struct gpu *gpu)
{
    return gpu->launches;
}

static int compare_stamps(const void *a, const void *b)
{
    uint64_t first = ((const struct stamp *)a)->start_ns,
             second = ((const struct stamp *)b)->start_ns;
    return (first > second) - (first < second);
}

/* NULL unless there is a record of every launch. A record with no start cannot be put in its place,
 * so none of the others can. */
static double *durations_of(struct arena *arena, struct gpu *gpu)
{
    struct timer *timer = gpu->timer;
    pthread_mutex_lock(&timer->lock);
    bool whole = timer->stamps.count == gpu->launches;
    double offset_ns = timer->mode == TIMER_SERIAL ? timer->offset_ns : 0;
    double *durations_us = ARENA_NEW(arena, double, timer->stamps.count);
    LIST_SORT(&timer->stamps, compare_stamps);
    LIST_EACH (stamp, &timer->stamps) {
        bool is_valid = timer->stamps.items[0].start_ns && stamp->end_ns > stamp->start_ns;
        double net_us = ((double)(stamp->end_ns - stamp->start_ns) - offset_ns) / 1e3;
        durations_us[stamp - timer->stamps.items] =
            is_valid ? fmax(net_us, TIMER_RESOLUTION_US) : NAN;
    }
    pthread_mutex_unlock(&timer->lock);
    return whole ? durations_us : NULL;
}

static void forget_launches(struct gpu *gpu)
{
    struct timer *timer = gpu->timer;
    pthread_mutex_lock(&timer->lock);
    arena_destroy(timer->arena);
    timer->arena = arena_create();
    timer->stamps.items = NULL;
    timer->stamps.count = gpu->launches = 0;
    pthread_mutex_unlock(&timer->lock);
}

static bool flush(struct gpu *gpu, struct error *err)
{
    return DRIVER_TRY(gpu, "run the kernel", err, cuCtxSynchronize()) &&
           check(gpu->timer,
                 gpu->timer->cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), err);
}

bool timer_peek(struct arena *arena, struct gpu *gpu, double **durations_us, struct error *err)
{
    return flush(gpu, err) &&
           ((*durations_us = durations_of(arena, gpu)) ||
            error_set(
                err, ERROR_SYSTEM,
                "the GPU's timestamps do not match the launches, so there is no time to report"));
}

bool timer_read(struct arena *arena, struct gpu *gpu, double **durations_us, struct error *err)
{
    bool ok = timer_peek(arena, gpu, durations_us, err);
    forget_launches(gpu);
    return ok;
}

bool timer_discard(struct gpu *gpu, struct error *err)
{
    bool ok = flush(gpu, err);
    forget_launches(gpu);
    return ok;
}

bool timer_switch(struct gpu *gpu, enum timer_mode mode, struct error *err)
{
    struct timer *timer = gpu->timer;
    if (!timer_discard(gpu, err) ||
        (timer->mode != TIMER_OFF &&
         !check(timer, timer->cupti.cuptiActivityDisable(KINDS[timer->mode]), err)))
        return false;
    timer->mode = mode;
    return mode == TIMER_OFF || check(timer, timer->cupti.cuptiActivityEnable(KINDS[mode]), err);
}

void timer_set_offset(struct gpu *gpu, double offset_us)
{
    gpu->timer->offset_ns = round(offset_us * 1e3);
}
