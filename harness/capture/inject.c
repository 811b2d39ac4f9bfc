/* The library that `texcost capture` and `profile` inject into a program, through
 * CUDA_INJECTION64_PATH: its entry, and what it does on each of the program's calls to the driver.
 * It records facts, which Lua judges. It never prints, and whatever fails, the program goes on. */
#include "capture/graph/executables.h"
#include "capture/recording/size_signal.h"
#include "capture/snapshot/snapshot.h"
#include "capture/timing/seen.h"
#include "capture/timing/timeline.h"
#include "capture/track/calls.h"
#include "capture/track/images.h"
#include "capture/track/kernels.h"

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

    /* What the call that keeps the lock has yet to finish. */
    struct snapshot *snapshot;
    struct stages *stages;
};

/* Our own calls to the driver may be reported to us too. */
static _Thread_local bool busy;

/* This thread is inside a call for which it keeps the lock. */
static _Thread_local bool keeps_lock;

/* A profile has its times from the first run. */
static bool times_launches(const struct settings *settings)
{
    return settings->is_profile && !settings->picks;
}

/* NULL unless this is a launch to record. */
static struct snapshot *before_launch(struct watch *watch, CUpti_CallbackId id,
                                      const CUpti_CallbackData *call)
{
    struct tracker *tracker = &watch->tracker;
    struct launch launch = calls_read_launch(id, call);
    struct kernel *kernel = kernel_identify(tracker, launch.function);
    if (!kernel)
        return NULL;
    bool into_graph = calls_is_capturing(tracker, launch.stream);
    ++*(into_graph ? &kernel->fact.graph_launches : &kernel->fact.launches);
    kernel_save(tracker, kernel);
    struct turn *turn =
        into_graph || !kernel->fact.wanted ? NULL : turns_count(tracker, kernel, &launch);
    if (!turn && !into_graph && times_launches(&tracker->settings))
        seen_add(&watch->seen, &launch);
    if (!turn)
        return NULL;
    struct obstacle obstacle = turns_obstacle(tracker);
    if (!obstacle.cause)
        return snapshot_begin(tracker, kernel, turn, &launch,
                              calls_read_attributes(&tracker->driver, id, call));
    turns_pass(tracker, kernel, turn, obstacle);
    return NULL;
}

/* Gives whether the lock must be kept until the call returns. */
static bool before_call(struct watch *watch, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    calls_note_release(&watch->tracker, id, call);
    if (calls_is_unload(id))
        seen_forget(&watch->seen);
    executables_note_release(&watch->executables, id, call);
    watch->snapshot = before_launch(watch, id, call);
    watch->stages = NULL;
    /* The parameters of these two lie alike. */
    if (id == CALL(cuGraphLaunch) || id == CALL(cuGraphLaunch_ptsz))
        watch->stages = executables_launch(&watch->executables,
                                           PARAMS(cuGraphLaunch_ptsz)->hGraphExec, call->context,
                                           calls_stream(call, PARAMS(cuGraphLaunch_ptsz)->hStream));
    if (id == CALL(cuGraphDestroy))
        executables_before_destroy(&watch->executables, (CUgraph *)&PARAMS(cuGraphDestroy)->hGraph);
    return watch->snapshot || watch->stages || id == CALL(cuGraphDestroy) ||
           id == CALL(cuGraphDestroyNode);
}

static void after_call(struct watch *watch, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    CUresult result = *(CUresult *)call->functionReturnValue;
    if (keeps_lock && watch->snapshot) {
        snapshot_end(watch->snapshot, result);
    } else if (keeps_lock && watch->stages) {
        stages_end(watch->stages, result);
    } else if (id == CALL(cuGraphDestroy)) {
        executables_after_destroy(&watch->executables);
    } else if (result == CUDA_SUCCESS) {
        calls_note_creation(&watch->tracker, id, call);
        executables_note_change(&watch->executables, id, call);
        if (watch->tracker.has_textures)
            timeline_note_texture(call->correlationId);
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
    if (enters && !keeps_lock)
        timeline_before_call(id, call->correlationId);
    if (!keeps_lock)
        pthread_mutex_lock(&watch->lock);
    calls_note_stream_capture(&watch->tracker, id, call);
    if (enters)
        *call->correlationData = before_call(watch, id, call);
    else
        after_call(watch, id, call);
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
        pthread_mutex_unlock(&watch->lock);
    }
}

/* Launches are by far the commonest events, and from most of them nothing follows but their time.
 * Gives whether this was such a one. The lock makes even that wait for another thread's recording.
 */
static bool pass_idle_launch(struct watch *watch, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const CUpti_CallbackData *call)
{
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || keeps_lock || !calls_is_launch(id))
        return false;
    if (call->callbackSite == CUPTI_API_EXIT)
        return true;
    if (!times_launches(&watch->tracker.settings))
        return false;
    timeline_note_launch(call->correlationId, call->symbolName);
    const struct launch launch = calls_read_launch(id, call);
    pthread_mutex_lock(&watch->lock);
    bool was_seen = seen_has(&watch->seen, &launch);
    pthread_mutex_unlock(&watch->lock);
    return was_seen;
}

static void on_event(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const void *details)
{
    if (busy)
        return;
    busy = true;
    if (!pass_idle_launch(data, domain, id, details)) {
        bool was_blocked = size_signal_hold();
        if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
            on_call(data, id, details);
        else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
            on_resource(data, id, details);
        size_signal_release(was_blocked);
    }
    busy = false;
}

static field_text read_text(struct arena *arena, const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? span_copy(arena, span_of(value)) : NULL;
}

static field_number read_number(struct arena *arena, const char *variable)
{
    const char *value = read_text(arena, variable);
    return value ? (field_number)span_integer(span_of(value)) : 0;
}

#define READ_SETTING(type, name, variable) .name = read_##type(arena, SETTINGS_PREFIX #variable),

struct cupti {
    CUPTI_CALLS(LIBRARY_MEMBER)
};

static CUptiResult enable_calls(const struct cupti *cupti, CUpti_SubscriberHandle subscriber,
                                const CUpti_CallbackId *calls)
{
    CUptiResult result = CUPTI_SUCCESS;
    for (; *calls && result == CUPTI_SUCCESS; calls++)
        result = cupti->cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, *calls);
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
    static const char *const DRIVER_NAMES[] = {CAPTURE_CALLS(LIBRARY_NAME)};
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
        if (!times_launches(settings))
            return true;
        (void)enable_calls(&cupti, subscriber, TIMELINE_WATCHED);
        return timeline_start(settings->cupti, settings->folder, err);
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
    *tracker = (struct tracker){.arena = arena, .settings = {SETTINGS(READ_SETTING)}};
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
