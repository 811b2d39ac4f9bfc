#include "capture/swap/swap.h"

#include "base/process.h"
#include "capture/recording/size_signal.h"
#include "capture/swap/stand_ins.h"
#include "capture/timing/activity.h"
#include "capture/timing/counting.h"
#include "capture/track/calls.h"
#include "capture/track/gpus.h"
#include "capture/track/kernels.h"
#include "capture/track/wait.h"
#include "capture/track/writes.h"
#include "variants/verdict.h"

#include <math.h>
#include <string.h>

/* The number of launches between checks doubles. A check is also due once CHECK_GAP_S has passed
 * since the last, and CHECK_GAP_TIMES as long as that one took (docs/reference/try.md). */
static const double CHECK_GAP_S = 1, CHECK_GAP_TIMES = 50;

/* clang-format off */
/* The second parameter of these is their size. */
#define ALLOCATIONS(X)                                                                             \
    X(cuMemAlloc_v2) X(cuMemAllocAsync) X(cuMemAllocAsync_ptsz) X(cuMemAllocFromPoolAsync)         \
    X(cuMemAllocFromPoolAsync_ptsz) X(cuMemCreate)
#define SHAPED_ALLOCATIONS(X)                                                                      \
    X(cuMemAllocPitch_v2) X(cuArrayCreate_v2) X(cuArray3DCreate_v2) X(cuMipmappedArrayCreate)
#define LISTED(name) CUPTI_DRIVER_TRACE_CBID_##name,
#define IS(name) id == CUPTI_DRIVER_TRACE_CBID_##name ||

const CUpti_CallbackId SWAP_WATCHED[] = {ALLOCATIONS(LISTED) SHAPED_ALLOCATIONS(LISTED)
    CALL(INVALID)};
/* clang-format on */

struct swapper {
    struct tracker *tracker;
    struct seen *seen;
    target_list targets;
    struct live_copies copies;
    struct stand_ins stand_ins;

    /* The class of the latest launch of a target, and the one that it was counted in. */
    struct {
        const struct timed_class *own;
        struct timed_class *counted;
    } last;

    /* The launch that has been replaced, and has not returned. `stand_in` is NULL without one. */
    struct {
        struct stand_in *stand_in;
        struct target *target;
        struct seen_launch known;
        double start_s; /* of a check */
    } open;
};

struct swapper *swap_create(struct tracker *tracker, struct seen *seen)
{
    struct swapper *swapper = ARENA_NEW(tracker->arena, struct swapper, 1);
    *swapper =
        (struct swapper){tracker, seen, targets_read(tracker->arena, tracker->settings.swaps),
                         .copies.tracker = tracker, .stand_ins.copies = &swapper->copies};
    return swapper;
}

static bool ends_texture(CUpti_CallbackId id)
{
    return id == CALL(cuTexObjectDestroy) || id == CALL(cuArrayDestroy);
}

bool swap_follows(CUpti_CallbackId id)
{
    return calls_is_launch(id) || calls_is_graph_launch(id) || ends_texture(id) ||
           ALLOCATIONS(IS) SHAPED_ALLOCATIONS(IS) id == CALL(cuStreamDestroy_v2) ||
           writes_is_watched(id);
}

/* At least as many as the call allocates. */
static size_t wanted_bytes(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    enum { LARGEST_CHANNEL = 4, PADDING = 2 };
    const CUDA_ARRAY3D_DESCRIPTOR *volume = NULL;
    const CUDA_ARRAY_DESCRIPTOR *flat = NULL;
    if (ALLOCATIONS(IS) false)
        return PARAMS(cuMemAlloc_v2)->bytesize;
    if (id == CALL(cuMemAllocPitch_v2))
        return PADDING * PARAMS(cuMemAllocPitch_v2)->WidthInBytes *
               PARAMS(cuMemAllocPitch_v2)->Height;
    if (id == CALL(cuArrayCreate_v2) && (flat = PARAMS(cuArrayCreate_v2)->pAllocateArray))
        return flat->Width * (flat->Height + 1) * flat->NumChannels * LARGEST_CHANNEL * PADDING;
    /* The parameters of these two begin alike. */
    if ((id == CALL(cuArray3DCreate_v2) || id == CALL(cuMipmappedArrayCreate)) &&
        (volume = PARAMS(cuArray3DCreate_v2)->pAllocateArray))
        return volume->Width * (volume->Height + 1) * (volume->Depth + 1) * volume->NumChannels *
               LARGEST_CHANNEL * PADDING;
    return 0;
}

