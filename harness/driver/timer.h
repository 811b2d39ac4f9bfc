/* Kernels' durations by the GPU's own timestamps, through CUPTI's activity records. A pair of
 * events would add over 2 us to each. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct gpu;

/* The step of those timestamps. */
#define TIMER_RESOLUTION_US 0.032

bool timer_start(struct gpu *gpu, struct error *err);

/* False under another tool, such as compute-sanitizer, which has the GPU's tracing to itself.
 * Nothing below may be called then. */
bool timer_runs(const struct gpu *gpu);

/* Counters cannot be read while the timer runs. */
bool timer_pause(struct gpu *gpu, bool paused, struct error *err);

/* The number that the next launch will have in the next reading. */
size_t timer_next_launch(const struct gpu *gpu);

/* Waits for all work. Gives the duration of each launch since the last reading. */
bool timer_read(struct arena *arena, struct gpu *gpu, double **durations_us, struct error *err);

/* The same, for launches whose times are of no interest. */
bool timer_discard(struct gpu *gpu, struct error *err);
