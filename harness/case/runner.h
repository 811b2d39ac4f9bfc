/* A build that is loaded on the GPU, ready to run the case's timed launches. */
#pragma once

#include "case/storage.h"

/* By the GPU's clock. NaN where that is not known. */
struct run_time {
    double total_us, longest_launch_us;
};

struct runner {
    struct device_case *device;
    const struct build *build;
    struct gpu_module *module;
    struct gpu_kernel **kernels; /* for each of the case's launches */
    struct view view;
    char *block;                 /* the run-time block; see block.h */
    gpu_address tables;          /* of texture records, if the block needs them */
    struct tape_parameter *tape; /* TAPE_COPIES for each launch, if the build has a tape */
    storage_list storage;        /* that the user's own variants keep */
    struct run_time *last_try;   /* what runner_try took */
};

/* The user's own code comes first: this runs the setup launches in it, and takes what they leave as
 * the state from which every run starts. */
struct runner *runner_load_baseline(struct device_case *device, const struct build *build,
                                    struct error *err);

/* Fails with the build's reason if it is not ready. It cannot run until its block is set. */
struct runner *runner_load(struct device_case *device, const struct build *build,
                           struct error *err);

/* Queues the return to the starting state. */
bool runner_restore(const struct runner *runner, struct error *err);

/* Queues the timed launches. `launches`, unless NULL, gets their numbers for the timer. Each is
 * then waited for, and starts on an idle GPU: work that the host queues meanwhile adds up to 1 us.
 */
bool runner_run(const struct runner *runner, index_list *launches, struct error *err);

/* Runs once from the starting state, waits, and notes its time and what changed (see state_watch).
 */
bool runner_try(const struct runner *runner, uint32_t *changes, struct error *err);

/* Queues what comes before a measured run: restoring, then warming or emptying the caches. */
bool runner_get_ready(const struct runner *runner, bool warm_up, struct error *err);

/* Gets ready and times one run, and does so again if CUPTI loses the time. NaN if it always does.
 */
bool runner_time(const struct runner *runner, bool warm_up, double *time_us, struct error *err);

/* The lowest share, over its launches, of a multiprocessor's threads that can be resident. */
double runner_occupancy(const struct runner *runner);

/* Whether as many blocks run at once as for the other, in every launch. */
bool runner_has_occupancy_of(const struct runner *runner, const struct runner *other);
