/* One case on its way to the race: what all its steps need, and what they all do with it. */
#pragma once

#include "case/probe.h"
#include "case/race.h"
#include "case/tape.h"
#include "measure/request.h"

struct measurement {
    const struct case_request *request;
    struct outcome *outcome;
    struct device_case device;

    /* From the first steps (observe.h): */
    struct timing *baseline, *again; /* the user's kernel, which also races itself */
    struct probe probe;

    struct flat_textures *flat_textures; /* NULL unless there is a dummy (constants.h) */
    const struct tape *whole_tape;       /* that the dummy for all the sites follows, or NULL */
    size_t tape_bytes;                   /* of all tapes so far */
    const bool *reads_input;             /* see kernel/inputs.h; NULL until it is needed */
    timing_list timings;                 /* all that will race */
};

/* What a finding about the search for changes has as its variant. No variant has this name. */
#define TUNING_NAME "texcost tune"

void measurement_announce(const struct measurement *measurement, struct step step);

/* Announces a step. If it must be skipped, returns false, with a finding if it is a variant's. */
bool measurement_begin(struct measurement *measurement, struct step step, struct about about);

/* Adds a finding for a variant's failure. False after a fault, which ends the process. */
bool measurement_note_failure(struct measurement *measurement, struct about about,
                              const struct error *err);

/* Loads the harness's own kernels, unless an earlier case has. */
bool measurement_load_tools(const struct measurement *measurement, struct gpu *gpu,
                            struct error *err);

/* Enters a runner in the race. */
struct timing *measurement_enter(struct measurement *measurement, const struct runner *runner,
                                 struct step step);

/* Shows the caller the buffers that a variant's run has just left. */
bool measurement_inspect(const struct measurement *measurement, const char *variant,
                         struct error *err);

/* Adds a variant's registers, memory and occupancy to the outcome. */
void measurement_describe(struct measurement *measurement, const char *variant,
                          const struct runner *runner);

/* The timer's resolution, for the sum of the timed launches. */
double measurement_timer_step_us(const struct measurement *measurement);

/* Whether a runner passes the check `occupancy`. */
bool measurement_has_baseline_occupancy(const struct measurement *measurement,
                                        const struct runner *runner);

/* Adds that check to the outcome, and a finding if it fails. */
void measurement_check_occupancy(struct measurement *measurement, const struct runner *runner,
                                 struct about about);
