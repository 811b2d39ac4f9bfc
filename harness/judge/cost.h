/* The cost of fetches, as a pure function of a race's samples and the probe's evidence.
 *
 * The plain figure is 1 - dummy / baseline. Each `cost_allow_for` function widens or moves it for
 * one known way in which the dummy is not exactly the kernel with free fetches. */
#pragma once

#include "judge/outcome.h"
#include "judge/steering.h"

struct dummy_times {
    const double *samples_us;
    bool has_baseline_occupancy; /* and no more spills */
};

/* What a second guard adds to the dummy, as a share of the baseline's time. */
struct second_guard {
    double share;
    bool is_only_a_bound; /* at another occupancy, the extra time is not just the guard's */
};

struct cost_evidence {
    size_t rounds;        /* the length of every list of samples */
    double timer_step_us; /* of one sample */
    const double *kernel_us;

    /* For each form of the guard, the dummy with the guard applied once and twice. */
    const struct dummy_times *once, *twice;
    struct second_guard second_guard; /* if `twice` is NULL: what one is likely to add */
    size_t forms;
    size_t unvaried_forms; /* the first so many leave the kernel's constant loads as they are */

    /* If the dummies follow a tape: for each form, the dummy that follows it twice. Else NULL. */
    const struct dummy_times *doubled_tape;
    struct dummy_times taped_kernel; /* the real fetches, with the tape followed once */

    const double *flat_us; /* NULL unless values steer the work, and there is no tape */
    bool flat_is_spread;   /* instructions take turns among several flat textures */
    struct steering steering;
    struct work_gap gap;
};

/* NO_COST if the dummy is slower than its baseline by more than builds are known to vary. */
struct cost cost_judge(const struct cost_evidence *evidence);

struct second_guard cost_second_guard(const struct cost_evidence *evidence);

/* The share of the time that is cache misses, from a variant whose fetches never miss. */
struct estimate cost_of_misses(const struct cost_evidence *evidence, const double *cached_us);

/* The fastest dummy, of those with the baseline's occupancy if there are any. With no rounds, the
 * first of those. */
const struct dummy_times *cost_fastest(const struct dummy_times *dummies, size_t count,
                                       size_t rounds);

/* From the dummy's time, and what a second guard adds to it, both as shares of the baseline's. The
 * guard's own instructions make the plain figure read low, and taking off all that a second one
 * adds makes it read high: the value lies between, and the interval covers both. */
struct estimate cost_allow_for_guard(struct estimate dummy, double second_guard);

/* A second guard cannot save time. Where one seems to, builds of the same work vary by that much,
 * and a build that was not tried may be as much faster than the best. */
struct estimate cost_allow_for_build_variation(struct estimate cost,
                                               const struct cost_evidence *evidence);

/* A form that moves constant loads off the uniform path may save time that is not the fetches', so
 * the interval reaches down to the figure of the `unvaried` forms. */
struct estimate cost_allow_for_varied_loads(struct estimate cost, struct estimate unvaried);

/* What following a tape adds, as shares of the kernel's time. */
struct tape_overhead {
    double on_kernel; /* to the real kernel, whose fetches may hide some of it */
    double again;     /* to the dummy, the second time; a second wait may overlap the first */
    double dummy;     /* all of the dummy's time, with one tape */
    double guard;     /* what a second guard adds to it, which shows what instructions cost */
};

/* What the tape adds to the dummy cannot be timed, since the dummy cannot run without it. It is
 * usually near the larger of the two that can be. Its margin and the interval so far add as
 * independent errors do, by their squares. Where instructions set the time, the first tape has cost
 * far more than a second one, so the interval reaches up to a tape as costly as a guard. */
struct estimate cost_allow_for_tape(struct estimate cost, struct tape_overhead overhead);

/* A race times each launch alone. In a stream, a launch that writes much memory takes a little
 * longer, with or without its fetches, so their share of it is smaller. */
struct estimate cost_allow_for_stream(struct estimate cost, double kernel_us);

/* Widens the interval to cover the figure of the overwritten machine code. */
struct estimate cost_allow_for_witness(struct estimate cost, struct estimate witness);

/* From the share of the time that overwriting the fetches saves, where there is no other figure.
 * The interval covers how far the two have been seen to lie apart. None if it loses time. */
struct cost cost_of_machine_code(struct estimate saved);

/* For a dummy whose divisions and square roots take their slow paths more or less often. */
struct estimate cost_allow_for_slow_paths(struct estimate cost, struct work_gap gap);

struct flat_evidence {
    struct steering steering;
    struct work_gap gap;
    double kernel_us, flat_us, dummy_us;
};

/* Widens a cost that was measured on flat textures to what it may be on the real ones. */
struct estimate cost_allow_for_flat_data(struct estimate cost, struct flat_evidence evidence);