static struct seen_launch identify(struct swapper *swapper, const struct launch *launch,
                                   const CUpti_CallbackData *call)
{
    const struct seen_launch *seen = seen_find(swapper->seen, launch);
    if (seen)
        return (struct seen_launch){*launch, seen->kernel, seen->class};
    double start_s = process_clock_s();
    bool was_blocked = size_signal_hold();
    struct seen_launch known =
        counting_classify(swapper->tracker, kernel_identify(swapper->tracker, launch->function),
                          call->symbolName ? call->symbolName : "?", launch);
    size_signal_release(was_blocked);
    seen_add(swapper->seen, known);
    activity_add_pause(process_clock_s() - start_s);
    return known;
}

static struct target *target_of(const struct swapper *swapper, const struct seen_launch *known)
{
    const struct launch_class *class = &known->class->class;
    LIST_EACH (target, &swapper->targets)
        if (strcmp(target->code, class->code) == 0 && strcmp(target->symbol, class->symbol) == 0 &&
            strcmp(target->model, class->model) == 0)
            return target;
    return NULL;
}

static CUfunction *function_of(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    bool is_extended = id == CALL(cuLaunchKernelEx) || id == CALL(cuLaunchKernelEx_ptsz);
    return (CUfunction *)(is_extended ? &PARAMS(cuLaunchKernelEx)->f : &PARAMS(cuLaunchKernel)->f);
}

/* Of a cooperative launch or one with clusters, whose blocks must fit on the GPU together. */
static bool is_special(const struct tracker *tracker, CUpti_CallbackId id,
                       const CUpti_CallbackData *call)
{
    return id != CALL(cuLaunchKernel) && id != CALL(cuLaunchKernel_ptsz) &&
           calls_read_attributes(&tracker->driver, id, call).special;
}

static bool may_outlast_watchdog(struct tracker *tracker, const struct target *target,
                                 const struct launch *launch)
{
    double threads = 1;
    for (int axis = 0; axis < 3; axis++)
        threads *= (double)launch->grid[axis] * launch->block[axis];
    return threads > target->most_threads && gpus_current(tracker)->has_display;
}

static enum swap_outcome begin_check(struct swapper *swapper, struct stand_in *stand_in,
                                     const struct launch *launch)
{
    struct tc_verdict verdict = {0};
    enum swap_outcome outcome =
        stand_ins_prepare(&swapper->stand_ins, stand_in, launch, &verdict.slack);
    if (outcome)
        return outcome;
    swapper->open.start_s = process_clock_s();
    return target_outcome_of(swapper->tracker->driver.cuMemcpyHtoDAsync(
        stand_in->verdict, &verdict, sizeof verdict, launch->stream));
}

