/* The dummy of a .cubin source: its machine code with the fetches overwritten. No probe can be
 * built to compare their work, so there is one only if the disassembly shows the work unchanged. */
#pragma once

#include "kernel/workload.h"

struct machine_dummy {
    struct span cubin;      /* empty if there is none */
    bool indexes_constants; /* a kernel reads a table in constant memory */
    bool has_handle_loop;   /* see overwrite_leaves_handle_loop */
};

/* Where a cost is asked for and there can be none, adds the finding `no-cost`. */
struct machine_dummy machine_dummy_make(struct arena *arena, const struct workload *workload,
                                        struct outcome *outcome);
