/* Launches that a profile has nothing more to do for, known without asking the driver. The first
 * run records one launch of each class, and takes its counts from the timeline. */
#pragma once

#include "capture/track/tracker.h"

enum { SEEN_SLOTS = 1024 };

/* A launch may take another's slot. The driver is then asked about the other again. */
struct seen {
    struct launch slots[SEEN_SLOTS];
};

bool seen_has(const struct seen *seen, const struct launch *launch);
void seen_add(struct seen *seen, const struct launch *launch);

/* For when code or a context goes, since the driver reuses their addresses. */
void seen_forget(struct seen *seen);
