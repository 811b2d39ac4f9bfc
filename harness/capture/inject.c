/* The library's entry, and what it does on each of the program's calls to the driver. */
#include "capture/calls.h"
#include "capture/images.h"
#include "capture/kernels.h"
#include "capture/objects.h"
#include "capture/snapshot.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define CUPTI_CALLS(X) X(cuptiSubscribe) X(cuptiEnableCallback) X(cuptiGetResultString)

/* The lock is held from the start of the captured launch to its end, so that no other thread's
 * launch comes between the two pictures of memory. */
struct watch {
    pthread_mutex_t lock;
    struct tracker tracker;
};

/* Our own calls to the driver may be reported to us too. */
static _Thread_local bool busy;

/* NULL unless this is the launch to record. */
static struct snapshot *before_launch(struct tracker *tracker, const struct launch *launch)
{
    struct kernel *kernel = kernel_identify(tracker, launch->function);
    if (!kernel)
        return NULL;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    bool into_graph =
        tracker->driver.cuStreamIsCapturing(launch->stream, &status) != CUDA_SUCCESS ||
        status != CU_STREAM_CAPTURE_STATUS_NONE;
    ++*(into_graph ? &kernel->tally.graph_launches : &kernel->tally.launches);
    tally_save(tracker, &kernel->tally);
    if (into_graph || !kernel->wanted || tracker->wanted_launches++ != tracker->settings.skip)
        return NULL;
    return snapshot_begin(tracker, kernel, launch);
}

static void on_call(struct watch *watch, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    struct snapshot *unfinished = NULL;
    if (call->callbackSite == CUPTI_API_ENTER) {
        pthread_mutex_lock(&watch->lock);
        calls_note_release(&watch->tracker, id, call);
        struct launch launch = calls_read_launch(id, call);
        unfinished = before_launch(&watch->tracker, &launch);
        *call->correlationData = (uintptr_t)unfinished;
    } else if (*call->correlationData) {
        snapshot_end((struct snapshot *)*call->correlationData,
                     *(CUresult *)call->functionReturnValue);
    } else {
        pthread_mutex_lock(&watch->lock);
        if (*(CUresult *)call->functionReturnValue == CUDA_SUCCESS)
            calls_note_creation(&watch->tracker, id, call);
    }
    if (!unfinished)
        pthread_mutex_unlock(&watch->lock);
}

static void on_event(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const void *details)
{
    struct watch *watch = data;
    if (busy)
        return;
    busy = true;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        on_call(watch, id, details);
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        pthread_mutex_lock(&watch->lock);
        objects_forget_all(&watch->tracker, ((const CUpti_ResourceData *)details)->context);
        pthread_mutex_unlock(&watch->lock);
    }
    busy = false;
}

static const char *setting(struct arena *arena, const char *name)
{
    const char *value = getenv(arena_format(arena, "TEXCOST_CAPTURE_%s", name));
    return value && *value ? span_copy(arena, span_of(value)) : NULL;
}

static size_t number_setting(struct arena *arena, const char *name)
{
    const char *value = setting(arena, name);
    return value ? (size_t)span_integer(span_of(value)) : 0;
}

static bool subscribe(struct watch *watch, struct error *err)
{
    static const char *const DRIVER_NAMES[] = {CAPTURE_CALLS(LIBRARY_NAME)};
    static const char *const CUPTI_NAMES[] = {CUPTI_CALLS(LIBRARY_NAME)};
    struct {
        CUPTI_CALLS(LIBRARY_MEMBER)
    } cupti;
    if (!library_load("libcuda.so.1", DRIVER_NAMES, COUNT_OF(DRIVER_NAMES), &watch->tracker.driver,
                      err) ||
        !library_load(setting(watch->tracker.arena, "CUPTI"), CUPTI_NAMES, COUNT_OF(CUPTI_NAMES),
                      &cupti, err))
        return false;
    CUpti_SubscriberHandle subscriber = NULL;
    CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_event, watch);
    if (result == CUPTI_SUCCESS)
        result = cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                           CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    for (size_t i = 0; CALLS_WATCHED[i] && result == CUPTI_SUCCESS; i++)
        result =
            cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CALLS_WATCHED[i]);
    if (result == CUPTI_SUCCESS)
        return true;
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
    *tracker = (struct tracker){.arena = arena,
                                .settings = {.folder = setting(arena, "FOLDER"),
                                             .kernel = setting(arena, "KERNEL"),
                                             .source = setting(arena, "SOURCE"),
                                             .cuobjdump = setting(arena, "CUOBJDUMP"),
                                             .skip = number_setting(arena, "SKIP"),
                                             .limit_bytes = number_setting(arena, "LIMIT")},
                                .graphs = {.fields = "graphs"}};
    if (!tracker->settings.folder)
        return 1;
    if (tracker->settings.source)
        tracker->source = *image_from_file(arena, tracker->settings.source);
    tracker->tally_file =
        open(arena_format(arena, "%s/process-%d", tracker->settings.folder, getpid()),
             O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    struct error err;
    const char *problem = subscribe(watch, &err) ? "" : record_text(arena, err.text);
    tracker->tally_end = dprintf(tracker->tally_file, "process\tproblem=%s\n", problem);
    return 1;
}
