/* Whether fetched values steer a kernel: whether it does other work on flat textures than on the
 * real ones. */
#pragma once

#include "judge/observation.h"
#include "ptx/fetch.h"
#include "ptx/points.h"

/* Two runs on the same data. If there was only one, both point to it. */
struct observed_twice {
    const struct observation *first, *second;
};

struct compared_runs {
    const struct points *points;
    const fetch_list *fetches;
    const bool *replaced; /* for each fetch */
    struct observed_twice real, flat;
};

/* How the work on flat textures differs from the work on the real ones. */
struct steering {
    double work_difference; /* in executed instructions, as a share of the real run's */
    bool control;           /* that difference is large enough to matter */
    bool accesses;          /* loads, stores or fetches that stay go elsewhere */
    bool replaced_fetches;  /* fetches that the dummy replaces go elsewhere */
    bool any;               /* some counter differs, perhaps only by chance */
    bool unsteady_blocks, unsteady_addresses; /* some counters could not be compared */
};

struct steering steering_find(const struct compared_runs *runs);

/* How far the flat run's work is from the real run's. It counts warps, as time does: a branch that
 * a third of the threads take is one that nearly every warp takes. */
struct work_gap {
    double difference; /* in issued instructions, as a share of the real run's */
    double scale;      /* the real run's instructions over the flat run's */
    double slow_paths; /* what the flat run adds in them, as a share of the real run's work */
};

struct work_gap steering_gap(const struct points *points, const struct observation *real,
                             const struct observation *flat);

/* Whether two observations agree in every count and sum. */
bool steering_same_work(const struct points *points, size_t fetches, const struct observation *a,
                        const struct observation *b);
