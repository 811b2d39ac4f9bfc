#include "case/step.h"

#include <string.h>

const struct step STEP_COMPILE = {"compile", .on_host = true, .vital = true};
const struct step STEP_DATA = {"data", .on_host = true, .vital = true};
const struct step STEP_BASELINE = {"texture", .vital = true, .is_baseline = true};
const struct step STEP_PROBE = {.name = "probe"};
const struct step STEP_REPEAT = {.name = "repeat"};
const struct step STEP_DUMMY = {.name = "dummy"};
const struct step STEP_SPREAD = {.name = "spread constants"};
const struct step STEP_NOT_ZERO = {.name = "constants other than 0"};
const struct step STEP_WITNESS = {.name = "witness"};
/* To skip it is to run the race a sample at a time, each under its runner's own step. */
const struct step STEP_RACE = {"race", .shared = true};
const struct step STEP_COUNTERS = {.name = "counters"};
const struct step STEP_USAGE = {.name = "usage"};

struct step step_named(struct arena *arena, const char *prefix, const char *name)
{
    return (struct step){.name = arena_format(arena, "%s:%s", prefix, name)};
}

struct step step_within(struct arena *arena, const char *part, struct step whole)
{
    return (struct step){.name = arena_format(arena, "%s of %s", part, whole.name)};
}

void step_announce(const struct step_log *log, struct step step)
{
    log->announce(log->context, step);
}

const char *step_begin(const struct step_log *log, struct step step)
{
    LIST_EACH (skip, &log->skips)
        if (strcmp(skip->step, step.name) == 0)
            return skip->reason;
    step_announce(log, step);
    return NULL;
}
