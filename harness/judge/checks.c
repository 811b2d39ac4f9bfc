#include "judge/checks.h"

#include "driver/tools.h"

#include <string.h>

static const double ARITHMETIC_TOLERANCE = 0.01;

/* Overwritten fetches keep their issue slots and operand moves, which is worth a few points. */
static const double WITNESS_TOLERANCE = 0.1;

/* An empty kernel takes 1 to 2 us, and no fetch can be blamed for that. */
static const double SHORTEST_LAUNCH_US = 3;

static const double NOISY_SPREAD = 0.05, JITTER_US = 0.25, NOISY_SELF_RACE = 0.01;
static const double THROTTLED_CLOCK = 0.7;

static struct check verdict(const char *name, enum verdict verdict, const char *detail)
{
    return (struct check){.name = name, .verdict = verdict, .detail = detail};
}

struct check check_block_counts(struct arena *arena, struct steering steering)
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

struct check check_addresses(struct steering steering)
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

struct check check_flat_output(struct output_evidence evidence)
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

static const char TRACE[] = "trace";

struct check check_trace(struct arena *arena, struct trace_evidence evidence)
{
    struct check output = check_flat_output(evidence.output);
    if (evidence.disagreements)
        return verdict(
            TRACE, CHECK_FAILED,
            arena_format(arena, "with real fetches, the kernel disagrees with the tape %llu times",
                         (unsigned long long)evidence.disagreements));
    if (output.verdict == CHECK_FAILED)
        return verdict(TRACE, CHECK_FAILED,
                       "with real fetches, the traced kernel does not write the real output");
    if (evidence.steering.control || evidence.steering.accesses)
        return verdict(
            TRACE, CHECK_FAILED,
            "values steer some work by a way that the tape misses, such as global memory");
    const char *written = "writes the real output, bit for bit";
    if (output.verdict != CHECK_PASSED)
        written = "takes the same; its output cannot be compared bit for bit";
    return verdict(TRACE, CHECK_PASSED,
                   arena_format(arena,
                                "the tape has %zu decisions, in %.3g MiB; with real fetches, the "
                                "traced kernel %s",
                                evidence.decisions, (double)evidence.tape_bytes / (1 << 20),
                                written));
}

struct check check_no_trace(const char *reason)
{
    return verdict(TRACE, CHECK_NOT_CHECKABLE, reason);
}

struct check check_machine_code(struct arena *arena, struct witness_evidence evidence)
{
    static const char NAME[] = "machine-code";
    if (evidence.refusal)
        return verdict(NAME, CHECK_NOT_CHECKABLE, evidence.refusal);
    double gap = evidence.witness.value - evidence.dummy;
    if (gap < -WITNESS_TOLERANCE && evidence.may_be_slowed)
        return verdict(NAME, CHECK_NOT_CHECKABLE,
                       "overwritten fetches give arbitrary values, which may send a division or a "
                       "square root down its slow path");
    return verdict(
        NAME, fabs(gap) > WITNESS_TOLERANCE ? CHECK_FAILED : CHECK_PASSED,
        arena_format(arena,
                     "the kernel's own machine code, with its fetches overwritten, gives "
                     "a cost of %.1f%%, and the dummy %.1f%%",
                     100 * evidence.witness.value, 100 * evidence.dummy));
}

struct check check_occupancy(struct arena *arena, struct occupancy_evidence evidence)
{
    static const char NAME[] = "occupancy";
    if (!evidence.same_blocks)
        return verdict(NAME, CHECK_FAILED,
                       arena_format(arena, "its occupancy is %.0f%%, and the kernel's %.0f%%",
                                    100 * evidence.variant, 100 * evidence.kernel));
    if (evidence.added_spill_bytes > 0)
        return verdict(NAME, CHECK_FAILED,
                       arena_format(arena, "at the kernel's occupancy it spills %ld more bytes",
                                    evidence.added_spill_bytes));
    return verdict(NAME, CHECK_PASSED,
                   evidence.added_spill_bytes < 0
                       ? "as many blocks are resident; it spills less, so the cost includes the "
                         "spills that the fetches cause"
                       : "as many blocks are resident as for the kernel itself");
}

struct check check_arithmetic(struct arena *arena, double baseline, double dummy,
                              struct arithmetic_allowance allowance)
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

struct check check_self_race(struct arena *arena, struct estimate noise)
{
    return verdict("self-race", stats_excludes(noise, 1) ? CHECK_FAILED : CHECK_PASSED,
                   arena_format(arena, "the kernel takes %.4f [%.4f, %.4f] times its own time",
                                noise.value, noise.low, noise.high));
}

bool check_is_too_short(const struct timing_evidence *evidence)
{
    return stats_median(evidence->baseline_us, evidence->rounds).value <
           SHORTEST_LAUNCH_US * (double)evidence->launches;
}

const char *check_noise(struct arena *arena, const struct timing_evidence *evidence)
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
