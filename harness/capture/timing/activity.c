#include "capture/timing/activity.h"

#include "base/file.h"
#include "base/gpu_lock.h"
#include "base/library.h"
#include "base/process.h"
#include "capture/recording/size_signal.h"
#include "capture/timing/part.h"
#include "capture/timing/timeline.h"
#include "capture/track/calls.h"
#include "capture/track/threads.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ACTIVITY_CALLS(X)                                                                          \
    X(cuptiGetResultString)                                                                        \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)

/* clang-format off */
#define ENDINGS(X)                                                                                 \
    X(cuCtxDestroy_v2) X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxRelease_v2)                \
    X(cuDevicePrimaryCtxReset) X(cuDevicePrimaryCtxReset_v2)
#define WAITS(X)                                                                                   \
    X(cuCtxSynchronize) X(cuStreamSynchronize) X(cuStreamSynchronize_ptsz) X(cuEventSynchronize)   \
    X(cuMemcpyDtoH_v2) X(cuMemcpyDtoH_v2_ptds) X(cuCtxSynchronize_v2)
/* These wait too, as a rule, and track/writes.c needs to see them. */
#define COPIES(X)                                                                                  \
    X(cuMemcpy) X(cuMemcpy_ptds) X(cuMemcpy2D_v2) X(cuMemcpy2DUnaligned_v2) X(cuMemcpy3D_v2)
#define LISTED(name) CUPTI_DRIVER_TRACE_CBID_##name,
#define IS(name) id == CUPTI_DRIVER_TRACE_CBID_##name ||

const CUpti_CallbackId ACTIVITY_WATCHED[] = {ENDINGS(LISTED) WAITS(LISTED) COPIES(LISTED)
    CALL(cuProfilerStart), CALL(cuProfilerStop), CALL(INVALID)};
/* clang-format on */

/* The serial kind would keep the program's kernels from running side by side. */
static const CUpti_ActivityKind KIND = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;

/* CUPTI holds a buffer back until all its launches have ended, so buffers are small unless launches
 * come fast. The smallest holds about eight. */
enum { TICK_MS = 50, LEAST_BUFFER_BYTES = 1 << 11, MOST_DOUBLINGS = 6, MOST_GPUS = 64 };

/* Flushing after the program's waits may take this long, and this share of its time. */
static const double FLUSH_ALLOWANCE_S = 0.05, FLUSH_SHARE = 0.01;

static struct {
    struct {
        ACTIVITY_CALLS(LIBRARY_MEMBER)
    } cupti;
    const struct settings *settings;
    pid_t owner; /* a fork must leave CUPTI and the file alone */
    double start_s;
    pthread_mutex_t lock; /* one flush at a time, and none after the last */
    atomic_bool has_ended;
    atomic_uint_least64_t flushed_calls, buffers;
    _Atomic double flushing_s;
    atomic_uint_least64_t paused_ns, counted_pause_ns, untimed;
    atomic_uint doublings;

    int gpu_locks;
    const char *gpus[MOST_GPUS];
    atomic_size_t gpu_count;
    atomic_uint others; /* processes that launch on them, as of late */
    int idle_ticks, steady_ticks;
} activity = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void CUPTIAPI allocate_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    unsigned doublings = activity.doublings++;
    *bytes = (size_t)LEAST_BUFFER_BYTES
             << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);
    *buffer = malloc(*bytes);
    *bytes = *buffer ? *bytes : 0;
    *most_records = 0;
}

static void CUPTIAPI read_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t valid_bytes)
{
    (void)bytes;
    if (activity.has_ended)
        return;
    activity.buffers += valid_bytes > 0;
    size_t dropped = 0;
    activity.cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    CUpti_Activity *record = NULL;
    CUptiResult result;
    /* Later versions of the record only add fields. */
    while ((result = activity.cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record)) ==
           CUPTI_SUCCESS)
        if (record->kind == KIND)
            timeline_add((const CUpti_ActivityKernel9 *)record, activity.others);
    /* An incomplete record hides the rest of its buffer. */
    activity.untimed += dropped + (valid_bytes && result != CUPTI_ERROR_MAX_LIMIT_REACHED);
    free(buffer);
}

static double counted_seconds(void)
{
    return part_seconds() - (double)activity.counted_pause_ns * 1e-9;
}

/* The caller holds the lock. */
static void save(bool is_whole)
{
    double counted_s = counted_seconds();
    bool was_blocked = size_signal_hold();
    timeline_save((struct fact_timing){.ended = is_whole,
                                       .untimed = activity.untimed,
                                       .paused_ns = activity.counted_pause_ns,
                                       .part_ns = counted_s > 0 ? (uint64_t)(counted_s * 1e9) : 0});
    size_signal_release(was_blocked);
}

static void flush(bool is_last)
{
    if (activity.owner != getpid())
        return;
    pthread_mutex_lock(&activity.lock);
    if (!activity.has_ended) {
        CUptiResult result =
            activity.cupti.cuptiActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
        save(is_last && result == CUPTI_SUCCESS);
    }
    if (is_last)
        activity.has_ended = true;
    pthread_mutex_unlock(&activity.lock);
}

void activity_flush(void)
{
    flush(false);
}

static void *flush_last(void *done)
{
    thread_is_ours = true;
    flush(true);
    sem_post(done);
    return NULL;
}

/* A signal's handler may call exit while its thread holds a lock of ours, CUPTI's or the driver's.
 * So another thread flushes, and is not waited for long. */
static void finish(void)
{
    enum { MOST_SECONDS = 5 };
    static sem_t done;
    sem_init(&done, 0, 0);
    if (activity.owner == getpid() && !thread_is_ours && thread_start(flush_last, &done))
        (void)thread_await(&done, MOST_SECONDS);
    activity.has_ended = true;
}

