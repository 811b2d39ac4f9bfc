/* Whether a launch that is due is recorded: only if that does the program no harm. */
#pragma once

#include "capture/snapshot/snapshot.h"
#include "capture/track/turns.h"

#include <pthread.h>

/* Why a launch cannot be recorded, though a later one may be.
 * lua/texcost/capture/graph_refusals.lua words each cause. */
struct obstacle {
    const char *cause; /* NULL if there is none */
    CUresult result;   /* of the driver's call that failed, if one did */
};

/* A stream whose work is being captured into a graph. */
struct stream_capture {
    CUcontext context;
    CUstream stream;
    pthread_t thread;
};

struct choice {
    struct tracker *tracker;
    struct stream_driver driver;
    struct turns turns;
    SHRINKING_LIST(struct stream_capture) captures;
};

/* Whether work for this stream is put into a graph, and so does not run now. */
bool choice_is_capturing(const struct choice *choice, CUstream stream);

/* From before the call that begins a stream capture, until after the one that ends it. */
void choice_open_capture(struct choice *choice, CUcontext context, CUstream stream);
void choice_close_capture(struct choice *choice, CUstream stream);
void choice_forget_context(struct choice *choice, CUcontext context);

/* Waiting for the device would invalidate any stream capture that is open. */
struct obstacle choice_obstacle(const struct choice *choice);

/* Notes that a launch that was due is let pass, and leaves its turn to a later one. */
void choice_pass(struct choice *choice, struct kernel *kernel, struct turn *turn,
                 struct obstacle obstacle);

/* Begins the snapshot. NULL if there is no room, and as for snapshot_begin. */
struct snapshot *choice_take(struct choice *choice, const struct kernel *kernel,
                             const struct turn *turn, const struct launch *launch,
                             struct attributes attributes);
