/* Runs the probe and the shadow probe, and reads their counters. */
#pragma once

#include "measure/entrant.h"

/* Device memory for the counters of both. */
struct probe_memory {
    gpu_address start;
    size_t point_cells, fetch_cells, read_back, seen, bytes; /* offsets */
};

bool probe_allocate(struct stage *stage, struct probe_memory *memory, struct error *err);

struct probe_run {
    const bool *redirected;         /* the sites that read their twins, or NULL */
    const struct observation *real; /* if given, a loop that far outruns it is cut short */
    bool carries_on;                /* from the last run's output, not from the starting state */
    uint32_t *changes;              /* see state_watch */
};

/* How many times longer than with the real data a loop may run. */
enum { RUNAWAY_FACTOR = 32 };

const struct observation *probe_observe(struct entrant *probe, const struct probe_memory *memory,
                                        struct probe_run run, struct error *err);

struct shadow_report {
    uint64_t fetches, mismatches;
    double worst_error;
    size_t worst_fetch;
};

bool probe_shadow(struct entrant *shadow, const struct probe_memory *memory,
                  struct shadow_report *report, struct error *err);
