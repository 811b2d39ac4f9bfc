/* When the texels of each texture may have changed. A tuned kernel reads a converted copy, which
 * must be made again after each change, so `profile --tune` counts how often its launches meet one,
 * and `try` converts again. Where it cannot be known what a call writes, all that it could write
 * counts as changed. */
#pragma once

#include "capture/track/tracker.h"

#include <cupti.h>

/* The calls other than launches that write memory, or share it. Ends with
 * CUPTI_DRIVER_TRACE_CBID_INVALID.
 */
extern const CUpti_CallbackId WRITES_WATCHED[];

bool writes_is_watched(CUpti_CallbackId id);

/* For a call that is watched. */
void writes_note_call(struct tracker *tracker, CUpti_CallbackId id, const CUpti_CallbackData *call);

/* The stream in which a copy or a memset writes. NULL for the legacy one, and for any other call.
 */
CUstream writes_stream(CUpti_CallbackId id, const CUpti_CallbackData *call);

/* Gives an object a new version, or all of them. */
void writes_mark(struct tracker *tracker, struct object *object);
void writes_mark_all(struct tracker *tracker);

/* Whether another process or API may write its texels. */
bool writes_may_be_unseen(const struct tracker *tracker, const struct object *texture);

/* From now on, an object with no handle follows the writes to this constant of the kernel's. */
void writes_watch_constant(struct tracker *tracker, const struct kernel *kernel, CUcontext context,
                           CUdeviceptr address, size_t bytes);

/* `memory` is an array's handle or an address. */
void writes_note_memory(struct tracker *tracker, uint64_t memory, bool is_array);

/* The array or the address that a copy writes; 0 for the host's memory. */
uint64_t writes_destination(const CUDA_MEMCPY3D *copy);

/* Notes what the launch may write. `kernel` is NULL if it is not known. */
void writes_note_launch(struct tracker *tracker, struct kernel *kernel,
                        const struct launch *launch);

/* For a launch of a kernel that fetches: adds 1 to counts[1 + i] if the texture of its i-th handle
 * has changed since the kernel last read it, and to counts[0] if any has. */
void writes_count_fresh(struct tracker *tracker, struct kernel *kernel, const struct launch *launch,
                        uint64_t *counts);

/* Where the kernel gets its handles. It must have code. */
const struct uses *writes_uses(struct tracker *tracker, struct kernel *kernel);

/* The number, from 1, of the parameter that holds this handle; 0 if it lies elsewhere. */
size_t writes_parameter(const struct kernel *kernel, const struct handle_use *use);
