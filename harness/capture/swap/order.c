#include "capture/swap/order.h"

struct lane order_lane(CUcontext context, CUstream stream)
{
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t thread;
    thread = thread ? thread : ++threads;
    return (struct lane){context, stream == CU_STREAM_LEGACY ? NULL : stream, thread};
}

bool order_is_same(struct lane one, struct lane other)
{
    return one.context == other.context && one.stream == other.stream &&
           (one.stream != CU_STREAM_PER_THREAD || one.thread == other.thread);
}

/* The object's own entry, or one whose write has ended, or a new one. NULL on failure. */
static struct written *entry_for(struct tracker *tracker, written_list *all, struct lane lane,
                                 uint64_t serial)
{
    LIST_EACH (each, all)
        if (each->serial == serial && order_is_same(each->lane, lane))
            return each;
    LIST_EACH (each, all)
        if (each->lane.context == lane.context &&
            tracker->driver.cuEventQuery(each->event) == CUDA_SUCCESS)
            return each;
    struct written fresh = {0};
    if (tracker->driver.cuEventCreate(&fresh.event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
        return NULL;
    SHRINKING_LIST_PUSH(tracker->arena, all, fresh);
    return &all->items[all->count - 1];
}

void order_note_writes(struct tracker *tracker, written_list *all, struct lane lane,
                       uint64_t version)
{
    LIST_EACH (object, &tracker->objects) {
        struct written *entry = object->version > version && !object->is_surface
                                    ? entry_for(tracker, all, lane, object->serial)
                                    : NULL;
        if (entry) {
            *entry = (struct written){object->serial, lane, entry->event};
            tracker->driver.cuEventRecord(entry->event, lane.stream);
        }
    }
}

CUresult order_after_writes(const struct tracker *tracker, const written_list *all,
                            struct lane lane, const struct object *object)
{
    CUresult result = CUDA_SUCCESS;
    LIST_EACH (each, all)
        if (!result && each->serial == object->serial && !order_is_same(each->lane, lane))
            result = tracker->driver.cuStreamWaitEvent(lane.stream, each->event, 0);
    return result;
}
