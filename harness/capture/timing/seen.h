/* The kernel and the class of launches like those that were made before, known without asking the
 * driver. */
#pragma once

#include "capture/timing/timeline.h"
#include "capture/track/tracker.h"

enum { SEEN_SLOTS = 1024 };

struct seen_launch {
    struct launch launch;
    struct kernel *kernel; /* NULL if it cannot matter */
    struct timed_class *class;
};

/* A launch may take another's slot. The driver is then asked about the other again. */
struct seen {
    struct seen_launch slots[SEEN_SLOTS];
};

/* NULL if it is not known. */
const struct seen_launch *seen_find(const struct seen *seen, const struct launch *launch);
void seen_add(struct seen *seen, struct seen_launch known);

/* For when code or a context goes, since the driver reuses their addresses. */
void seen_forget(struct seen *seen);
