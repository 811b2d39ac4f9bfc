/* Which values a trace must record, so that a dummy which is given them does the real run's work.
 *
 * Fetched values flow through registers and memory into branches, predicates, addresses and the
 * coordinates of fetches that stay. A decision is one instruction's result on that way. Together,
 * the decisions cut every such way, and are the cheapest set that does. */
#pragma once

#include "judge/observation.h"
#include "ptx/fetch.h"
#include "ptx/points.h"

struct decision {
    const struct function *kernel;
    const struct statement *statement;
    struct span name;  /* of the register that it writes */
    bool is_predicate; /* otherwise it has 32 bits, and is usually an index */
    double executions;
};

typedef LIST(struct decision) decision_list;

struct decision_request {
    const struct module *module;
    const bool *functions; /* those that the kernels reach */
    const struct points *points;
    const struct observation *real; /* says how often each instruction executes */
    const fetch_list *fetches;
    const bool *replaced; /* for each fetch */
    /* Whether to follow values through global memory and surfaces. Nearly every kernel stores some
     * there, so every load would count as fetched. A trace does so only for launches that feed
     * each other. */
    bool through_global_memory;
    bool slow_paths; /* the operands of divisions and square roots count as steering too */
    /* NULL unless there is one launch. No fetch and no `ld.global.nc` may then read what it stores,
     * nor the statements of its kernel that have `reads_input` (kernel/inputs.h). */
    const struct function *only_kernel;
    const bool *reads_input;
};

/* In the order of the text. There are none if the values steer nothing. False if some way cannot be
 * cut, as when it lies within a function that is not inlined. */
bool decisions_find(struct arena *arena, const struct decision_request *request,
                    decision_list *decisions);