/* Sets the open launch's stand-in, unless the launch is to run as it is. */
static enum swap_outcome decide(struct swapper *swapper, struct target *target,
                                const struct seen_launch *known)
{
    const struct launch *launch = &known->launch;
    bool is_due = target->reads.count && (++target->launches >= target->next_check ||
                                          process_clock_s() >= target->next_check_s);
    bool checks = is_due && !may_outlast_watchdog(swapper->tracker, target, launch);
    if (!checks && target->reads.count && !target->has_matched)
        return is_due ? SWAP_WATCHDOG : SWAP_UNCHECKED;
    /* A check stays due until some launch suits it, so those that do not must not wait. */
    enum swap_outcome outcome =
        checks ? stand_ins_may_check(&swapper->stand_ins, target, launch) : SWAP_OK;
    if (outcome == SWAP_WAITING)
        target->stop = outcome;
    if (outcome)
        return outcome;
    struct stand_in *stand_in = NULL;
    outcome = stand_ins_find(&swapper->stand_ins, target, checks ? CHECKED_BUILD : SWAPPED_BUILD,
                             known->kernel, launch, &stand_in);
    /* Trying again at each launch would hold the program up. */
    if (outcome && outcome != SWAP_SPECIAL)
        return target->stop = outcome;
    if (!outcome)
        outcome = checks ? begin_check(swapper, stand_in, launch)
                         : stand_ins_prepare(&swapper->stand_ins, stand_in, launch, NULL);
    if (outcome)
        return outcome;
    swapper->open.stand_in = stand_in;
    return checks ? SWAP_CHECKED : SWAP_OK;
}

static struct timed_class *counted_class(struct swapper *swapper, const struct timed_class *own,
                                         const char *code)
{
    if (swapper->last.own != own || swapper->last.counted->class.code != code) {
        struct launch_class counted = own->class;
        counted.code = code;
        swapper->last.own = own;
        swapper->last.counted = timeline_class(counted);
    }
    return swapper->last.counted;
}

static bool before_launch(struct swapper *swapper, CUpti_CallbackId id,
                          const CUpti_CallbackData *call)
{
    struct tracker *tracker = swapper->tracker;
    const struct launch launch = calls_read_launch(id, call);
    if (!launch.function ||
        (tracker->stream_captures.count && calls_is_capturing(tracker, launch.stream)))
        return false;
    struct seen_launch known = identify(swapper, &launch, call);
    struct target *target = target_of(swapper, &known);
    struct timed_class *class = known.class;
    if (target) {
        /* Allocating or waiting would end another stream's capture. */
        enum swap_outcome outcome = target->stop                     ? target->stop
                                    : tracker->stream_captures.count ? SWAP_CAPTURE
                                    : is_special(tracker, id, call)
                                        ? SWAP_SPECIAL
                                        : decide(swapper, target, &known);
        class = counted_class(swapper, class, target->codes[outcome]);
    }
    (void)timeline_note_call(call->correlationId, class, true);
    wait_note_launch(tracker, known.kernel, &launch);
    if (!swapper->open.stand_in)
        return false;
    swapper->open.target = target;
    swapper->open.known = known;
    *function_of(id, call) = swapper->open.stand_in->function;
    return true;
}

bool swap_before_call(struct swapper *swapper, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    if (calls_is_launch(id))
        return before_launch(swapper, id, call);
    if (id == CALL(cuStreamDestroy_v2))
        stand_ins_forget_lane(&swapper->stand_ins,
                              order_lane(call->context, PARAMS(cuStreamDestroy_v2)->hStream));
    size_t bytes = wanted_bytes(id, call);
    if (bytes || ends_texture(id))
        copies_release(&swapper->copies, call->context, bytes);
    return false;
}

static void end_check(struct swapper *swapper)
{
    struct tracker *tracker = swapper->tracker;
    struct target *target = swapper->open.target;
    const struct stand_in *stand_in = swapper->open.stand_in;
    struct tc_verdict verdict = {0};
    CUresult result = wait_for_device(tracker, stand_in->lane.context);
    if (!result)
        result = tracker->driver.cuMemcpyDtoH(&verdict, stand_in->verdict, sizeof verdict);
    target->stop = verdict.mismatches ? SWAP_MISMATCH : target_outcome_of(result);
    target->has_matched |= verdict.has_compared;
    /* Another kernel may share a copy that has gone stale unseen. */
    if (verdict.mismatches)
        writes_mark_all(tracker);
    bool was_blocked = size_signal_hold();
    FACT_ADD(&tracker->facts, check, .symbol = target->symbol, .code = target->code,
             .compared = verdict.has_compared, .mismatches = verdict.mismatches);
    size_signal_release(was_blocked);

    double now_s = process_clock_s(), taken_s = now_s - swapper->open.start_s;
    activity_add_pause(taken_s);
    target->next_check_s = now_s + fmax(CHECK_GAP_S, CHECK_GAP_TIMES * taken_s);
    /* Odd and even launches in turn, as many programs alternate between two textures. */
    if (target->launches >= target->next_check)
        target->next_check = 2 * target->launches + 1 + target->launches % 2;
}

