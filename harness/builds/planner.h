/* Decides which builds a case needs. Measuring and compiling ahead both ask it: the one with what
 * the probe has seen, and the other before anything is known. */
#pragma once

#include "builds/builder.h"

/* How many sites get a cost of their own, unless the plan asks for all. */
enum { BUSIEST_SITES = 8 };

#define ALL_SITES SIZE_MAX

/* An ablation races dummies for some sites against a baseline, and gives those sites' cost. */
struct ablation_plan {
    size_t site;       /* or ALL_SITES */
    const bool *sites; /* a flag for each site that it replaces */

    /* Whoever has run the probe may set these before planner_request: */
    bool dropped;
    const struct tape_format *tape; /* values steer the work, and the dummies follow this */
    bool needs_flat; /* they steer it, and there is no tape: the baseline is the flat run */
    /* Launches are long, so there are no doubled guards, and the flat build replaces the probe. */
    bool is_lean;

    size_t forms; /* of the guard; each is built with the guard applied once, and twice */
    const struct build *once[GUARD_FORM_COUNT], *twice[GUARD_FORM_COUNT];
    const struct build *doubled_tape[GUARD_FORM_COUNT], *taped_kernel;
    const struct build *flat;
};

/* An alternative is another way to fetch, raced against the user's kernel: gmem, for one. */
struct alternative_plan {
    const struct variant_plan *variant;
    const struct variant_kind *kind;
    const struct build *timed;
    const struct build *shadow; /* NULL unless its values are checked */
};

struct build_plan {
    LIST(struct ablation_plan) ablations; /* for all sites, then for each, the busiest first */
    LIST(struct alternative_plan) alternatives;
    bool spreads; /* may be set before planner_request too (see SPREAD_CONSTANTS) */
};

/* Lists the ablations and alternatives, with no builds yet. The outcome's sites say how often each
 * executes, or that this is not known. */
struct build_plan planner_choose(struct arena *arena, const struct workload *workload,
                                 const struct outcome *outcome);

/* Requests their builds. */
void planner_request(struct builder *builder, const struct workload *workload,
                     struct build_plan *plan);
