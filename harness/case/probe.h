/* Runs the builds that count, such as the probe and the shadow, and reads their counters. */
#pragma once

#include "case/block.h"

struct probe {
    struct runner *runner;
    gpu_address counters;
    size_t point_cells, fetch_cells, read_back, seen; /* offsets in them */
    size_t bytes;
    /* Its run on the real data. Once there is one, a loop that far outruns it is cut short. */
    const struct observation *real;
    const struct observation *real_again; /* NULL until a difference has to be confirmed */
};

bool probe_load(struct device_case *device, const struct build *build, struct probe *probe,
                struct error *err);

struct probe_run {
    const struct flat_textures *flat_textures;
    const bool *redirected; /* the sites that read those, or NULL */
    bool skips_restore;     /* so it starts from the last run's output */
    uint32_t *changes;      /* see state_watch */
};

/* How many times longer than with the real data a loop may run. */
enum { RUNAWAY_FACTOR = 32 };

const struct observation *probe_observe(const struct probe *probe, struct probe_run run,
                                        struct error *err);

struct shadow_report {
    uint64_t fetches, mismatches;
    double worst_error;
    size_t worst_fetch;
};

/* Runs a usage build, on the probe's counters. Gives each site's TC_USAGE flags. */
const uint32_t *probe_usage(const struct probe *probe, struct runner *usage, struct error *err);

/* Runs a shadow build, on the probe's counters. */
bool probe_shadow(const struct probe *probe, struct runner *shadow, struct shadow_report *report,
                  struct error *err);
