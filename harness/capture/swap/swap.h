/* `texcost try` inside a program: runs a kernel's change in its place, by replacing the function of
 * a launch in CUPTI's callback. Some launches run the checked build, which gives the program the
 * texture unit's values. None is swapped until such a check has matched, which also shows that the
 * driver heeds the replacement. When in doubt, a launch runs as it is.
 * The caller holds the library's lock for each of these. */
#pragma once

#include "capture/timing/seen.h"

#include <cupti.h>

/* The calls to follow besides those of a profile. Ends with CUPTI_DRIVER_TRACE_CBID_INVALID. */
extern const CUpti_CallbackId SWAP_WATCHED[];

struct swapper *swap_create(struct tracker *tracker, struct seen *seen);

/* Whether the next two need to see this call. */
bool swap_follows(CUpti_CallbackId id);

/* They take the place of a profile's counting of launches. The first gives whether it has replaced
 * the launch, and the lock must then be kept until the second. */
bool swap_before_call(struct swapper *swapper, CUpti_CallbackId id, const CUpti_CallbackData *call);
void swap_after_call(struct swapper *swapper, CUpti_CallbackId id, const CUpti_CallbackData *call);

/* Before a context ends. */
void swap_forget_context(struct swapper *swapper, CUcontext context);
