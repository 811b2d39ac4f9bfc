/* The kernels that a program launches: which of them are wanted, and how often each ran. */
#pragma once

#include "capture/track/tracker.h"

/* NULL if the driver does not know it, or if it cannot matter yet. */
struct kernel *kernel_identify(struct tracker *tracker, CUfunction launched);

/* As sm_90 is 90. */
int kernel_architecture(const struct tracker *tracker);

/* Writes the tally's line, or writes it again with its new counts. */
void tally_save(struct tracker *tracker, struct tally *tally);

/* The one buffer of arguments that a launch's `extra` names, or NULL. */
const char *kernel_packed_arguments(void **extra);
