/* Makes and checks traces: records of what fetched values decide in the real run, which a dummy can
 * follow. docs/reference/method.md explains them. */
#pragma once

#include "builds/builder.h"
#include "case/tape.h"
#include "measure/constants.h"

/* For all of a case's tapes together. Each also has a second copy. */
enum { MOST_TAPE_MIB = 4096 };

struct trace {
    /* What is asked for: */
    const bool *sites;
    struct step step;
    bool slow_paths; /* the operands of divisions and square roots are recorded too */

    /* What came of it. Unless the check passed, there is no trace, and the check says why. */
    struct check check;
    struct tape *tape;
    size_t counted_bytes; /* its part of the measurement's tape_bytes */
    struct probe probe;   /* that follows the tape */
    struct flat_run run;  /* of that probe */
};

typedef LIST(struct trace *) trace_list;

/* Takes the traces through each stage together, so that their builds are made side by side. False
 * only if nothing more can be measured. */
bool traces_make(struct measurement *measurement, struct builder *builder, trace_list traces,
                 struct error *err);

/* Frees its tape, and gives that room to the case's others. */
void trace_discard(struct measurement *measurement, struct trace *trace);

/* The decisions that values from these sites steer (see decisions_find). */
bool trace_find_decisions(const struct measurement *measurement, const bool *sites, bool slow_paths,
                          decision_list *decisions);

/* Whether the PTX has any way from these sites' values to something that they could steer, even
 * through global memory or to a slow path. */
bool trace_may_steer(struct measurement *measurement, const bool *sites);
