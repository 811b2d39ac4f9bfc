#include "judge/cost.h"

/* Taking this share of a second guard's time off a dummy leaves one plain instruction a value. */
static const double GUARD_EXCESS = 0.25;

/* Of what a second tape adds, about this much is what the first one adds. */
static const double TAPE_SHARE = 0.85;
/* That may be off, either way, by this share of the larger of the tape's two overheads. */
static const double TAPE_MARGIN = 0.5;

/* ptxas allots registers and orders instructions afresh for each build. Where instructions set the
 * time, that usually moves it by the first share, and hardly ever by more than the second. */
static const double USUAL_VARIATION = 0.02, MOST_VARIATION = 0.25;

/* Free fetches cannot slow a kernel down by more than such variation. */
static const double IMPLAUSIBLE_COST = -0.05;

static double median_us(const double *samples_us, size_t rounds)
{
    return stats_median(samples_us, rounds).value;
}

const struct dummy_times *cost_fastest(const struct dummy_times *dummies, size_t count,
                                       size_t rounds)
{
    const struct dummy_times *best = dummies;
    for (const struct dummy_times *each = dummies; each < dummies + count; each++)
        if (each->has_baseline_occupancy == best->has_baseline_occupancy
                ? median_us(each->samples_us, rounds) < median_us(best->samples_us, rounds)
                : each->has_baseline_occupancy)
            best = each;
    return best;
}

static double fastest_us(const struct cost_evidence *evidence)
{
    return median_us(cost_fastest(evidence->once, evidence->forms, evidence->rounds)->samples_us,
                     evidence->rounds);
}

/* Several flat textures take more cache than the one real texture. The time that this adds to the
 * flat run is no part of the cost. */
static const double *baseline_of(const struct cost_evidence *evidence)
{
    if (!evidence->flat_us)
        return evidence->kernel_us;
    bool is_flat_slower =
        evidence->flat_is_spread && median_us(evidence->flat_us, evidence->rounds) >
                                        median_us(evidence->kernel_us, evidence->rounds);
    return is_flat_slower ? evidence->kernel_us : evidence->flat_us;
}

static struct estimate over_baseline(const struct cost_evidence *evidence, const double *samples_us)
{
    return stats_ratio(samples_us, baseline_of(evidence), evidence->rounds, evidence->timer_step_us,
                       STATS_BUILD_FLOOR);
}

static struct estimate allow_for_guard(struct estimate dummy, double second_guard, double variation)
{
    /* If a second guard seems to save time, that build is simply the better one. */
    double gain = second_guard > 0 ? GUARD_EXCESS * second_guard : -second_guard;
    return (struct estimate){fmin(1 - dummy.value + gain, 1), 1 - dummy.high - variation,
                             fmin(1 - dummy.low + fmax(second_guard, gain + variation), 1)};
}

struct estimate cost_allow_for_guard(struct estimate dummy, double second_guard)
{
    return allow_for_guard(dummy, second_guard,
                           fmin(USUAL_VARIATION * dummy.value, fabs(second_guard)));
}

struct estimate cost_allow_for_build_variation(struct estimate cost,
                                               const struct cost_evidence *evidence)
{
    size_t rounds = evidence->rounds;
    double saved_us = 0;
    for (size_t form = 0; evidence->twice && form < evidence->forms; form++) {
        struct dummy_times once = evidence->once[form], twice = evidence->twice[form];
        if (once.has_baseline_occupancy && twice.has_baseline_occupancy)
            saved_us = fmax(saved_us, median_us(once.samples_us, rounds) -
                                          median_us(twice.samples_us, rounds));
    }
    double variation = fmin(saved_us, MOST_VARIATION * fastest_us(evidence)) /
                       median_us(baseline_of(evidence), rounds);
    cost.high = fmax(cost.high, fmin(cost.value + variation, 1));
    return cost;
}

struct estimate cost_allow_for_varied_loads(struct estimate cost, struct estimate unvaried)
{
    cost.low = fmin(cost.low, fmax(unvaried.low, 0));
    return cost;
}

struct estimate cost_allow_for_tape(struct estimate cost, struct tape_overhead overhead)
{
    double on_kernel = fmax(overhead.on_kernel, 0), again = fmax(overhead.again, 0);
    /* A second tape that outweighs the whole dummy has overflowed a cache, as the first did not. */
    double likely = again > overhead.dummy ? on_kernel : fmax(on_kernel, TAPE_SHARE * again);
    double margin = TAPE_MARGIN * fmax(on_kernel, again);
    /* The guard's error and the tape's have nothing to do with each other. */
    double low = fmax(cost.value + likely - hypot(cost.value - cost.low, margin), cost.low);
    double high = cost.value + likely + hypot(cost.high - cost.value, margin);
    high = fmax(high, cost.high + overhead.guard);
    /* A figure that only the tape puts below zero does not show that free fetches are slower. */
    low = fmax(low, fmin(cost.low + likely + margin, 0));
    return (struct estimate){fmin(fmax(cost.value + likely, low), 1), fmin(low, 1), fmin(high, 1)};
}

struct estimate cost_allow_for_stream(struct estimate cost, double kernel_us)
{
    static const double MOST_US = 0.6, MOST_SHARE = 0.01;
    if (cost.low > 0)
        cost.low /= 1 + fmin(MOST_US / kernel_us, MOST_SHARE);
    return cost;
}

struct estimate cost_allow_for_witness(struct estimate cost, struct estimate witness)
{
    return (struct estimate){cost.value, fmin(cost.low, witness.low),
                             fmax(cost.high, fmin(witness.high, 1))};
}

