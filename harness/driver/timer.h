/* Kernels' durations by the GPU's own timestamps, through CUPTI's activity records. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct gpu;

/* How far a launch's time may be off, however often it is taken: the timestamps' step of 32 ns, and
 * the error of the offset below. */
#define TIMER_RESOLUTION_US 0.1

/* How often work is run again if CUPTI could not time it. */
enum { TIMER_RETAKES = 3 };

enum timer_mode {
    /* The usual one. A timestamp is taken before the launch and after it, and its code is as built.
     */
    TIMER_SERIAL,
    /* As a profile takes them. CUPTI adds work to every block, which can double a kernel's time. */
    TIMER_CONCURRENT,
    TIMER_OFF,
};

bool timer_start(struct gpu *gpu, struct error *err);

/* False under another tool, such as compute-sanitizer, which has the GPU's tracing to itself.
 * Nothing below may be called then. */
bool timer_runs(const struct gpu *gpu);

/* Waits for all work, and forgets the launches so far. */
bool timer_switch(struct gpu *gpu, enum timer_mode mode, struct error *err);

/* What a serial record adds to a launch's time. Readings leave it out from now on. */
void timer_set_offset(struct gpu *gpu, double offset_us);

/* The number that the next launch will have in the next reading. */
size_t timer_next_launch(const struct gpu *gpu);

/* Waits for all work. Gives the duration of each launch since the last reading, or NaN where CUPTI
 * could not take it. */
bool timer_read(struct arena *arena, struct gpu *gpu, double **durations_us, struct error *err);

/* The same, but the next reading has these launches too. */
bool timer_peek(struct arena *arena, struct gpu *gpu, double **durations_us, struct error *err);

/* Waits for all work, and forgets the launches so far. */
bool timer_discard(struct gpu *gpu, struct error *err);
