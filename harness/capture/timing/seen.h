/* Launches that a profile has nothing more to do for, known without asking the driver. The first
 * run records one launch of each class, and takes its counts from the timeline. */
#pragma once

#include "capture/track/tracker.h"

enum { ROUTINE_SLOTS = 1024 };

struct routine_launch {
    CUcontext context;
    CUfunction function;
    unsigned grid[3], block[3];
};

/* A launch that takes another's slot only sends that one the long way again. */
struct routine {
    struct routine_launch slots[ROUTINE_SLOTS];
};

bool routine_has(const struct routine *routine, const struct launch *launch);
void routine_add(struct routine *routine, const struct launch *launch);

/* For when code or a context goes, since the driver reuses their addresses. */
void routine_forget(struct routine *routine);
