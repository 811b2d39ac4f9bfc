#include "capture/snapshot/choice.h"

#include "base/demangle.h"
#include "capture/snapshot/record.h"
#include "capture/track/kernels.h"

bool choice_is_capturing(const struct choice *choice, CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return choice->tracker->driver.cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void choice_open_capture(struct choice *choice, CUcontext context, CUstream stream)
{
    SHRINKING_LIST_PUSH(choice->tracker->arena, &choice->captures,
                        (struct stream_capture){context, stream, pthread_self()});
}

void choice_close_capture(struct choice *choice, CUstream stream)
{
    LIST_EACH (capture, &choice->captures) {
        if (capture->stream == stream &&
            (stream != CU_STREAM_PER_THREAD || pthread_equal(capture->thread, pthread_self()))) {
            *capture = choice->captures.items[--choice->captures.count];
            return;
        }
    }
}

void choice_forget_context(struct choice *choice, CUcontext context)
{
    for (size_t i = choice->captures.count; i-- > 0;)
        if (choice->captures.items[i].context == context)
            choice->captures.items[i] = choice->captures.items[--choice->captures.count];
}

struct obstacle choice_obstacle(const struct choice *choice)
{
    return (struct obstacle){.cause = choice->captures.count ? "stream-capture" : NULL};
}

void choice_pass(struct choice *choice, struct kernel *kernel, struct turn *turn,
                 struct obstacle obstacle)
{
    struct tracker *tracker = choice->tracker;
    struct arena *arena = tracker->arena;
    turn->is_taken = false;
    if (kernel->passed.fields)
        return;
    const char *reason = NULL;
    if (obstacle.result != CUDA_SUCCESS)
        tracker->driver.cuGetErrorString(obstacle.result, &reason);
    kernel->passed.fields =
        arena_format(arena, "passed\tsymbol=%s\tname=%s\tcause=%s\tdetail=%s", kernel->symbol,
                     demangle_name(arena, span_of(kernel->symbol)), obstacle.cause,
                     record_text(arena, reason ? reason : ""));
    tally_save(tracker, &kernel->passed);
}

struct snapshot *choice_take(struct choice *choice, const struct kernel *kernel,
                             const struct turn *turn, const struct launch *launch,
                             struct attributes attributes)
{
    return turns_make_room(&choice->turns, turn)
               ? snapshot_begin(choice->tracker, kernel, launch, attributes, turn->folder)
               : NULL;
}
