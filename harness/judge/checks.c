#include "judge/checks.h"

#include "driver/tools.h"

#include <string.h>

static const double ARITHMETIC_TOLERANCE = 0.01;

/* Overwritten fetches keep their issue slots and operand moves, which is worth a few points. */
static const double WITNESS_TOLERANCE = 0.1;

/* An empty kernel takes 1 to 2 us, and no fetch can be blamed for that. */
static const double SHORTEST_LAUNCH_US = 4;

static const double NOISY_SPREAD = 0.05, JITTER_US = 0.25, NOISY_SELF_RACE = 0.01;
static const double THROTTLED_CLOCK = 0.7;

static struct check verdict(const char *name, enum verdict verdict, struct facts facts)
{
    return (struct check){.name = name, .verdict = verdict, .facts = facts};
}

struct check check_block_counts(struct steering steering)
{
    static const char NAME[] = "block-counts";
    if (steering.control)
        return verdict(
            NAME, CHECK_FAILED,
            FACTS(.cause = "differ", .more = {NUMBER("percent", 100 * steering.work_difference)}));
    if (steering.unsteady_blocks)
        return verdict(NAME, CHECK_NOT_CHECKABLE, FACTS(.cause = "unsteady"));
    return verdict(NAME, CHECK_PASSED, FACTS(.cause = "same"));
}

struct check check_addresses(struct steering steering)
{
    static const char NAME[] = "addresses";
    if (steering.accesses || steering.replaced_fetches)
        return verdict(NAME, CHECK_FAILED, FACTS(.cause = "differ"));
    if (steering.unsteady_addresses)
        return verdict(NAME, CHECK_NOT_CHECKABLE, FACTS(.cause = "unsteady"));
    return verdict(NAME, CHECK_PASSED, FACTS(.cause = "same"));
}

struct check check_flat_output(struct output_evidence evidence)
{
    static const char NAME[] = "flat-output";
    const char *doubt = NULL;
    if ((evidence.steady | evidence.unsteady) && evidence.has_atomics)
        doubt = "atomics";
    else if (evidence.steady && evidence.mixed_formats)
        doubt = "mixed_formats";
    else if (evidence.steady & DIFFERS_BEYOND_ROUNDING)
        return verdict(NAME, CHECK_FAILED, FACTS(.cause = "differ"));
    else if (evidence.unsteady)
        doubt = "unsteady";
    else if (evidence.steady)
        doubt = "rounding";
    else if (!evidence.written)
        doubt = "no_output";
    else if (!(evidence.written & DIFFERS_IN_NUMBERS))
        doubt = "only_nans";
    return doubt ? verdict(NAME, CHECK_NOT_CHECKABLE, FACTS(.cause = doubt))
                 : verdict(NAME, CHECK_PASSED, FACTS(.cause = "same"));
}

static const char TRACE[] = "trace";

struct check check_trace(struct trace_evidence evidence)
{
    enum verdict output = check_flat_output(evidence.output).verdict;
    if (evidence.disagreements)
        return verdict(
            TRACE, CHECK_FAILED,
            FACTS(.cause = "disagrees", .more = {NUMBER("times", evidence.disagreements)}));
    if (output == CHECK_FAILED)
        return verdict(TRACE, CHECK_FAILED, FACTS(.cause = "other_output"));
    if (evidence.steering.control || evidence.steering.accesses)
        return verdict(TRACE, CHECK_FAILED, FACTS(.cause = "incomplete"));
    return verdict(TRACE, CHECK_PASSED,
                   FACTS(.cause = output == CHECK_PASSED ? "same_output" : "same_decisions",
                         .more = {NUMBER("decisions", evidence.decisions),
                                  NUMBER("mib", (double)evidence.tape_bytes / (1 << 20))}));
}

struct check check_no_trace(const char *reason)
{
    return verdict(TRACE, CHECK_NOT_CHECKABLE, FACTS(.cause = "refused", .reason = reason));
}

