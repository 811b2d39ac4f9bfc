/* All that one launch reads, just before it runs, and all that it wrote. */
#pragma once

#include "capture/track/attributes.h"
#include "capture/track/tracker.h"

struct snapshot;

/* Waits for the device first. NULL if the launch is refused, or another process has recorded one
 * in that folder. */
struct snapshot *snapshot_begin(const struct tracker *tracker, const struct kernel *kernel,
                                const struct launch *launch, struct attributes attributes,
                                const char *folder);

/* Waits for the launch, whose call gave `result`, and frees the snapshot. */
void snapshot_end(struct snapshot *snapshot, CUresult result);
