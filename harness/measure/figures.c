/* From a race's samples to a case's figures. */
#include "measure/trial.h"

#include "gpu/timer.h"

/* Two builds of the same work lie at different addresses, and two cases' data does too. The time
 * that this moves is the same in every round, so the intervals allow for it outright. */
static const double BUILD_FLOOR = 0.002, CASE_FLOOR = 0.005;

/* Free fetches cannot slow a kernel down by more than scheduling luck. */
static const double IMPLAUSIBLE_COST = -0.05;

static size_t timed_launches(const struct trial *trial)
{
    return trial->stage.scene.launches.count - trial->stage.scene.first_timed;
}

static double timer_step_us(const struct trial *trial)
{
    return TIMER_RESOLUTION_US * sqrt((double)timed_launches(trial));
}

static struct estimate ratio_of(const struct trial *trial, const struct entrant *over,
                                const struct entrant *under, double floor)
{
    return stats_ratio(over->samples_us, under->samples_us, trial->outcome->rounds,
                       timer_step_us(trial), floor);
}

static void record_time(struct trial *trial, const char *name, const struct entrant *entrant)
{
    struct outcome *outcome = trial->outcome;
    if (!entrant)
        return;
    struct variant_outcome *variant = outcome_variant(outcome, name);
    variant->time_us = stats_median(entrant->samples_us, outcome->rounds);
    if (entrant != trial->baseline)
        variant->ratio = ratio_of(trial, entrant, trial->baseline, BUILD_FLOOR);
    for (size_t i = 0; i < outcome->rounds; i++)
        LIST_PUSH(outcome->arena, &variant->samples_us, entrant->samples_us[i]);
}

/* Where instructions take turns among constants, a flat run reads a twin for each, and they take
 * more cache than the texture. The time that this adds is no part of the cost. */
static const struct entrant *baseline_of(const struct trial *trial, const struct contest *contest)
{
    bool crowded = contest->flat && trial->stage.workshop.spreads &&
                   trial_median_us(trial, contest->flat) > trial_median_us(trial, trial->baseline);
    return contest->flat && !crowded ? contest->flat : trial->baseline;
}

/* NULL if the contest failed. */
static const struct entrant *dummy_of(const struct trial *trial, const struct contest *contest)
{
    return contest->forms ? dummies_best(trial, contest->singles, contest->forms)->entrant : NULL;
}

/* From the first so many forms of the guard. */
static struct estimate share_of(const struct trial *trial, const struct contest *contest,
                                size_t forms)
{
    const struct entrant *baseline = baseline_of(trial, contest);
    const struct dummy *single = dummies_best(trial, contest->singles, forms),
                       *doubled = dummies_best(trial, contest->doubles, forms);
    struct estimate share =
        stats_cost(baseline->samples_us, single->entrant->samples_us, doubled->entrant->samples_us,
                   trial->outcome->rounds, timer_step_us(trial), BUILD_FLOOR);
    if (!doubled->is_level) /* its time is for more than a guard, and only bounds the cost */
        share.value = 1 - ratio_of(trial, single->entrant, baseline, BUILD_FLOOR).value;
    return share;
}

static struct cost cost_of(struct trial *trial, const struct contest *contest)
{
    if (!contest->forms || contest->discredited)
        return (struct cost){NO_ESTIMATE, false};
    struct estimate share = share_of(trial, contest, contest->forms);
    /* The kernel itself may have the slow loads too, so the other forms still bound the cost. */
    if (contest->forms > UNVARIED_FORMS)
        share.low = fmin(share.low, fmax(share_of(trial, contest, UNVARIED_FORMS).low, 0));
    double luck =
        dummies_luck_us(trial, contest) / trial_median_us(trial, baseline_of(trial, contest));
    share.high = fmax(share.high, fmin(share.value + luck, 1));
    if (share.high < IMPLAUSIBLE_COST) {
        outcome_find(
            trial->outcome, "work-changed",
            (struct about){contest->site ? contest->site->site->name : NULL, "dummy"},
            "The dummy is slower than the real fetches, so ptxas has made other work of it, "
            "and no cost is given. `gmem` and `cached` still show what can be gained.");
        return (struct cost){NO_ESTIMATE, false};
    }
    if (!contest->flat)
        return (struct cost){
            contest->nearness.slow_paths != 0 ? guard_allow_for(share, contest->nearness) : share,
            false};
    struct flat_evidence evidence = {
        contest->steering, contest->nearness, trial_median_us(trial, trial->baseline),
        trial_median_us(trial, contest->flat), trial_median_us(trial, dummy_of(trial, contest))};
    return (struct cost){guard_carry_over(share, evidence), true};
}

static void record_costs(struct trial *trial)
{
    struct outcome *outcome = trial->outcome;
    const struct contest *whole = &trial->contests.items[0];
    const struct entrant *dummy = dummy_of(trial, whole);
    if (dummy)
        trial_describe(trial, "dummy", dummy);
    record_time(trial, "dummy", dummy);
    record_time(trial, "flat", whole->flat);
    outcome->cost = cost_of(trial, whole);
    size_t busy = 0;
    LIST_EACH (site, &outcome->sites)
        busy += outcome_site_is_busy(site);
    LIST_EACH (site, &outcome->sites)
        if (busy == 1 && outcome_site_is_busy(site))
            site->cost = outcome->cost;
    LIST_EACH (contest, &trial->contests)
        if (contest->site)
            contest->site->cost = cost_of(trial, contest);
    LIST_EACH (rival, &trial->rivals) {
        if (rival->shadow_build || !rival->entrant || isnan(outcome->cost.share.value))
            continue;
        struct estimate left =
            ratio_of(trial, rival->entrant, baseline_of(trial, whole), BUILD_FLOOR);
        outcome->miss_cost = (struct estimate){1 - left.value, 1 - left.high, 1 - left.low};
    }
}

static void review_timing(struct trial *trial)
{
    struct outcome *outcome = trial->outcome;
    struct timing_evidence evidence = {
        trial->baseline->samples_us, outcome->rounds,
        timed_launches(trial),       outcome->noise,
        outcome->clock_mhz,          gpu_info(trial->stage.scene.gpu)->clock_mhz};
    outcome_check(outcome, (struct about){NULL, "texture"},
                  guard_self_race(outcome->arena, outcome->noise));
    if (guard_is_too_short(&evidence))
        outcome_find(outcome, "too-short", (struct about){0},
                     "The kernel takes little more than an empty launch does, so the figure says "
                     "little about its fetches. Enlarge the grid, or give each thread more work.");
    const char *noise = guard_noise(outcome->arena, &evidence);
    if (noise)
        outcome_find(
            outcome, "noisy", (struct about){0},
            "The timing is unsteady: %s. Trust the intervals more than the values, and look "
            "in nvidia-smi for throttling or other users of the GPU.",
            noise);
}

void figures_from_race(struct trial *trial, const struct trial *reference, size_t rounds,
                       double clock_mhz)
{
    struct outcome *outcome = trial->outcome;
    outcome->rounds = rounds;
    outcome->clock_mhz = clock_mhz;
    outcome->noise = ratio_of(trial, trial->again, trial->baseline, BUILD_FLOOR);
    if (reference == trial)
        outcome->ratio = (struct estimate){1, 1, 1};
    else if (reference)
        outcome->ratio = ratio_of(trial, trial->baseline, reference->baseline, CASE_FLOOR);
    record_time(trial, "texture", trial->baseline);
    LIST_EACH (rival, &trial->rivals)
        record_time(trial, rival->plan->name, rival->entrant);
    if (trial->contests.count)
        record_costs(trial);
    review_timing(trial);
}
