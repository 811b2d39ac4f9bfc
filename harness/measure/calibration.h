/* What is learnt of the clocks from kernels of known length. Each function takes a reading of the
 * timer. */
#pragma once

#include "driver/gpu.h"
#include "judge/outcome.h"

/* Sets the timer's offset, so that a launch's time is what it adds to a stream of launches with
 * CUPTI off. */
bool calibration_set_offset(struct gpu *gpu, struct error *err);

/* Leaves the timer in its usual mode, unless it fails. */
bool calibration_read_overheads(struct gpu *gpu, struct overheads *overheads, struct error *err);

/* The multiprocessors' clock at this moment. NaN if it could not be timed. */
bool calibration_read_clock(struct gpu *gpu, double *clock_mhz, struct error *err);
