/* Waiting for the device while the program's thread is held. A kernel may itself be waiting for
 * that thread's next step, so the wait ends early after the launch of one that may poll memory. */
#pragma once

#include "capture/track/tracker.h"

/* Like cuCtxSynchronize. Gives CUDA_ERROR_NOT_READY if it gave up. */
CUresult wait_for_device(struct tracker *tracker, CUcontext context);

/* Reads from the kernel's code whether it may poll. */
enum polling wait_find_polling(struct arena *arena, const struct kernel *kernel);

/* After a launch, or just before one that is waited for. `kernel` is NULL if it is not known. */
void wait_note_launch(struct tracker *tracker, const struct kernel *kernel,
                      const struct launch *launch);
