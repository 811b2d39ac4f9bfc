/* All that one launch reads, just before it runs, and all that it wrote. */
#pragma once

#include "capture/track/attributes.h"

struct snapshot;

/* Waits for the device first. NULL if the launch is refused, if there is no room for it, or if
 * another process has recorded one in the turn's folder. */
struct snapshot *snapshot_begin(struct tracker *tracker, const struct kernel *kernel,
                                const struct turn *turn, const struct launch *launch,
                                struct attributes attributes);

/* Waits for the launch, whose call gave `result`, and frees the snapshot. Gives whether the
 * recording is whole. */
bool snapshot_end(struct snapshot *snapshot, CUresult result);
