/* Screening: a rough time for each of many changes, from a few launches, so that only the best
 * need a race. A long launch is cut down to a sample of its blocks (builds/sample.h). */
#pragma once

#include "builds/builder.h"
#include "measure/measurement.h"

struct screen {
    const struct sample *sample; /* NULL if launches are whole */
    const struct runner
        *kernel; /* the user's; changes run in a copy of its `device`, for its grid */
    double kernel_us;
    size_t changes; /* that have been screened */
};

/* `whole_us` is the time of the user's kernel. NULL after a fault. */
struct screen *screen_create(struct measurement *measurement, struct builder *builder,
                             double whole_us, struct error *err);

/* Runs once from the starting state with no warm-up, and notes what changed, as runner_try does. */
bool screen_first_run(const struct runner *runner, double *time_us, struct error *err);

/* A change's time over the kernel's, given that of its first run. This overwrites the outputs. */
bool screen_ratio(struct screen *screen, const struct runner *changed, double first_us,
                  double *ratio, struct error *err);

/* The step, with a limit past which a run that may never end is taken to hang. */
struct step screen_limit(const struct measurement *measurement, struct step step);
