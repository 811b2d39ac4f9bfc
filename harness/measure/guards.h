/* The guards' judgements, as pure functions of what the GPU was seen to do. */
#pragma once

#include "measure/outcome.h"
#include "ptx/points.h"

struct fetch_observation {
    uint64_t executions, outside;
    uint32_t place_sum;
    uint32_t read_back[4];
    const uint8_t *seen; /* a flag for each texture, then one for handles that are none of them */
};

/* One launch of the probe. */
struct observation {
    uint64_t *points; /* a block's count, or the sum of an access's addresses */
    struct fetch_observation *fetches;
    uint32_t busiest_cell;
    bool runaway;    /* a loop ran past its limit, and was cut short */
    uint64_t *warps; /* for each block, how often a warp went through it */
};

/* Two runs on the same data; both the same one, if only one was made. */
struct observed_twice {
    const struct observation *first, *second;
};

/* How the work on flat textures differs from the work on the real ones. */
struct steering {
    double work_difference; /* in executed instructions, as a share of the real run's */
    bool control;           /* enough of it to matter */
    bool accesses;          /* loads, stores or fetches that stay go elsewhere */
    bool replaced_fetches;  /* fetches that the dummy replaces go elsewhere */
    bool any;               /* something differs at all: worth a second look */
    bool unsteady_blocks, unsteady_addresses; /* some could not be compared */
};

struct work {
    const struct points *points;
    const fetch_list *fetches;
    const bool *replaced; /* for each fetch */
    struct observed_twice real, flat;
};

struct steering guard_steering(const struct work *work);

/* How near the flat run's work is to the real run's. It counts warps, as time does: a branch that
 * a third of the threads take is one that nearly every warp takes. */
struct nearness {
    double difference; /* in issued instructions, as a share of the real run's */
    double scale;      /* the real run's instructions over the flat run's */
    double slow_paths; /* what the flat run adds in them, as a share of the real run's work */
};

struct nearness guard_nearness(const struct points *points, const struct observation *real,
                               const struct observation *flat);

struct flat_evidence {
    struct steering steering;
    struct nearness nearness;
    double texture_us, flat_us, dummy_us;
};

/* Widens a cost that was measured on flat textures to what it may be on the real ones. */
struct estimate guard_carry_over(struct estimate cost, struct flat_evidence evidence);

/* Widens a cost for a dummy that differs a little from the real run in its slow paths. */
struct estimate guard_allow_for(struct estimate cost, struct nearness nearness);

/* Whether two observations agree in every count and sum. */
bool guard_same_work(const struct points *points, size_t fetches, const struct observation *a,
                     const struct observation *b);

struct check guard_block_counts(struct arena *arena, struct steering steering);
struct check guard_addresses(struct steering steering);

struct output_evidence {
    uint32_t written; /* `enum difference` flags: the flat run's output against the start */
    uint32_t steady, unsteady; /* the dummy's output against the flat run's */
    bool has_atomics;
    bool mixed_formats; /* one instruction reads back different values from different twins */
};

struct check guard_flat_output(struct output_evidence evidence);

/* Floating-point instructions that ptxas adds, and that the two counts need not share. */
struct allowance {
    double in_fetches; /* which the dummy lacks */
    double predicated; /* which either may skip, depending on the values */
};

struct check guard_arithmetic(struct arena *arena, double baseline, double dummy,
                              struct allowance allowance);

struct timing_evidence {
    const double *baseline_us;
    size_t rounds, launches;
    struct estimate noise; /* the baseline over itself */
    double clock_mhz, nominal_clock_mhz;
};

struct check guard_self_race(struct arena *arena, struct estimate noise);
bool guard_is_too_short(const struct timing_evidence *evidence);

/* What makes the timing noisy, or NULL. */
const char *guard_noise(struct arena *arena, const struct timing_evidence *evidence);
