/* Which launches a profile records. The first of a class is the least typical, so it records again
 * as the class's count doubles: at once if its launches have become unlike those recorded, and
 * otherwise as the pauses allow. Of launches that took about as long, it keeps the latest.
 * A second run records just the launches that the settings pick. */
#pragma once

#include "capture/timing/timeline.h"
#include "capture/track/tracker.h"

/* Whether schedule_take has anything to do for the launch that so many of its class came before. */
bool schedule_may_be_due(const struct timed_class *class, uint64_t index);

/* The turn that is due, if one is. It may wait for the device. */
struct turn *schedule_take(struct tracker *tracker, struct timed_class *class, uint64_t index,
                           CUcontext context);

/* After a turn that was not let pass, whether or not its launch was recorded. Any other turn than
 * a profile's is ignored. */
void schedule_end(struct tracker *tracker, struct turn *turn, bool is_recorded);
