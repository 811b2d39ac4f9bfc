#include "measure/guards.h"

#include "gpu/tools.h"

#include <string.h>

/* Library functions branch on rare values, such as an exact zero. Even if each such thread holds
 * up a whole warp, this share of the work moves the time by a third of a point. */
static const double NEGLIGIBLE_WORK = 1e-4;

/* A count that varies between runs on the same data differs only if it differs by far more. */
static const double UNSTEADY_MARGIN = 4, UNSTEADY_SHARE = 0.2;

static const double ARITHMETIC_TOLERANCE = 0.01;

/* An empty kernel takes 1 to 2 us, and no fetch can be blamed for that. */
static const double SHORTEST_LAUNCH_US = 3;

static const double NOISY_SPREAD = 0.05, JITTER_US = 0.25, NOISY_SELF_RACE = 0.01;
static const double THROTTLED_CLOCK = 0.7;

/* One counter in the two real runs and the two flat ones. */
struct readings {
    uint64_t real[2], flat[2];
};

static double distance(uint64_t a, uint64_t b)
{
    return (double)(a > b ? a - b : b - a);
}

static bool is_steady(struct readings readings)
{
    return readings.real[0] == readings.real[1] && readings.flat[0] == readings.flat[1];
}

static bool all_equal(struct readings readings)
{
    return is_steady(readings) && readings.real[0] == readings.flat[0];
}

static struct readings point_readings(const struct work *work, size_t i)
{
    return (struct readings){{work->real.first->points[i], work->real.second->points[i]},
                             {work->flat.first->points[i], work->flat.second->points[i]}};
}

#define FETCH_READINGS(work, i, field)                                                             \
    ((struct readings){                                                                            \
        {(work)->real.first->fetches[i].field, (work)->real.second->fetches[i].field},             \
        {(work)->flat.first->fetches[i].field, (work)->flat.second->fetches[i].field}})

static double count_difference(struct readings counts, struct steering *steering)
{
    double difference = distance(counts.real[0], counts.flat[0]);
    if (is_steady(counts))
        return difference;
    steering->unsteady_blocks = true;
    double noise =
        distance(counts.real[0], counts.real[1]) + distance(counts.flat[0], counts.flat[1]);
    bool clear = difference > UNSTEADY_MARGIN * noise &&
                 difference > UNSTEADY_SHARE * (double)counts.real[0];
    return clear ? difference : 0;
}

/* Sums over different numbers of executions differ anyway. There, all that can be said is whether
 * the address is computed from a fetch. */
static bool goes_elsewhere(struct readings sums, struct readings counts, bool follows_fetch,
                           struct steering *steering)
{
    steering->any |= sums.real[0] != sums.flat[0];
    if (!all_equal(counts)) {
        steering->unsteady_addresses = true;
        return follows_fetch && sums.real[0] != sums.flat[0];
    }
    steering->unsteady_addresses |= !is_steady(sums);
    return sums.real[0] != sums.flat[0] && (is_steady(sums) || follows_fetch);
}

struct steering guard_steering(const struct work *work)
{
    struct steering steering = {0};
    double executed = 0, changed = 0;
    for (size_t i = 0; i < work->points->list.count; i++) {
        const struct point *point = &work->points->list.items[i];
        struct readings readings = point_readings(work, i);
        if (point->slow_operand.length)
            continue;
        if (point->address.length) {
            steering.accesses |= goes_elsewhere(readings, point_readings(work, point->block),
                                                point->follows_fetch, &steering);
            continue;
        }
        steering.any |= readings.real[0] != readings.flat[0];
        executed += (double)readings.real[0] * (double)point->instructions;
        changed += count_difference(readings, &steering) * (double)point->instructions;
    }
    for (size_t i = 0; i < work->fetches->count; i++)
        *(work->replaced[i] ? &steering.replaced_fetches : &steering.accesses) |=
            goes_elsewhere(FETCH_READINGS(work, i, place_sum), FETCH_READINGS(work, i, executions),
                           work->fetches->items[i].follows_fetch, &steering);
    steering.work_difference = executed > 0 ? changed / executed : 0;
    steering.control = steering.work_difference > NEGLIGIBLE_WORK;
    return steering;
}

struct nearness guard_nearness(const struct points *points, const struct observation *real,
                               const struct observation *flat)
{
    double in_real = 0, in_flat = 0, changed = 0, slow = 0;
    for (size_t i = 0; i < points->list.count; i++) {
        double instructions = (double)points->list.items[i].instructions;
        in_real += instructions * (double)real->warps[i];
        in_flat += instructions * (double)flat->warps[i];
        changed += instructions * distance(real->warps[i], flat->warps[i]);
        if (points->list.items[i].slow_operand.length)
            slow += instructions * ((double)flat->warps[i] - (double)real->warps[i]);
    }
    if (in_real == 0 || in_flat == 0)
        return (struct nearness){0, 1, 0};
    return (struct nearness){changed / in_real, in_real / in_flat, slow / in_real};
}

/* The real run's time is not just the flat run's, scaled by their work. If the rest is none of the
 * fetches' doing, they cost only what they saved in the flat run. If it is all theirs, as it can be
 * when they themselves are steered, they cost all that the dummy does not take. */
struct estimate guard_carry_over(struct estimate cost, struct flat_evidence evidence)
{
    double scale = evidence.steering.control ? evidence.nearness.scale : 1;
    double saved = scale * (evidence.flat_us - evidence.dummy_us) / evidence.texture_us;
    double not_taken = 1 - scale * evidence.dummy_us / evidence.texture_us;
    bool steered = evidence.steering.control || evidence.steering.replaced_fetches;
    double other = steered ? not_taken : saved;
    cost.low = fmin(cost.low, fmax(fmin(saved, other), 0));
    cost.high = fmax(cost.high, fmin(fmax(saved, other), 1));
    return cost;
}

