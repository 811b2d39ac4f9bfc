/* The library that `texcost capture`, `profile` and `try` inject into a program, through
 * CUDA_INJECTION64_PATH: its entry, and what it does on each of the program's calls to the driver.
 * It records facts, which Lua judges. It never prints, and whatever fails, the program goes on. */
#include "base/process.h"
#include "capture/graph/executables.h"
#include "capture/recording/size_signal.h"
#include "capture/snapshot/snapshot.h"
#include "capture/swap/swap.h"
#include "capture/timing/activity.h"
#include "capture/timing/counting.h"
#include "capture/timing/part.h"
#include "capture/timing/schedule.h"
#include "capture/track/calls.h"
#include "capture/track/gpus.h"
#include "capture/track/images.h"
#include "capture/track/kernels.h"
#include "capture/track/other_tools.h"
#include "capture/track/threads.h"
#include "capture/track/wait.h"
#include "capture/track/writes.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define CUPTI_CALLS(X) X(cuptiSubscribe) X(cuptiEnableCallback) X(cuptiGetResultString)

/* The lock is held from the start of a captured launch to its end, so that no other thread's
 * launch comes between the two copies of memory, and no stream capture begins. */
struct watch {
    pthread_mutex_t lock;
    struct tracker tracker;
    struct executables executables;
    struct seen seen;
    struct swapper *swapper; /* NULL except under `try` */
    uint32_t swapped_call;   /* the correlation of the launch for which that keeps the lock */

    /* What the call that keeps the lock has yet to finish. */
    struct snapshot *snapshot;
    struct turn *turn;
    struct stages *stages;
};

/* This thread is inside a call for which it keeps the lock. */
static _Thread_local bool keeps_lock;

/* Counts a profile's launch, and gives how many of its class came before. */
static uint64_t count_launch(struct tracker *tracker, const struct seen_launch *known,
                             const struct launch *launch, uint32_t correlation, bool is_counted)
{
    counting_note_textures(tracker, known, launch, is_counted);
    return timeline_note_call(correlation, known->class, is_counted);
}

static struct turn *take_profiles_turn(struct watch *watch, struct kernel *kernel,
                                       const struct launch *launch, const CUpti_CallbackData *call)
{
    struct tracker *tracker = &watch->tracker;
    struct seen_launch known =
        counting_classify(tracker, kernel, call->symbolName ? call->symbolName : "?", launch);
    seen_add(&watch->seen, known);
    bool is_counted = part_has_thread();
    uint64_t index = count_launch(tracker, &known, launch, call->correlationId, is_counted);
    return is_counted && schedule_may_be_due(known.class, index)
               ? schedule_take(tracker, known.class, index, launch->context)
               : NULL;
}

/* NULL unless this is a launch to record. */
static struct snapshot *before_launch(struct watch *watch, CUpti_CallbackId id,
                                      const CUpti_CallbackData *call)
{
    struct tracker *tracker = &watch->tracker;
    struct launch launch = calls_read_launch(id, call);
    struct kernel *kernel = kernel_identify(tracker, launch.function);
    if (!launch.function)
        return NULL;
    bool into_graph = calls_is_capturing(tracker, launch.stream);
    if (kernel) {
        ++*(into_graph ? &kernel->fact.graph_launches : &kernel->fact.launches);
        kernel_save(tracker, kernel);
    }
    if (into_graph)
        return NULL;
    watch->turn = tracker->settings.is_profile    ? take_profiles_turn(watch, kernel, &launch, call)
                  : kernel && kernel->fact.wanted ? turns_count(tracker)
                                                  : NULL;
    struct snapshot *snapshot = NULL;
    struct obstacle obstacle =
        watch->turn ? turns_stream_obstacle(tracker, &launch) : (struct obstacle){0};
    if (obstacle.cause) {
        turns_pass(tracker, kernel, watch->turn, obstacle);
    } else if (watch->turn) {
        snapshot = snapshot_begin(tracker, kernel, watch->turn, &launch,
                                  calls_read_attributes(&tracker->driver, id, call));
        if (!snapshot)
            schedule_end(tracker, watch->turn, false);
    }
    wait_note_launch(tracker, kernel, &launch);
    return snapshot;
}

