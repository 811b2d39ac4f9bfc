#include "capture/timing/timeline.h"

#include "base/demangle.h"
#include "base/library.h"
#include "capture/recording/size_signal.h"
#include "capture/timing/true_names.h"
#include "capture/track/calls.h"
#include "capture/track/launch_class.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIMELINE_CALLS(X)                                                                          \
    X(cuptiGetResultString)                                                                        \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)

const CUpti_CallbackId TIMELINE_WATCHED[] = {CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2,
                                             CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRelease,
                                             CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRelease_v2,
                                             CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset,
                                             CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2,
                                             CUPTI_DRIVER_TRACE_CBID_INVALID};

/* As in driver/timer.c, so that the program's times and a replay's compare. */
static const CUpti_ActivityKind KIND = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;

/* A process that is killed loses what its last buffer holds: about 300 launches. */
enum { BUFFER_BYTES = 1 << 16, BANDS_PER_OCTAVE = 8 };

struct band {
    struct fact_band fact;
    bool has_changed; /* since it was written */
};

struct timed_class {
    struct launch_class class;
    const char *id;
    size_t launches;
    LIST(struct band *) bands;
};

struct timeline {
    struct {
        TIMELINE_CALLS(LIBRARY_MEMBER)
    } cupti;
    pthread_mutex_t lock; /* CUPTI delivers on a thread of its own */
    pid_t owner;          /* a fork must leave CUPTI and the file alone */
    struct arena *arena;
    struct fact_file file;
    struct fact_timing timing;
    void *classes; /* of tsearch */
    SHRINKING_LIST(struct band *) unsaved;
    struct true_names *names;            /* NULL unless it was started */
    atomic_uint_least64_t first_texture; /* the call's correlation */
};

static struct timeline the_timeline = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                       .first_texture = UINT64_MAX};

static void save_timing(struct timeline *timeline)
{
    timeline->timing.damaged = timeline->file.is_cut_short;
    fact_write_timing(&timeline->file, &timeline->timing);
}

static struct timed_class *class_of(struct timeline *timeline, const char *symbol,
                                    const CUpti_ActivityKernel9 *kernel)
{
    struct arena *arena = timeline->arena;
    unsigned grid[] = {(unsigned)kernel->gridX, (unsigned)kernel->gridY, (unsigned)kernel->gridZ};
    unsigned block[] = {(unsigned)kernel->blockX, (unsigned)kernel->blockY,
                        (unsigned)kernel->blockZ};
    struct launch_class class = launch_class_of(symbol, grid, block);
    struct timed_class *const *found =
        (struct timed_class *const *)tfind(&class, &timeline->classes, launch_class_compare);
    if (found)
        return *found;
    struct timed_class *timed = ARENA_NEW(arena, struct timed_class, 1);
    class.symbol = span_copy(arena, span_of(symbol));
    *timed = (struct timed_class){.class = class, .id = launch_class_id(arena, &class)};
    (void)tsearch(timed, &timeline->classes, launch_class_compare);
    FACT_ADD(&timeline->file, class, .id = timed->id, .symbol = class.symbol,
             .name = demangle_name(arena, span_of(class.symbol)));
    return timed;
}

static struct band *band_of(struct timeline *timeline, struct timed_class *timed, unsigned step,
                            bool is_early)
{
    LIST_EACH (each, &timed->bands)
        if ((*each)->fact.step == step && (*each)->fact.early == is_early)
            return *each;
    struct band *band = ARENA_NEW(timeline->arena, struct band, 1);
    band->fact = (struct fact_band){
        .id = timed->id, .step = step, .early = is_early, .first = timed->launches};
    LIST_PUSH(timeline->arena, &timed->bands, band);
    return band;
}

static void add_launch(struct timeline *timeline, const CUpti_ActivityKernel9 *kernel)
{
    if (!kernel->name || !kernel->start || kernel->end <= kernel->start) {
        timeline->timing.untimed++;
        return;
    }
    uint64_t elapsed_ns = kernel->end - kernel->start;
    /* A launch that no call of the host made has no correlation. */
    uint64_t made = kernel->correlationId ? kernel->correlationId : UINT32_MAX;
    bool is_early = made < atomic_load(&timeline->first_texture);
    /* Correlations have 32 bits, and wrap around. */
    if (!is_early && kernel->correlationId > UINT32_MAX / 2)
        atomic_store(&timeline->first_texture, 0);
    const char *symbol = true_names_find(timeline->names, kernel->correlationId, kernel->name);
    /* A graph's kernels are not identified until there is a texture. */
    if (!symbol && !is_early) {
        timeline->timing.misnamed++;
        return;
    }
    struct timed_class *timed = class_of(timeline, symbol ? symbol : kernel->name, kernel);
    struct band *band =
        band_of(timeline, timed, (unsigned)(log2((double)elapsed_ns) * BANDS_PER_OCTAVE), is_early);
    /* This counts as turns.c does, so that a second run can record the example. A band's first
     * launch may lie in it only because it was recorded, or came first. */
    band->fact.example = band->fact.launches < 2 ? timed->launches : band->fact.example;
    timed->launches += !is_early;
    band->fact.launches++;
    band->fact.ns += elapsed_ns;
    if (!band->has_changed)
        SHRINKING_LIST_PUSH(timeline->arena, &timeline->unsaved, band);
    band->has_changed = true;
}

