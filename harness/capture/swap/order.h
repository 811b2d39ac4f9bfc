/* Orders our reading of the program's memory after its writes in other streams. A program orders
 * its own kernels after the writes that they need. But we copy a whole texture or variable, though
 * the launch may read only a part or none of it, and a later launch then trusts that copy. */
#pragma once

#include "capture/track/tracker.h"

/* A stream. Each thread has its own CU_STREAM_PER_THREAD. */
struct lane {
    CUcontext context;
    CUstream stream;
    uint64_t thread; /* no later thread has the same number, as it may have the same pthread_t */
};

/* The latest write to an object from one stream. */
struct written {
    uint64_t serial;
    struct lane lane;
    CUevent event;
};

typedef SHRINKING_LIST(struct written) written_list;

/* That of the calling thread. */
struct lane order_lane(CUcontext context, CUstream stream);
bool order_is_same(struct lane one, struct lane other);

/* After a call that has queued, in that lane, the writes to all objects newer than `version`. */
void order_note_writes(struct tracker *tracker, written_list *all, struct lane lane,
                       uint64_t version);

/* What is queued in the lane from now on comes after all writes to the object. */
CUresult order_after_writes(const struct tracker *tracker, const written_list *all,
                            struct lane lane, const struct object *object);