/* Records come late, so a count of others stands for a while after they have gone, and for as
 * long as records are held back. */
static void look_for_others(bool is_launching, bool is_held_back)
{
    enum { LINGERING_TICKS = 4 };
    unsigned others = 0;
    activity.idle_ticks = is_launching ? 0 : activity.idle_ticks + 1;
    for (size_t i = 0; i < activity.gpu_count; i++) {
        const char *uuid = activity.gpus[i];
        if (is_launching)
            (void)gpu_lock_take(activity.gpu_locks, uuid, GPU_USE_LAUNCHING);
        else if (activity.idle_ticks == LINGERING_TICKS)
            gpu_lock_release(activity.gpu_locks, uuid, GPU_USE_LAUNCHING);
        unsigned here = gpu_lock_count_others(activity.gpu_locks, uuid, GPU_USE_LAUNCHING);
        others = here > others ? here : others;
    }
    if (others >= activity.others ||
        (!is_held_back && ++activity.steady_ticks >= LINGERING_TICKS)) {
        activity.others = others;
        activity.steady_ticks = 0;
    }
}

/* The file tells texcost to interrupt the program. */
static void end_part(void)
{
    struct error ignored;
    struct arena *arena = arena_create();
    part_close();
    activity_flush();
    (void)file_write(arena_format(arena, "%s/" SETTINGS_TIME_UP, activity.settings->folder),
                     span_of(""), &ignored);
    arena_destroy(arena);
}

static void *tick(void *unused)
{
    thread_is_ours = true;
    double duration_s = (double)activity.settings->duration_us * 1e-6;
    for (uint64_t calls_before = 0, buffers_before = 0; !activity.has_ended;) {
        (void)poll(NULL, 0, TICK_MS);
        uint64_t calls = timeline_count_calls(), buffers = activity.buffers;
        bool awaits = timeline_awaits_records();
        look_for_others(awaits || calls != calls_before, awaits && buffers == buffers_before);
        calls_before = calls;
        buffers_before = buffers;
        activity.doublings = activity.doublings > MOST_DOUBLINGS ? MOST_DOUBLINGS - 1 : 0;
        activity_flush();
        if (duration_s > 0 && counted_seconds() >= duration_s) {
            end_part();
            duration_s = 0;
        }
    }
    return unused;
}

bool activity_start(const struct settings *settings, struct error *err)
{
    static const char *const NAMES[] = {ACTIVITY_CALLS(LIBRARY_NAME)};
    activity.settings = settings;
    activity.start_s = process_clock_s();
    activity.gpu_locks = gpu_lock_open();
    if (!timeline_open(settings->folder))
        return error_set(err, ERROR_SYSTEM, "cannot write in %s: %s", settings->folder,
                         strerror(errno));
    if (!library_load(settings->cupti, NAMES, COUNT_OF(NAMES), &activity.cupti, err))
        return false;
    save(false);
    CUptiResult result =
        activity.cupti.cuptiActivityRegisterCallbacks(allocate_buffer, read_buffer);
    if (result == CUPTI_SUCCESS)
        result = activity.cupti.cuptiActivityEnable(KIND);
    if (result != CUPTI_SUCCESS) {
        const char *reason = "?";
        activity.cupti.cuptiGetResultString(result, &reason);
        return error_set(err, ERROR_SYSTEM, "CUPTI gives no timestamps (%s)", reason);
    }
    activity.owner = getpid();
    /* Handlers run in reverse order, so this comes before those of CUPTI, which is loaded. */
    (void)atexit(finish);
    (void)thread_start(tick, NULL);
    return true;
}

static void flush_after_wait(void)
{
    double start_s = process_clock_s();
    uint64_t calls = timeline_count_calls();
    if (activity.flushing_s > FLUSH_ALLOWANCE_S + FLUSH_SHARE * (start_s - activity.start_s) ||
        calls == activity.flushed_calls)
        return;
    activity.flushed_calls = calls;
    activity_flush();
    activity.flushing_s = activity.flushing_s + process_clock_s() - start_s;
}

bool activity_note_call(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    bool enters = call->callbackSite == CUPTI_API_ENTER;
    bool ends_context = ENDINGS(IS) false, waits = WAITS(IS) false;
    bool switches = id == CALL(cuProfilerStart) || id == CALL(cuProfilerStop);
    if (enters && (ends_context || calls_is_unload(id)))
        timeline_note_unload(call->correlationId);
    if (enters && switches)
        part_switch_profiler(id == CALL(cuProfilerStart));
    if (enters && ends_context)
        activity_flush();
    if (!enters && (waits || COPIES(IS) false))
        flush_after_wait();
    return ends_context || waits || switches;
}

void activity_note_gpu(const char *uuid)
{
    for (size_t i = 0; i < activity.gpu_count; i++)
        if (activity.gpus[i] == uuid)
            return;
    (void)gpu_lock_take(activity.gpu_locks, uuid, GPU_USE_PROGRAM);
    if (activity.gpu_count < MOST_GPUS) {
        activity.gpus[activity.gpu_count] = uuid;
        activity.gpu_count++;
    }
    (void)gpu_lock_take(activity.gpu_locks, uuid, GPU_USE_LAUNCHING);
}

void activity_add_pause(double seconds)
{
    uint64_t ns = seconds > 0 ? (uint64_t)(seconds * 1e9) : 0;
    activity.paused_ns += ns;
    activity.counted_pause_ns += part_is_open() ? ns : 0;
}

double activity_paused_s(void)
{
    return (double)activity.paused_ns * 1e-9;
}
