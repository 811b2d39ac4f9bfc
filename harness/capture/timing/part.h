/* The part of the program that a profile counts: after a delay, inside an NVTX range, between the
 * calls of the profiler API, or any of these together. Without such settings it is all of it.
 * NVTX may start before CUDA does, so a process has one part, which reads the settings itself. */
#pragma once

#include <stdbool.h>

/* Whether a launch by this thread counts now. */
bool part_has_thread(void);

/* Whether one by any thread may. */
bool part_is_open(void);

/* How long it has been open, in all. */
double part_seconds(void);

/* For cuProfilerStart and cuProfilerStop. */
void part_switch_profiler(bool is_on);

/* The range begins or ends, with a change of 1 or -1, for this thread or for all. */
void part_change_range(int change, bool is_this_threads);

/* No later launch counts. */
void part_close(void);

/* The name of the range, or NULL. */
const char *part_range(void);
