/* Places in the program's own files: which of its lines changed a texture's texels, and when the
 * file that holds some code was built. `best.patch` needs both. */
#pragma once

#include "capture/track/tracker.h"

/* The calls that led to the driver on this thread. Unwinding takes microseconds, so in a program
 * that asks often, most answers are NULL. */
struct callers *callers_now(struct tracker *tracker);

/* Writes the fact `write`, once for each place and handle. `callers` may be NULL. */
void callers_report_write(struct tracker *tracker, struct callers *callers,
                          const struct kernel *kernel, size_t parameter, size_t offset);

/* When the executable or library that is mapped at this address was last written, in nanoseconds
 * since 1970. It is 0 if there is none. */
uint64_t callers_built_ns(const void *address);
