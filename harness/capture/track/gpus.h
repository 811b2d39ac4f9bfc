/* The GPUs that the program uses. It may number them as it likes, so they are known by UUID. */
#pragma once

#include "capture/track/tracker.h"

/* That of this thread's context. */
const struct program_gpu *gpus_current(struct tracker *tracker);