struct estimate guard_allow_for(struct estimate cost, struct nearness nearness)
{
    double scaled = 1 - (1 - cost.value) * nearness.scale;
    return (struct estimate){cost.value, cost.low + fmin(scaled - cost.value, 0),
                             fmin(cost.high + fmax(scaled - cost.value, 0), 1)};
}

bool guard_same_work(const struct points *points, size_t fetches, const struct observation *a,
                     const struct observation *b)
{
    for (size_t i = 0; i < fetches; i++)
        if (a->fetches[i].place_sum != b->fetches[i].place_sum)
            return false;
    return memcmp(a->points, b->points, points->list.count * sizeof *a->points) == 0;
}

static struct check verdict(const char *name, enum verdict verdict, const char *detail)
{
    return (struct check){.name = name, .verdict = verdict, .detail = detail};
}

struct check guard_block_counts(struct arena *arena, struct steering steering)
{
    static const char NAME[] = "block-counts";
    if (steering.control)
        return verdict(
            NAME, CHECK_FAILED,
            arena_format(arena, "with the dummy's constant, executed instructions differ by %.2g%%",
                         100 * steering.work_difference));
    if (steering.unsteady_blocks)
        return verdict(NAME, CHECK_NOT_CHECKABLE, "some counts vary between runs on the same data");
    return verdict(NAME, CHECK_PASSED,
                   "the real data and the dummy's constant take the same branches");
}

struct check guard_addresses(struct steering steering)
{
    static const char NAME[] = "addresses";
    if (steering.accesses || steering.replaced_fetches)
        return verdict(NAME, CHECK_FAILED,
                       "with the dummy's constant, later accesses go elsewhere");
    if (steering.unsteady_addresses)
        return verdict(NAME, CHECK_NOT_CHECKABLE,
                       "some accesses vary in number or place between the runs compared");
    return verdict(NAME, CHECK_PASSED, "loads, stores and fetches go to the same places");
}

struct check guard_flat_output(struct output_evidence evidence)
{
    static const char NAME[] = "flat-output";
    const char *doubt = NULL;
    if ((evidence.steady | evidence.unsteady) && evidence.has_atomics)
        doubt = "atomics make the output depend on the order of threads";
    else if (evidence.steady && evidence.mixed_formats)
        doubt = "one instruction reads textures of different formats";
    else if (evidence.steady & DIFFERS_BEYOND_ROUNDING)
        return verdict(NAME, CHECK_FAILED, "the dummy's output differs from the flat run's");
    else if (evidence.unsteady)
        doubt = "two runs on the same data do not write the same output";
    else if (evidence.steady)
        doubt = "the outputs differ by no more than rounding";
    else if (!evidence.written)
        doubt = "the flat run changes no buffer";
    else if (!(evidence.written & DIFFERS_IN_NUMBERS))
        doubt = "the flat run writes only NaNs";
    return doubt
               ? verdict(NAME, CHECK_NOT_CHECKABLE, doubt)
               : verdict(NAME, CHECK_PASSED, "the dummy writes the flat run's output, bit for bit");
}

struct check guard_arithmetic(struct arena *arena, double baseline, double dummy,
                              struct allowance allowance)
{
    static const char NAME[] = "arithmetic";
    if (isnan(baseline) || isnan(dummy))
        return verdict(NAME, CHECK_NOT_CHECKABLE, "it needs --counters");
    double slack = ARITHMETIC_TOLERANCE * baseline + allowance.predicated;
    bool agrees = dummy <= baseline + slack && dummy >= baseline - slack - allowance.in_fetches;
    return verdict(
        NAME, agrees ? CHECK_PASSED : CHECK_FAILED,
        arena_format(arena,
                     "the dummy executes %.6g floating-point instructions, and its baseline %.6g",
                     dummy, baseline));
}

struct check guard_self_race(struct arena *arena, struct estimate noise)
{
    return verdict("self-race", stats_excludes(noise, 1) ? CHECK_FAILED : CHECK_PASSED,
                   arena_format(arena, "the kernel takes %.4f [%.4f, %.4f] times its own time",
                                noise.value, noise.low, noise.high));
}

bool guard_is_too_short(const struct timing_evidence *evidence)
{
    return stats_median(evidence->baseline_us, evidence->rounds).value <
           SHORTEST_LAUNCH_US * (double)evidence->launches;
}

const char *guard_noise(struct arena *arena, const struct timing_evidence *evidence)
{
    size_t rounds = evidence->rounds;
    double *sorted =
        memcpy(ARENA_NEW(arena, double, rounds), evidence->baseline_us, rounds * sizeof(double));
    stats_sort(sorted, rounds);
    double median = stats_quantile(sorted, rounds, 0.5);
    double spread = stats_quantile(sorted, rounds, 0.75) - stats_quantile(sorted, rounds, 0.25);
    if (spread > NOISY_SPREAD * median + JITTER_US * (double)evidence->launches)
        return arena_format(arena, "the kernel's own time varies by %.0f%% from round to round",
                            100 * spread / median);
    if (stats_excludes(evidence->noise, 1) && fabs(evidence->noise.value - 1) > NOISY_SELF_RACE)
        return arena_format(arena, "raced against itself, the kernel differs by %.1f%%",
                            100 * fabs(evidence->noise.value - 1));
    if (evidence->clock_mhz < THROTTLED_CLOCK * evidence->nominal_clock_mhz)
        return arena_format(arena, "the GPU ran at %.0f of its %.0f MHz", evidence->clock_mhz,
                            evidence->nominal_clock_mhz);
    return NULL;
}