static void CUPTIAPI allocate_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI read_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t valid_bytes)
{
    (void)bytes;
    struct timeline *timeline = &the_timeline;
    size_t dropped = 0;
    timeline->cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    bool was_blocked = size_signal_hold();
    pthread_mutex_lock(&timeline->lock);
    CUpti_Activity *record = NULL;
    CUptiResult result;
    /* Later versions of the record only add fields. */
    while ((result = timeline->cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record)) ==
           CUPTI_SUCCESS)
        if (record->kind == KIND)
            add_launch(timeline, (const CUpti_ActivityKernel9 *)record);
    LIST_EACH (band, &timeline->unsaved) {
        fact_write_band(&timeline->file, &(*band)->fact);
        (*band)->has_changed = false;
    }
    timeline->unsaved.count = 0;
    /* An incomplete record hides the rest of its buffer. */
    timeline->timing.untimed += dropped + (valid_bytes && result != CUPTI_ERROR_MAX_LIMIT_REACHED);
    save_timing(timeline);
    pthread_mutex_unlock(&timeline->lock);
    size_signal_release(was_blocked);
    free(buffer);
}

static void save_state(struct timeline *timeline, bool has_ended)
{
    bool was_blocked = size_signal_hold();
    pthread_mutex_lock(&timeline->lock);
    timeline->timing.ended = has_ended;
    save_timing(timeline);
    pthread_mutex_unlock(&timeline->lock);
    size_signal_release(was_blocked);
}

static void finish(void)
{
    struct timeline *timeline = &the_timeline;
    if (timeline->owner == getpid())
        save_state(timeline, timeline->cupti.cuptiActivityFlushAll(
                                 CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS);
}

bool timeline_start(const char *cupti, const char *folder, struct error *err)
{
    static const char *const NAMES[] = {TIMELINE_CALLS(LIBRARY_NAME)};
    struct timeline *timeline = &the_timeline;
    timeline->arena = arena_create();
    if (!library_load(cupti, NAMES, COUNT_OF(NAMES), &timeline->cupti, err))
        return false;
    timeline->file.descriptor =
        mkostemp(arena_format(timeline->arena, "%s/process-times-XXXXXX", folder), O_CLOEXEC);
    if (timeline->file.descriptor < 0)
        return error_set(err, ERROR_SYSTEM, "cannot write in %s: %s", folder, strerror(errno));
    timeline->names = true_names_create();
    save_state(timeline, false);
    CUptiResult result =
        timeline->cupti.cuptiActivityRegisterCallbacks(allocate_buffer, read_buffer);
    if (result == CUPTI_SUCCESS)
        result = timeline->cupti.cuptiActivityEnable(KIND);
    if (result != CUPTI_SUCCESS) {
        const char *reason = "?";
        timeline->cupti.cuptiGetResultString(result, &reason);
        return error_set(err, ERROR_SYSTEM, "CUPTI gives no timestamps (%s)", reason);
    }
    timeline->owner = getpid();
    /* Handlers run in reverse order, so this comes before those of CUPTI, which is loaded. */
    (void)atexit(finish);
    return true;
}

void timeline_before_call(CUpti_CallbackId id, uint32_t correlation)
{
    struct timeline *timeline = &the_timeline;
    bool ends_context = false;
    for (const CUpti_CallbackId *watched = TIMELINE_WATCHED; *watched; watched++)
        ends_context |= id == *watched;
    if (timeline->names && (ends_context || calls_is_unload(id)))
        true_names_note_unload(timeline->names, correlation);
    if (ends_context && timeline->owner == getpid() && !timeline->timing.ended)
        timeline->cupti.cuptiActivityFlushAll(0);
}

void timeline_note_launch(uint32_t correlation, const char *symbol)
{
    if (the_timeline.names && symbol)
        true_names_note_launch(the_timeline.names, correlation, symbol);
}

void timeline_note_texture(uint32_t correlation)
{
    uint_least64_t none = UINT64_MAX;
    atomic_compare_exchange_strong(&the_timeline.first_texture, &none, correlation);
}
