/* The program's calls to the driver that matter to a capture, as CUPTI reports them. */
#pragma once

#include "capture/snapshot/choice.h"

#include <cupti.h>

#define CALL(name) CUPTI_DRIVER_TRACE_CBID_##name
#define PARAMS(name) ((const name##_params *)call->functionParams)

/* Ends with CUPTI_DRIVER_TRACE_CBID_INVALID. */
extern const CUpti_CallbackId CALLS_WATCHED[];

/* Before the call, as another thread may be given the same handle as soon as it is done. */
void calls_note_release(struct tracker *tracker, CUpti_CallbackId id,
                        const CUpti_CallbackData *call);

/* After a call that succeeded. */
void calls_note_creation(struct tracker *tracker, CUpti_CallbackId id,
                         const CUpti_CallbackData *call);

bool calls_is_launch(CUpti_CallbackId id);
bool calls_is_unload(CUpti_CallbackId id);

/* Its function is NULL if the call is no launch. */
struct launch calls_read_launch(CUpti_CallbackId id, const CUpti_CallbackData *call);

/* Those of a launch, with what it inherits from its stream. */
struct attributes calls_read_attributes(const struct stream_driver *driver, CUpti_CallbackId id,
                                        const CUpti_CallbackData *call);

/* The stream that a call means by this argument. */
CUstream calls_stream(const CUpti_CallbackData *call, CUstream given);

/* Before and after any call, whatever its result. */
void calls_note_stream_capture(struct choice *choice, CUpti_CallbackId id,
                               const CUpti_CallbackData *call);
