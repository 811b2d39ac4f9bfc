#include "measure/figures.h"

#include "judge/checks.h"

static struct estimate ratio_of(const struct measurement *measurement, const struct timing *over,
                                const struct timing *under, double floor)
{
    return stats_ratio(over->samples_us, under->samples_us, measurement->outcome->rounds,
                       measurement_timer_step_us(measurement), floor);
}

void figures_record_time(struct measurement *measurement, const char *name,
                         const struct timing *timing)
{
    struct outcome *outcome = measurement->outcome;
    if (!timing)
        return;
    struct variant_outcome *variant = outcome_variant(outcome, name);
    variant->time_us = stats_median(timing->samples_us, outcome->rounds);
    if (timing != measurement->baseline)
        variant->ratio = ratio_of(measurement, timing, measurement->baseline, STATS_BUILD_FLOOR);
    for (size_t i = 0; i < outcome->rounds; i++)
        LIST_PUSH(outcome->arena, &variant->samples_us, timing->samples_us[i]);
}

/* `second_guard` is for an ablation that has no doubled guards of its own. */
static struct cost cost_of(struct measurement *measurement, const struct ablation *ablation,
                           struct second_guard second_guard)
{
    if (!ablation->entered || ablation->has_wrong_output)
        return NO_COST;
    struct cost_evidence evidence = ablation_evidence(measurement, ablation);
    evidence.second_guard = second_guard;
    struct cost cost = cost_judge(&evidence);
    if (isnan(cost.share.value))
        outcome_find(measurement->outcome, "work-changed", ablation->about,
                     FACTS(.cause = "slower"));
    cost.share =
        cost_allow_for_stream(cost.share, stats_median(evidence.kernel_us, evidence.rounds).value);
    return cost;
}

static void record_whole_cost(struct measurement *measurement, const struct ablation *whole,
                              alternative_list alternatives)
{
    struct outcome *outcome = measurement->outcome;
    if (!whole->entered)
        return;
    const struct dummy *dummy = ablation_fastest(measurement, whole, whole->forms);
    measurement_describe(measurement, "dummy", dummy->runner);
    figures_record_time(measurement, "dummy", dummy->timing);
    figures_record_time(measurement, "flat", whole->flat);
    outcome->cost = cost_of(measurement, whole, (struct second_guard){0});
    if (isnan(outcome->cost.share.value))
        return;
    struct cost_evidence evidence = ablation_evidence(measurement, whole);
    LIST_EACH (alternative, &alternatives)
        if (alternative->plan->kind->figure == FIGURE_MISS_COST && alternative->timing)
            outcome->miss_cost = cost_of_misses(&evidence, alternative->timing->samples_us);
}

static bool is_replaced_and_executed(const struct site_outcome *site)
{
    return !site->kept && site->fetches > 0;
}

static void record_site_costs(struct measurement *measurement, ablation_list ablations)
{
    struct outcome *outcome = measurement->outcome;
    size_t busy = 0;
    double fetches = 0;
    struct second_guard second_guard = {0};
    LIST_EACH (site, &outcome->sites) {
        busy += is_replaced_and_executed(site);
        fetches += is_replaced_and_executed(site) ? site->fetches : 0;
    }
    if (ablations.items[0].entered) {
        struct cost_evidence whole = ablation_evidence(measurement, &ablations.items[0]);
        second_guard = cost_second_guard(&whole);
    }
    LIST_EACH (site, &outcome->sites)
        if (busy == 1 && is_replaced_and_executed(site))
            site->cost = outcome->cost;
    for (size_t i = 1; i < ablations.count; i++) {
        struct site_outcome *site = &outcome->sites.items[ablations.items[i].plan->site];
        struct second_guard part = second_guard;
        part.share *= site->fetches / fetches;
        site->cost = cost_of(measurement, &ablations.items[i], part);
    }
}

static void review_timing(struct measurement *measurement)
{
    struct outcome *outcome = measurement->outcome;
    const struct case_resources *resources = &measurement->device.resources;
    struct timing_evidence evidence = {.baseline_us = measurement->baseline->samples_us,
                                       .rounds = outcome->rounds,
                                       .launches = resources_timed_launches(resources),
                                       .noise = outcome->noise,
                                       .clock_mhz = outcome->clock_mhz,
                                       .nominal_clock_mhz = gpu_info(resources->gpu)->clock_mhz};
    outcome_check(outcome, (struct about){NULL, "texture"}, check_self_race(outcome->noise));
    if (check_is_too_short(&evidence))
        outcome_find(outcome, "too-short", (struct about){0}, FACTS(0));
    struct facts noise = check_noise(outcome->arena, &evidence);
    if (noise.cause)
        outcome_find(outcome, "noisy", (struct about){0}, noise);
}

void figures_record(struct measurement *measurement, ablation_list ablations,
                    alternative_list alternatives, const struct witness *witness,
                    const struct timing *baseline_case)
{
    struct outcome *outcome = measurement->outcome;
    const struct timing *baseline = measurement->baseline;
    outcome->noise = ratio_of(measurement, measurement->again, baseline, STATS_BUILD_FLOOR);
    if (baseline_case == baseline)
        outcome->ratio = (struct estimate){1, 1, 1};
    else if (baseline_case)
        outcome->ratio = ratio_of(measurement, baseline, baseline_case, STATS_CASE_FLOOR);
    figures_record_time(measurement, "texture", baseline);
    LIST_EACH (alternative, &alternatives)
        figures_record_time(measurement, alternative->plan->variant->name, alternative->timing);
    if (ablations.count) {
        record_whole_cost(measurement, &ablations.items[0], alternatives);
        witness_judge(measurement, witness);
        record_site_costs(measurement, ablations);
    }
    review_timing(measurement);
}