struct cost cost_of_machine_code(struct estimate saved)
{
    /* In the samples' recorded results, a dummy's figure lies no further than these from this
     * one: an overwritten fetch still takes its turn, and its operands are still moved. */
    static const double BELOW = 0.02, ABOVE = 0.10;
    if (saved.high < 0)
        return NO_COST;
    return (struct cost){{saved.value, saved.low - BELOW, fmin(saved.high + ABOVE, 1)},
                         .from_machine_code = true};
}

struct estimate cost_allow_for_slow_paths(struct estimate cost, struct work_gap gap)
{
    if (gap.slow_paths == 0)
        return cost;
    double scaled = 1 - (1 - cost.value) * gap.scale;
    return (struct estimate){cost.value, cost.low + fmin(scaled - cost.value, 0),
                             fmin(cost.high + fmax(scaled - cost.value, 0), 1)};
}

/* The real run's time is not just the flat run's, scaled by their work. If the rest is none of the
 * fetches' doing, they cost only what they saved in the flat run. If it is all theirs, they cost
 * all that the dummy does not take. Work that only one of the runs does may hide fetches, or be
 * hidden by them. Where addresses differ, nothing can be excluded: equal ones always hit the cache,
 * and equal atomics always collide. */
struct estimate cost_allow_for_flat_data(struct estimate cost, struct flat_evidence evidence)
{
    double saved = evidence.gap.scale * (evidence.flat_us - evidence.dummy_us) / evidence.kernel_us;
    double not_taken = 1 - evidence.gap.scale * evidence.dummy_us / evidence.kernel_us;
    double unknown = evidence.steering.accesses ? INFINITY : evidence.gap.difference;
    cost.low = fmin(cost.low, fmax(fmin(cost.low, fmin(saved, not_taken)) - unknown, 0));
    cost.high = fmin(fmax(cost.high, fmax(saved, not_taken)) + unknown, 1);
    return cost;
}

static struct second_guard second_guard_of(const struct cost_evidence *evidence, size_t forms)
{
    if (!evidence->twice)
        return evidence->second_guard;
    const struct dummy_times *once = cost_fastest(evidence->once, forms, evidence->rounds),
                             *twice = cost_fastest(evidence->twice, forms, evidence->rounds);
    return (struct second_guard){
        stats_excess(twice->samples_us, once->samples_us, baseline_of(evidence), evidence->rounds),
        .is_only_a_bound = !twice->has_baseline_occupancy};
}

struct second_guard cost_second_guard(const struct cost_evidence *evidence)
{
    return second_guard_of(evidence, evidence->forms);
}

static struct estimate from_first_forms(const struct cost_evidence *evidence, size_t forms)
{
    const struct dummy_times *once = cost_fastest(evidence->once, forms, evidence->rounds);
    struct estimate dummy = over_baseline(evidence, once->samples_us);
    struct second_guard guard = second_guard_of(evidence, forms);
    /* With no doubled guard, nothing shows that builds vary less than they usually do. */
    struct estimate cost = evidence->twice ? cost_allow_for_guard(dummy, guard.share)
                                           : allow_for_guard(dummy, fmax(guard.share, 0),
                                                             USUAL_VARIATION * dummy.value);
    if (guard.is_only_a_bound)
        cost.value = 1 - dummy.value;
    return cost;
}

/* If the tape makes a build spill, its extra time is more than the tape's. The real kernel's
 * overhead is then left out. The dummy's is kept, since there is no other estimate. */
static struct tape_overhead overhead_of(const struct cost_evidence *evidence)
{
    size_t forms = evidence->forms, rounds = evidence->rounds;
    const double *kernel_us = evidence->kernel_us;
    if (!evidence->doubled_tape)
        return (struct tape_overhead){0};
    const double *once_us = cost_fastest(evidence->once, forms, rounds)->samples_us;
    const double *doubled_us = cost_fastest(evidence->doubled_tape, forms, rounds)->samples_us;
    struct dummy_times taped = evidence->taped_kernel;
    return (struct tape_overhead){
        .on_kernel = taped.has_baseline_occupancy
                         ? stats_excess(taped.samples_us, kernel_us, kernel_us, rounds)
                         : 0,
        .again = stats_excess(doubled_us, once_us, kernel_us, rounds),
        .dummy = over_baseline(evidence, once_us).value,
        .guard = cost_second_guard(evidence).share};
}

struct cost cost_judge(const struct cost_evidence *evidence)
{
    struct estimate cost = from_first_forms(evidence, evidence->forms);
    if (evidence->unvaried_forms && evidence->unvaried_forms < evidence->forms)
        cost =
            cost_allow_for_varied_loads(cost, from_first_forms(evidence, evidence->unvaried_forms));
    cost = cost_allow_for_build_variation(cost, evidence);
    cost = cost_allow_for_tape(cost, overhead_of(evidence));
    if (cost.high < IMPLAUSIBLE_COST)
        return NO_COST;
    if (!evidence->flat_us)
        return (struct cost){cost_allow_for_slow_paths(cost, evidence->gap), .flat_basis = false};
    struct flat_evidence flat = {
        evidence->steering, evidence->gap, median_us(evidence->kernel_us, evidence->rounds),
        median_us(evidence->flat_us, evidence->rounds), fastest_us(evidence)};
    return (struct cost){cost_allow_for_flat_data(cost, flat), .flat_basis = true};
}

struct estimate cost_of_misses(const struct cost_evidence *evidence, const double *cached_us)
{
    struct estimate misses = stats_complement(over_baseline(evidence, cached_us));
    /* That variant follows the tape too, and its fetches may hide any part of the time for that. */
    struct tape_overhead overhead = overhead_of(evidence);
    double on_kernel = fmax(overhead.on_kernel, 0);
    return (struct estimate){fmin(misses.value + on_kernel, 1), misses.low,
                             fmin(misses.high + fmax(on_kernel, overhead.again), 1)};
}
