/* Elapsed time by a pair of CUDA events. It shares nothing with the timer, and so can check it. */
#pragma once

#include "driver/gpu.h"

struct stopwatch;

struct stopwatch *stopwatch_create(struct arena *arena, struct gpu *gpu, struct error *err);

/* Queues the first event. */
bool stopwatch_start(const struct stopwatch *stopwatch, struct error *err);

/* Queues the second, and waits for it. */
bool stopwatch_stop(const struct stopwatch *stopwatch, double *elapsed_us, struct error *err);
