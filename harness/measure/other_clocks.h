/* The user's kernel by other clocks than the race's, for the cases whose plans ask for them. */
#pragma once

#include "measure/measurement.h"

/* After the race: by CUDA events with CUPTI off, which is how a user would check it. The cases take
 * turns, and each gets its ratio to `baseline_case` unless that is NULL. */
bool other_clocks_use_events(struct measurement *const *cases, size_t count,
                             const struct measurement *baseline_case, struct error *err);

/* After the race: by the concurrent records that a profile takes of the user's program. Also gives
 * the outcome its `overheads`. */
bool other_clocks_use_concurrent_records(struct measurement *measurement, struct error *err);