static struct stages *before_graph(struct watch *watch, const CUpti_CallbackData *call)
{
    /* The parameters of cuGraphLaunch lie alike. */
    const cuGraphLaunch_ptsz_params *given = call->functionParams;
    if (watch->tracker.settings.is_profile)
        timeline_note_graph(call->correlationId, gpus_current(&watch->tracker)->model,
                            part_has_thread());
    return executables_launch(&watch->executables, given->hGraphExec, call->context,
                              calls_stream(call, given->hStream));
}

static void note_first_texture(struct watch *watch)
{
    const char *library = other_tools_find();
    seen_forget(&watch->seen);
    timeline_note_texture();
    if (library)
        FACT_ADD(&watch->tracker.facts, tool, .library = library);
}

/* Gives whether the lock must be kept until the call returns. */
static bool before_call(struct watch *watch, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    calls_note_release(&watch->tracker, id, call);
    if (calls_is_unload(id))
        seen_forget(&watch->seen);
    executables_note_release(&watch->executables, id, call);
    watch->snapshot = before_launch(watch, id, call);
    watch->stages = calls_is_graph_launch(id) ? before_graph(watch, call) : NULL;
    if (id == CALL(cuGraphDestroy))
        executables_before_destroy(&watch->executables, (CUgraph *)&PARAMS(cuGraphDestroy)->hGraph);
    return watch->snapshot || watch->stages || id == CALL(cuGraphDestroy) ||
           id == CALL(cuGraphDestroyNode);
}

static void after_call(struct watch *watch, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    CUresult result = *(CUresult *)call->functionReturnValue;
    if (keeps_lock && watch->snapshot) {
        schedule_end(&watch->tracker, watch->turn, snapshot_end(watch->snapshot, result));
    } else if (keeps_lock && watch->stages) {
        stages_end(watch->stages, result);
    } else if (id == CALL(cuGraphDestroy)) {
        executables_after_destroy(&watch->executables);
    } else if (result == CUDA_SUCCESS) {
        bool had_textures = watch->tracker.has_textures;
        calls_note_creation(&watch->tracker, id, call);
        executables_note_change(&watch->executables, id, call);
        if (watch->tracker.has_textures && !had_textures)
            note_first_texture(watch);
    }
}

static void on_call(struct watch *watch, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    bool enters = call->callbackSite == CUPTI_API_ENTER;
    if (enters)
        *call->correlationData = false;
    /* Another call may come inside the one that keeps the lock, as from a signal's handler. */
    if (keeps_lock && !*call->correlationData)
        return;
    if (!keeps_lock)
        pthread_mutex_lock(&watch->lock);
    double start_s = process_clock_s() - watch->tracker.waited_s;
    calls_note_stream_capture(&watch->tracker, id, call);
    if (enters)
        *call->correlationData = before_call(watch, id, call);
    else
        after_call(watch, id, call);
    if (watch->tracker.settings.is_profile)
        activity_add_pause(process_clock_s() - watch->tracker.waited_s - start_s);
    keeps_lock = enters && *call->correlationData;
    if (!keeps_lock)
        pthread_mutex_unlock(&watch->lock);
}

/* A graph's destruction is heeded only inside the calls that destroy one, which keep the lock.
 * Elsewhere the driver may report it while it holds locks that a snapshot is waiting for. */
static void on_resource(struct watch *watch, CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    if (id == CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING) {
        const CUpti_GraphData *graph = data->resourceDescriptor;
        if (keeps_lock && graph)
            executables_note_destruction(&watch->executables, graph->graph);
    } else if (!keeps_lock) {
        pthread_mutex_lock(&watch->lock);
        calls_forget_context(&watch->tracker, data->context);
        seen_forget(&watch->seen);
        executables_forget_context(&watch->executables, data->context);
        if (watch->swapper)
            swap_forget_context(watch->swapper, data->context);
        pthread_mutex_unlock(&watch->lock);
    }
}

