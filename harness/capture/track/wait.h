/* Waiting for the device while the program's thread is held. A kernel may itself be waiting for
 * that thread's next step, so the wait ends early if the program has a kernel that polls memory. */
#pragma once

#include "capture/track/tracker.h"

/* Like cuCtxSynchronize. Gives CUDA_ERROR_NOT_READY if it gave up. */
CUresult wait_for_device(struct tracker *tracker, CUcontext context);

/* Whether the kernel reads global memory in a way that sees another's later store. */
bool wait_kernel_polls(struct arena *arena, const struct kernel *kernel);
