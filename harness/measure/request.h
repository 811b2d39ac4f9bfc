/* What a caller gives to have one case measured. */
#pragma once

#include "case/step.h"
#include "kernel/plan.h"

struct tuning;

/* A buffer, or the linear copy of a surface's level. */
struct inspected {
    gpu_address address;
    size_t bytes;
    bool is_racy; /* two runs on the same data left it different, by more than rounding */
};

struct case_request {
    const struct plan *plan;
    bool is_baseline; /* the other cases of its race get their time's ratio to this one */
    bool once;        /* it is not measured, only run: see once.h */
    bool only_tunes;  /* it has been measured before, and needs no race of its own */
    bool will_tune;   /* now or later, so what tuning needs first is built beside the probe */
    struct step_log log;
    /* Unless NULL, sees the plan's buffers and then its surfaces after one run of each variant, and
     * of "probe", which is the second run on the same data. It gets the log's context. */
    bool (*inspect)(void *context, const char *variant, const struct inspected *memory,
                    struct error *err);
    /* Unless NULL, is called after the race to try changes (tuning.h). Likewise. */
    bool (*tune)(void *context, struct tuning *tuning, struct error *err);
};