/* Launches are by far the commonest events, and most need only be counted. Gives whether this was
 * such a one. The lock makes even that wait for another thread's recording. */
static bool pass_idle_launch(struct watch *watch, CUpti_CallbackId id,
                             const CUpti_CallbackData *call)
{
    struct tracker *tracker = &watch->tracker;
    if (call->callbackSite == CUPTI_API_EXIT) {
        if (tracker->settings.is_profile && *(CUresult *)call->functionReturnValue != CUDA_SUCCESS)
            timeline_cancel_call(call->correlationId);
        return !keeps_lock;
    }
    if (!tracker->settings.is_profile || keeps_lock)
        return false;
    const struct launch launch = calls_read_launch(id, call);
    bool is_counted = part_has_thread();
    pthread_mutex_lock(&watch->lock);
    const struct seen_launch *known = seen_find(&watch->seen, &launch);
    bool is_idle = known && !tracker->stream_captures.count &&
                   !(is_counted && schedule_may_be_due(known->class, known->class->fact.seen));
    if (is_idle) {
        (void)count_launch(tracker, known, &launch, call->correlationId, is_counted);
        wait_note_launch(tracker, known->kernel, &launch);
    }
    pthread_mutex_unlock(&watch->lock);
    return is_idle;
}

/* Deals with the frequent calls, which write no file. Gives whether this was one. */
static bool pass_frequent_call(struct watch *watch, CUpti_CallbackId id,
                               const CUpti_CallbackData *call)
{
    if (calls_is_launch(id))
        return watch->swapper || pass_idle_launch(watch, id, call);
    if (!watch->tracker.settings.is_profile || keeps_lock)
        return false;
    bool is_done = activity_note_call(id, call);
    if (!writes_is_watched(id))
        return is_done;
    if (watch->tracker.settings.counts_writes && call->callbackSite == CUPTI_API_ENTER) {
        pthread_mutex_lock(&watch->lock);
        writes_note_call(&watch->tracker, id, call);
        pthread_mutex_unlock(&watch->lock);
    }
    return true;
}

/* A swapped launch keeps the lock, so that what it reads stays in place until it is queued. */
static void pass_to_swapper(struct watch *watch, CUpti_CallbackId id,
                            const CUpti_CallbackData *call)
{
    bool enters = call->callbackSite == CUPTI_API_ENTER;
    if (keeps_lock && (enters || call->correlationId != watch->swapped_call))
        return;
    if (!keeps_lock)
        pthread_mutex_lock(&watch->lock);
    if (!enters)
        swap_after_call(watch->swapper, id, call);
    keeps_lock = enters && swap_before_call(watch->swapper, id, call);
    watch->swapped_call = call->correlationId;
    if (!keeps_lock)
        pthread_mutex_unlock(&watch->lock);
}

/* It may come on any thread, whatever locks that holds, so it has a file of its own. */
static void note_fatal_error(const struct watch *watch, const CUpti_StateData *state)
{
    struct arena *arena = arena_create();
    const char *folder = watch->tracker.settings.folder;
    struct fact_file file = {
        .descriptor = mkostemp(arena_format(arena, "%s/process-fatal-XXXXXX", folder), O_CLOEXEC)};
    FACT_ADD(&file, fatal, .detail = state->notification.message);
    close(file.descriptor);
    arena_destroy(arena);
}

static void on_event(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const void *details)
{
    if (thread_is_ours && domain != CUPTI_CB_DOMAIN_STATE)
        return;
    bool was_ours = thread_is_ours;
    thread_is_ours = true;
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || !pass_frequent_call(data, id, details)) {
        bool was_blocked = size_signal_hold();
        if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
            on_call(data, id, details);
        else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
            on_resource(data, id, details);
        else
            note_fatal_error(data, details);
        size_signal_release(was_blocked);
    }
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && ((struct watch *)data)->swapper && swap_follows(id))
        pass_to_swapper(data, id, details);
    thread_is_ours = was_ours;
}

struct cupti {
    CUPTI_CALLS(LIBRARY_MEMBER)
};

