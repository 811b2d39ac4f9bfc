/* The kernels that a program launches: which of them are wanted, and how often each ran. */
#pragma once

#include "capture/track/tracker.h"

/* NULL if the driver does not know it, or if it cannot matter yet. */
struct kernel *kernel_identify(struct tracker *tracker, CUfunction launched);

/* As sm_90 is 90. */
int kernel_architecture(const struct tracker *tracker);

/* Writes the kernel's fact, with its counts as they now are. */
void kernel_save(struct tracker *tracker, struct kernel *kernel);
