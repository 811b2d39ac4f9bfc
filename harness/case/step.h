/* A step is a piece of work that is announced before it starts. If this process then faults or
 * hangs, the supervisor (lua/texcost/run/engine.lua) blames that step, and starts another
 * process that skips it. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct step {
    const char *name; /* tells it from the case's other steps, and decides nothing */
    bool on_host;     /* it runs no kernel, so --timeout does not apply */
    bool vital;       /* it cannot be skipped: the case fails with it */
    bool is_baseline; /* it runs the user's kernel, whose time sets the limit for slower steps */
    bool shared;      /* by all the cases of a race */
    double seconds;   /* unless 0, it has hung if it takes longer, whatever --timeout allows */
};

extern const struct step STEP_COMPILE, STEP_DATA, STEP_BASELINE, STEP_PROBE, STEP_REPEAT,
    STEP_DUMMY, STEP_SPREAD, STEP_NOT_ZERO, STEP_WITNESS, STEP_RACE, STEP_COUNTERS, STEP_USAGE;

/* The step of a "site", a "variant" or a "change". Users choose those names, so the prefix keeps
 * them apart from each other and from the steps above. */
struct step step_named(struct arena *arena, const char *prefix, const char *name);

/* A part of a step that can be skipped alone. */
struct step step_within(struct arena *arena, const char *part, struct step whole);

/* A step that hung or faulted in an earlier process. */
struct skip {
    const char *step, *reason;
};

/* One case's link to the supervisor. */
struct step_log {
    LIST(struct skip) skips;
    void (*announce)(void *context, struct step step);
    void *context;
};

void step_announce(const struct step_log *log, struct step step);

/* Announces the step and gives NULL; or, if it must be skipped, gives the reason. */
const char *step_begin(const struct step_log *log, struct step step);
