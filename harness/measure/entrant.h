/* A build, loaded and ready to run the case's timed launches. */
#pragma once

#include "measure/guards.h"
#include "measure/state.h"
#include "measure/twins.h"

/* What all of a case's entrants share. */
struct stage {
    struct arena *arena;
    struct workshop workshop;
    struct scene scene;
    struct state state;
    struct twins *twins; /* NULL until there are any */
    bool repeatable;     /* a second run on the first one's output does just the same */
};

/* A variant's own copy of one texture. */
struct storage {
    gpu_address address;
    struct gpu_kernel *store;
};

struct trial;

struct entrant {
    struct stage *stage;
    const struct build *build;
    struct gpu_module *module;
    struct gpu_kernel **kernels; /* for each of the scene's launches */
    struct view view;
    char *block;
    gpu_address tables;
    struct storage *storage; /* for each texture, or NULL */

    const struct entrant *baseline; /* whose time sets the scale of its noise */
    double first_run_us;            /* of a baseline, roughly */
    const struct trial *trial;
    const char *step;   /* that takes the blame for it */
    double *samples_us; /* from the race */
};

/* What a block needs besides the stage. Each method reads only its own part. */
struct block_values {
    const struct observation *flat; /* the dummy's constants */
    gpu_address point_cells, fetch_cells, read_back, seen;
    const bool *redirected; /* sites; NULL for none */
    uint32_t loop_limit;
};

/* The baseline's entrant comes first: it runs the setup launches, and captures the state. */
struct entrant *entrant_load(struct stage *stage, const struct build *build, struct error *err);

/* Fills the run-time block, and hands it over. Needed before any run, except the baseline's. */
bool entrant_set_block(struct entrant *entrant, const struct block_values *values,
                       struct error *err);

/* Queues the return to the starting state. */
bool entrant_restore(const struct entrant *entrant, struct error *err);

/* Queues the timed launches. `launches`, unless NULL, gets their numbers for the timer. */
bool entrant_run(const struct entrant *entrant, index_list *launches, struct error *err);

/* Runs once from the starting state, waits, and notes what changed (see state_watch). */
bool entrant_try(const struct entrant *entrant, uint32_t *changes, struct error *err);

/* Queues what comes before a measured run: restoring, then warming or emptying the caches. */
bool entrant_get_ready(const struct entrant *entrant, bool warm_up, struct error *err);

/* The lowest share, over its launches, of a multiprocessor's threads that can be resident. */
double entrant_occupancy(const struct entrant *entrant);

/* Whether as many blocks run at once as for the other, in every launch. */
bool entrant_is_level(const struct entrant *entrant, const struct entrant *other);
