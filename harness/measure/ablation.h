/* An ablation on the GPU: the dummies for all the sites or for one, their baseline, and the checks
 * that they do the kernel's work. */
#pragma once

#include "builds/planner.h"
#include "judge/cost.h"
#include "measure/trace.h"

struct dummy {
    const struct runner *runner;
    const struct timing *timing;
    bool has_baseline_occupancy;
};

struct ablation {
    struct ablation_plan *plan;
    struct step step;
    struct about about;

    /* Its basis (basis.h): */
    const struct tape *tape;   /* that its dummies follow, or NULL */
    const struct probe *probe; /* that does their work, when it is turned to flat textures */
    struct flat_run flat_run;  /* of that probe */

    bool entered; /* all below is there, and in the race */
    /* Those forms of the guard that could be built, in order: how many in all, and how many of the
     * first PLAIN_FORMS and UNVARIED_FORMS. */
    size_t forms, plain_forms, unvaried_forms;
    struct dummy once[GUARD_FORM_COUNT], twice[GUARD_FORM_COUNT], doubled_tape[GUARD_FORM_COUNT];
    struct dummy taped_kernel; /* no dummy, but held to the same occupancy */
    const struct timing *flat; /* NULL unless the flat run is its baseline */
    bool has_wrong_output;     /* the check `flat-output` failed, so it gives no cost */
};

/* The one for all the sites comes first. If it is missing, so are the others. */
typedef LIST(struct ablation) ablation_list;

/* Once the builds are made: loads and checks them, and enters them in the race. */
bool ablation_enter(struct measurement *measurement, struct ablation *ablation, struct error *err);

/* What the race and the probe have shown of an ablation that was entered. */
struct cost_evidence ablation_evidence(const struct measurement *measurement,
                                       const struct ablation *ablation);

/* The dummy that counts, among the first so many forms of the guard. */
const struct dummy *ablation_fastest(const struct measurement *measurement,
                                     const struct ablation *ablation, size_t forms);
