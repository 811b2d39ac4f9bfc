/* Gets CUPTI's records of kernels into the timeline, and that onto the disk. A program may end at
 * any moment, by a signal or by _exit, so this is done every 50 ms and after the program has waited
 * for the device. A process has one of these. */
#pragma once

#include "base/error.h"
#include "capture/recording/settings.h"

#include <cupti.h>

/* The calls that end a context, wait for the device or switch the profiler. Ends with
 * CUPTI_DRIVER_TRACE_CBID_INVALID. */
extern const CUpti_CallbackId ACTIVITY_WATCHED[];

bool activity_start(const struct settings *settings, struct error *err);

/* Before and after any call. It may wait for CUPTI's thread. Gives whether the call is one of ours.
 */
bool activity_note_call(CUpti_CallbackId id, const CUpti_CallbackData *call);

/* Collects the times of all launches that have ended. */
void activity_flush(void);

/* The program launches on this GPU. The text must last. */
void activity_note_gpu(const char *uuid);

/* We have held the program up for so long. */
void activity_add_pause(double seconds);

/* All such pauses so far. */
double activity_paused_s(void);