static CUptiResult enable_calls(const struct cupti *cupti, CUpti_SubscriberHandle subscriber,
                                const CUpti_CallbackId *calls)
{
    CUptiResult result = CUPTI_SUCCESS;
    for (; *calls && result == CUPTI_SUCCESS; calls++) {
        result = cupti->cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, *calls);
        /* The CUPTI in use may not know this call. */
        if (*calls >= FIRST_NEWER_CALL)
            result = CUPTI_SUCCESS;
    }
    return result;
}

static CUptiResult enable(const struct cupti *cupti, CUpti_SubscriberHandle subscriber,
                          CUpti_CallbackId resource_event, const CUpti_CallbackId *calls)
{
    CUptiResult result =
        cupti->cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, resource_event);
    return result == CUPTI_SUCCESS ? enable_calls(cupti, subscriber, calls) : result;
}

static bool subscribe(struct watch *watch, struct error *err)
{
    static const char *const DRIVER_NAMES[] = {CAPTURE_CALLS(LIBRARY_NAME)
                                                   SWAP_CALLS(LIBRARY_NAME)};
    static const char *const CUPTI_NAMES[] = {CUPTI_CALLS(LIBRARY_NAME)};
    const struct settings *settings = &watch->tracker.settings;
    struct cupti cupti;
    if (!library_load("libcuda.so.1", DRIVER_NAMES, COUNT_OF(DRIVER_NAMES), &watch->tracker.driver,
                      err) ||
        !library_load(settings->cupti, CUPTI_NAMES, COUNT_OF(CUPTI_NAMES), &cupti, err))
        return false;
    CUpti_SubscriberHandle subscriber = NULL;
    CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_event, watch);
    if (result == CUPTI_SUCCESS)
        result =
            enable(&cupti, subscriber, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CALLS_WATCHED);
    if (result == CUPTI_SUCCESS) {
        /* Without these, launches outside graphs can still be recorded. */
        watch->executables.followed =
            enable(&cupti, subscriber, CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING,
                   EXECUTABLES_WATCHED) == CUPTI_SUCCESS;
        (void)cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE,
                                        CUPTI_CBID_STATE_FATAL_ERROR);
        if (!settings->is_profile)
            return true;
        (void)enable_calls(&cupti, subscriber, ACTIVITY_WATCHED);
        bool sees_writes = settings->counts_writes &&
                           enable_calls(&cupti, subscriber, WRITES_WATCHED) == CUPTI_SUCCESS;
        if (settings->swaps && sees_writes &&
            enable_calls(&cupti, subscriber, SWAP_WATCHED) == CUPTI_SUCCESS)
            watch->swapper = swap_create(&watch->tracker, &watch->seen);
        return activity_start(settings, err);
    }
    const char *reason = "?";
    cupti.cuptiGetResultString(result, &reason);
    return error_set(err, ERROR_SYSTEM, "CUPTI answered %s", reason);
}

/* The driver calls this as it starts. What it makes lasts as long as the process. */
__attribute__((visibility("default"))) int InitializeInjection(void);
int InitializeInjection(void)
{
    struct arena *arena = arena_create();
    struct watch *watch = ARENA_NEW(arena, struct watch, 1);
    struct tracker *tracker = &watch->tracker;
    pthread_mutex_init(&watch->lock, NULL);
    *tracker = (struct tracker){
        .arena = arena, .settings = settings_read(arena), .start_s = process_clock_s()};
    watch->executables.tracker = tracker;
    if (!tracker->settings.folder)
        return 1;
    if (tracker->settings.source)
        tracker->source = *image_from_file(arena, tracker->settings.source);
    tracker->facts.descriptor =
        open(arena_format(arena, "%s/process-%d", tracker->settings.folder, getpid()),
             O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    struct error err;
    const char *problem = subscribe(watch, &err) ? NULL : err.text;
    bool was_blocked = size_signal_hold();
    FACT_ADD(&tracker->facts, process, .problem = problem);
    size_signal_release(was_blocked);
    return 1;
}
