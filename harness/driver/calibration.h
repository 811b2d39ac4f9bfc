/* What is learnt of the clocks from kernels of known length. Both functions take a reading of the
 * timer. */
#pragma once

#include "driver/gpu.h"

/* Sets the timer's offset, so that a launch's time is what it adds to a stream of launches with
 * CUPTI off. */
bool calibration_set_offset(struct gpu *gpu, struct error *err);

/* The multiprocessors' clock at this moment. NaN if it could not be timed. */
bool calibration_read_clock(struct gpu *gpu, double *clock_mhz, struct error *err);
