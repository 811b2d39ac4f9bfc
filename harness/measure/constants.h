/* The dummy's constants, and what the probe shows them to steer. */
#pragma once

#include "judge/steering.h"
#include "measure/measurement.h"

/* A probe with some sites on flat textures, set against its run on the real ones. */
struct flat_run {
    const struct observation *seen;
    struct steering steering;
    struct work_gap gap;
    uint32_t changes; /* see state_watch */
};

/* Makes the measurement's flat textures, with one constant for each site. */
bool constants_create(struct measurement *measurement, struct error *err);

/* Whether spreading them (see SPREAD_CONSTANTS) could help, and would fit in memory. */
bool constants_can_spread(const struct measurement *measurement);

/* Runs a probe with these sites on flat textures. Its run on the real ones must have been made. */
bool constants_compare(struct measurement *measurement, struct probe *probe, const bool *sites,
                       struct flat_run *run, struct error *err);

/* One launch of a probe with these sites on flat textures; NULL for none. For `changes`, see
 * state_watch. */
const struct observation *constants_probe(const struct measurement *measurement,
                                          const struct probe *probe, const bool *sites,
                                          uint32_t *changes, struct error *err);
