#include "capture/timing/timeline.h"

#include "base/demangle.h"
#include "base/library.h"
#include "capture/recording/size_signal.h"
#include "capture/timing/true_names.h"
#include "capture/track/calls.h"
#include "capture/track/launch_class.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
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

/* Launches of one class that took about as long as each other. It has a line in the file, whose
 * end is written again as the counts grow. */
struct band {
    int step;
    bool is_early; /* they were made before the process had a texture */
    bool is_saved;
    uint64_t launches, total_ns;
    size_t example; /* how many launches of the class came before its second, or its only one */
    off_t counts_position;
};

typedef LIST(struct band *) band_list;

struct timed_class {
    struct launch_class class;
    const char *id;
    size_t launches;
    band_list bands;
};

struct timeline {
    struct {
        TIMELINE_CALLS(LIBRARY_MEMBER)
    } cupti;
    pthread_mutex_t lock; /* CUPTI delivers on a thread of its own */
    pid_t owner;          /* a fork must leave CUPTI and the file alone */
    struct arena *arena;
    int file;
    off_t end;
    void *classes;            /* of tsearch */
    struct true_names *names; /* NULL unless it was started */
    size_t untimed, misnamed;
    bool has_ended, has_lost_lines;
    atomic_uint_least64_t first_texture; /* the call's correlation */
};

static struct timeline the_timeline = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                       .first_texture = UINT64_MAX};

static void write_at(struct timeline *timeline, off_t position, const char *text)
{
    ssize_t length = (ssize_t)strlen(text);
    timeline->has_lost_lines |= pwrite(timeline->file, text, (size_t)length, position) != length;
    timeline->end = position + length > timeline->end ? position + length : timeline->end;
}

static void save_heading(struct timeline *timeline)
{
    char line[128];
    (void)snprintf(
        line, sizeof line, "timing\tended=%d\tdamaged=%d\tuntimed=%020zu\tmisnamed=%020zu\n",
        timeline->has_ended, timeline->has_lost_lines, timeline->untimed, timeline->misnamed);
    write_at(timeline, 0, line);
}

static void save_counts(struct timeline *timeline, const struct band *band)
{
    char text[96];
    (void)snprintf(text, sizeof text,
                   "\texample=%020zu\tlaunches=%020" PRIu64 "\tns=%020" PRIu64 "\n", band->example,
                   band->launches, band->total_ns);
    write_at(timeline, band->counts_position, text);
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
    write_at(timeline, timeline->end,
             arena_format(arena, "class\tid=%s\tsymbol=%s\tname=%s\n", timed->id, class.symbol,
                          demangle_name(arena, span_of(class.symbol))));
    return timed;
}

static struct band *band_of(struct timeline *timeline, struct timed_class *timed, int step,
                            bool is_early)
{
    LIST_EACH (each, &timed->bands)
        if ((*each)->step == step && (*each)->is_early == is_early)
            return *each;
    write_at(timeline, timeline->end,
             arena_format(timeline->arena, "band\tid=%s\tearly=%d\tfirst=%zu", timed->id, is_early,
                          timed->launches));
    struct band *band = ARENA_NEW(timeline->arena, struct band, 1);
    *band = (struct band){
        .step = step, .is_early = is_early, .is_saved = true, .counts_position = timeline->end};
    save_counts(timeline, band);
    LIST_PUSH(timeline->arena, &timed->bands, band);
    return band;
}

static void add_launch(struct timeline *timeline, struct arena *scratch, band_list *unsaved,
                       const CUpti_ActivityKernel9 *kernel)
{
    if (!kernel->name || !kernel->start || kernel->end <= kernel->start) {
        timeline->untimed++;
        return;
    }
    uint64_t elapsed_ns = kernel->end - kernel->start;
    /* A launch that no call of the host made has no correlation. */
    uint64_t made = kernel->correlationId ? kernel->correlationId : UINT32_MAX;
    bool is_early = made < atomic_load(&timeline->first_texture);
    /* Correlations start again from 1, in the end. */
    if (!is_early && kernel->correlationId > UINT32_MAX / 2)
        atomic_store(&timeline->first_texture, 0);
    const char *symbol = true_names_find(timeline->names, kernel->correlationId, kernel->name);
    /* A graph's kernels are not identified until there is a texture. */
    if (!symbol && !is_early) {
        timeline->misnamed++;
        return;
    }
    struct timed_class *timed = class_of(timeline, symbol ? symbol : kernel->name, kernel);
    struct band *band =
        band_of(timeline, timed, (int)(log2((double)elapsed_ns) * BANDS_PER_OCTAVE), is_early);
    /* This counts as turns.c does, so that a second run can record the example. A band's first
     * launch may lie in it only because it was recorded, or came first. */
    band->example = band->launches < 2 ? timed->launches : band->example;
    timed->launches += !is_early;
    band->launches++;
    band->total_ns += elapsed_ns;
    if (band->is_saved)
        LIST_PUSH(scratch, unsaved, band);
    band->is_saved = false;
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t valid_bytes)
{
    (void)bytes;
    struct timeline *timeline = &the_timeline;
    size_t dropped = 0;
    timeline->cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    struct size_signal held = size_signal_hold();
    struct arena *scratch = arena_create();
    pthread_mutex_lock(&timeline->lock);
    CUpti_Activity *record = NULL;
    band_list unsaved = {0};
    CUptiResult result;
    /* Later versions of the record only add fields. */
    while ((result = timeline->cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &record)) ==
           CUPTI_SUCCESS)
        if (record->kind == KIND)
            add_launch(timeline, scratch, &unsaved, (const CUpti_ActivityKernel9 *)record);
    LIST_EACH (band, &unsaved) {
        save_counts(timeline, *band);
        (*band)->is_saved = true;
    }
    /* An incomplete record hides the rest of its buffer. */
    timeline->untimed += dropped + (valid_bytes && result != CUPTI_ERROR_MAX_LIMIT_REACHED);
    save_heading(timeline);
    pthread_mutex_unlock(&timeline->lock);
    arena_destroy(scratch);
    size_signal_release(&held);
    free(buffer);
}

static void mark(struct timeline *timeline, bool has_ended)
{
    struct size_signal held = size_signal_hold();
    pthread_mutex_lock(&timeline->lock);
    timeline->has_ended = has_ended;
    save_heading(timeline);
    pthread_mutex_unlock(&timeline->lock);
    size_signal_release(&held);
}

static void finish(void)
{
    struct timeline *timeline = &the_timeline;
    if (timeline->owner == getpid())
        mark(timeline, timeline->cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) ==
                           CUPTI_SUCCESS);
}

bool timeline_start(const char *cupti, const char *folder, struct error *err)
{
    static const char *const NAMES[] = {TIMELINE_CALLS(LIBRARY_NAME)};
    struct timeline *timeline = &the_timeline;
    timeline->arena = arena_create();
    if (!library_load(cupti, NAMES, COUNT_OF(NAMES), &timeline->cupti, err))
        return false;
    timeline->file =
        mkostemp(arena_format(timeline->arena, "%s/process-times-XXXXXX", folder), O_CLOEXEC);
    if (timeline->file < 0)
        return error_set(err, ERROR_SYSTEM, "cannot write in %s: %s", folder, strerror(errno));
    timeline->names = true_names_create();
    mark(timeline, false);
    CUptiResult result = timeline->cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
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
    if (ends_context && timeline->owner == getpid() && !timeline->has_ended)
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
