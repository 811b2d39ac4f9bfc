/* Times runners against each other, in rounds that each have them all in a new order, so that
 * drift falls on all alike. */
#pragma once

#include "case/runner.h"
#include "case/step.h"

/* One entry in a race. A runner with two entries is timed against itself. */
struct timing {
    const struct runner *runner;
    const struct timing *baseline; /* whose time sets the scale of this one's noise */
    double first_run_us;           /* of a baseline, roughly */
    const struct step_log *log;
    struct step step;   /* that is blamed if it faults */
    double *samples_us; /* one for each round, after the race */
    /* One launch is enough for it, if the race shows that times repeat. Its samples are then all
     * that one, which may be off by `lone_error_us`. That is 0 if it was raced after all. */
    bool is_minor;
    double lone_error_us;
};

typedef LIST(struct timing *) timing_list;

struct race {
    struct arena *arena;
    struct gpu *gpu;
    timing_list timings;
    uint64_t seed;
    struct step step;  /* that is announced again as the race goes on */
    bool stays_cached; /* all that the runners touch fits in L2 together */
    /* Each sample is announced and waited for. Slower, but a fault is then blamed on one runner. */
    bool one_by_one;
};

/* Whether the kernel is so long that each launch of it is worth saving. */
bool race_seems_long(const struct timing *baseline);

/* Fills each timing's samples, in as few rounds as the noise allows. */
bool race_run(const struct race *race, size_t *rounds, struct error *err);