struct check check_machine_code(struct witness_evidence evidence)
{
    static const char NAME[] = "machine-code";
    if (evidence.refusal)
        return verdict(NAME, CHECK_NOT_CHECKABLE,
                       FACTS(.cause = "refused", .reason = evidence.refusal));
    double gap = evidence.witness.value - evidence.dummy;
    if (gap < -WITNESS_TOLERANCE && evidence.may_be_slowed)
        return verdict(NAME, CHECK_NOT_CHECKABLE, FACTS(.cause = "slow_paths"));
    return verdict(
        NAME, fabs(gap) > WITNESS_TOLERANCE ? CHECK_FAILED : CHECK_PASSED,
        FACTS(.cause = "compared", .more = {NUMBER("witness", 100 * evidence.witness.value),
                                            NUMBER("dummy", 100 * evidence.dummy)}));
}

struct check check_occupancy(struct occupancy_evidence evidence)
{
    static const char NAME[] = "occupancy";
    long spilt = evidence.added_spill_bytes;
    if (!evidence.same_blocks)
        return verdict(NAME, CHECK_FAILED,
                       FACTS(.cause = "differ", .more = {NUMBER("own", 100 * evidence.variant),
                                                         NUMBER("kernel", 100 * evidence.kernel)}));
    if (spilt > 0)
        return verdict(NAME, CHECK_FAILED,
                       FACTS(.cause = "spills_more", .more = {NUMBER("bytes", spilt)}));
    return verdict(NAME, CHECK_PASSED, FACTS(.cause = spilt < 0 ? "spills_less" : "same"));
}

struct check check_arithmetic(double baseline, double dummy, struct arithmetic_allowance allowance)
{
    static const char NAME[] = "arithmetic";
    if (isnan(baseline) || isnan(dummy))
        return verdict(NAME, CHECK_NOT_CHECKABLE, FACTS(.cause = "uncounted"));
    double slack = ARITHMETIC_TOLERANCE * baseline + allowance.predicated;
    bool agrees = dummy <= baseline + slack && dummy >= baseline - slack - allowance.in_fetches;
    return verdict(
        NAME, agrees ? CHECK_PASSED : CHECK_FAILED,
        FACTS(.cause = "counted", .more = {NUMBER("dummy", dummy), NUMBER("baseline", baseline)}));
}

struct check check_self_race(struct estimate noise)
{
    return verdict("self-race", stats_excludes(noise, 1) ? CHECK_FAILED : CHECK_PASSED,
                   FACTS(.more = {NUMBER("ratio", noise.value), NUMBER("low", noise.low),
                                  NUMBER("high", noise.high)}));
}

bool check_is_too_short(const struct timing_evidence *evidence)
{
    return stats_median(evidence->baseline_us, evidence->rounds).value <
           SHORTEST_LAUNCH_US * (double)evidence->launches;
}

struct facts check_noise(struct arena *arena, const struct timing_evidence *evidence)
{
    size_t rounds = evidence->rounds;
    double *sorted =
        memcpy(ARENA_NEW(arena, double, rounds), evidence->baseline_us, rounds * sizeof(double));
    stats_sort(sorted, rounds);
    double median = stats_quantile(sorted, rounds, 0.5);
    double spread = stats_quantile(sorted, rounds, 0.75) - stats_quantile(sorted, rounds, 0.25);
    if (spread > NOISY_SPREAD * median + JITTER_US * (double)evidence->launches)
        return FACTS(.cause = "spread", .more = {NUMBER("percent", 100 * spread / median)});
    double unequal = fabs(evidence->noise.value - 1);
    if (stats_excludes(evidence->noise, 1) && unequal > NOISY_SELF_RACE)
        return FACTS(.cause = "self_race", .more = {NUMBER("percent", 100 * unequal)});
    if (evidence->clock_mhz < THROTTLED_CLOCK * evidence->nominal_clock_mhz)
        return FACTS(.cause = "throttled",
                     .more = {NUMBER("mhz", evidence->clock_mhz),
                              NUMBER("nominal", evidence->nominal_clock_mhz)});
    return FACTS(0);
}
