/* Times entrants against each other, in rounds that each have them all in a new order, so that
 * drift falls on all alike. */
#pragma once

#include "measure/entrant.h"

typedef LIST(struct entrant *) entrant_list;

struct race {
    struct arena *arena;
    struct gpu *gpu;
    entrant_list entrants;
    uint64_t seed;
    bool stays_cached; /* all that the entrants touch fits in L2 together */
    /* Each sample is announced and waited for. Slower, but a fault then has a name. */
    bool one_by_one;
};

/* Fills each entrant's samples. A pilot, which is thrown away, fixes the number of rounds. */
bool race_run(const struct race *race, size_t *rounds, struct error *err);