/* A stand-in may need what the program's kernel does not, such as memory for a stack. */
static CUresult launch_original(const struct tracker *tracker, CUpti_CallbackId id,
                                const CUpti_CallbackData *call, const struct launch *launch)
{
    CUlaunchConfig config = {launch->grid[0],      launch->grid[1],          launch->grid[2],
                             launch->block[0],     launch->block[1],         launch->block[2],
                             launch->shared_bytes, .hStream = launch->stream};
    if (id == CALL(cuLaunchKernelEx) || id == CALL(cuLaunchKernelEx_ptsz)) {
        config.attrs = PARAMS(cuLaunchKernelEx)->config->attrs;
        config.numAttrs = PARAMS(cuLaunchKernelEx)->config->numAttrs;
    }
    return tracker->driver.cuLaunchKernelEx(&config, launch->function, launch->params,
                                            launch->extra);
}

/* Gives the launch's stream. */
static CUstream after_launch(struct swapper *swapper, CUpti_CallbackId id,
                             const CUpti_CallbackData *call)
{
    struct tracker *tracker = swapper->tracker;
    CUresult *result = call->functionReturnValue;
    if (*result != CUDA_SUCCESS)
        timeline_cancel_call(call->correlationId);
    if (swapper->open.stand_in) {
        *function_of(id, call) = swapper->open.known.launch.function;
        if (*result != CUDA_SUCCESS) {
            *result = launch_original(tracker, id, call, &swapper->open.known.launch);
            swapper->open.target->stop = *result ? SWAP_OK : SWAP_REFUSED;
        } else if (swapper->open.stand_in->build == CHECKED_BUILD) {
            end_check(swapper);
        }
        swapper->open.stand_in = NULL;
    }
    if (*result != CUDA_SUCCESS || !tracker->has_writable_textures)
        return NULL;
    const struct launch launch = calls_read_launch(id, call);
    writes_note_launch(tracker, identify(swapper, &launch, call).kernel, &launch);
    return launch.stream;
}

/* A write is noted after its call. A copy that another thread filled during the call is then stale.
 */
void swap_after_call(struct swapper *swapper, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    struct tracker *tracker = swapper->tracker;
    uint64_t version = tracker->version;
    CUstream stream = NULL;
    if (calls_is_launch(id)) {
        stream = after_launch(swapper, id, call);
    } else if (calls_is_graph_launch(id)) {
        writes_mark_all(tracker);
        stream = calls_stream(call, PARAMS(cuGraphLaunch_ptsz)->hStream);
    } else if (writes_is_watched(id)) {
        writes_note_call(tracker, id, call);
        stream = writes_stream(id, call);
    }
    struct lane lane = order_lane(call->context, stream);
    if (tracker->version == version || *(CUresult *)call->functionReturnValue != CUDA_SUCCESS ||
        !stand_ins_are_elsewhere(&swapper->stand_ins, lane))
        return;
    if (!tracker->stream_captures.count) {
        order_note_writes(tracker, &swapper->copies.written, lane, version);
        return;
    }
    /* Events would disturb a capture. A stand-in that is assigned anew waits for all writes. */
    LIST_EACH (each, &swapper->stand_ins.all)
        (*each)->kernel = NULL;
}

void swap_forget_context(struct swapper *swapper, CUcontext context)
{
    copies_forget_context(&swapper->copies, context);
    stand_ins_forget_context(&swapper->stand_ins, context);
}
