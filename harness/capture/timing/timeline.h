/* How long the program's launches take, by the GPU's timestamps, in streams and graphs alike.
 * They are summed by class and by duration, so the file does not grow with their number.
 * CUPTI's callbacks take no context, so a process has one timeline. */
#pragma once

#include "base/error.h"

#include <cupti.h>

/* The calls that end a context. Ends with CUPTI_DRIVER_TRACE_CBID_INVALID. */
extern const CUpti_CallbackId TIMELINE_WATCHED[];

/* `cupti` is the library's path. The rest of the times are saved as the process exits. */
bool timeline_start(const char *cupti, const char *folder, struct error *err);

/* Before any call. It saves the times of a context that is about to end, and may wait for CUPTI's
 * thread, so the caller must hold no lock. */
void timeline_before_call(CUpti_CallbackId id, uint32_t correlation);

/* Before every launch. The correlation is 0 for a kernel that a graph launches. */
void timeline_note_launch(uint32_t correlation, const char *symbol);

/* Launches that were made before the first such call cannot have fetched. */
void timeline_note_texture(uint32_t correlation);
