/* An injected library that sees no copy or memset, so that `try` leaves its copies stale. */
#include "capture/track/writes.h"

__typeof__(writes_note_call) __wrap_writes_note_call;

void __wrap_writes_note_call(struct tracker *tracker, CUpti_CallbackId id,
                             const CUpti_CallbackData *call)
{
    (void)tracker, (void)id, (void)call;
}
