/* The program's calls to the driver that matter to a capture, as CUPTI reports them. */
#pragma once

#include "capture/tracker.h"

#include <cupti.h>

/* Ends with CUPTI_DRIVER_TRACE_CBID_INVALID. */
extern const CUpti_CallbackId CALLS_WATCHED[];

/* Before the call, as another thread may be given the same handle as soon as it is done. */
void calls_note_release(struct tracker *tracker, CUpti_CallbackId id,
                        const CUpti_CallbackData *call);

/* After a call that succeeded. */
void calls_note_creation(struct tracker *tracker, CUpti_CallbackId id,
                         const CUpti_CallbackData *call);

/* Its function is NULL if the call is no launch. */
struct launch calls_read_launch(CUpti_CallbackId id, const CUpti_CallbackData *call);
