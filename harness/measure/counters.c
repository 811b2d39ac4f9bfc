#include "measure/counters.h"

#include "judge/checks.h"

/* ptxas makes a cubemap's face, and a level from gradients, with arithmetic of its own. */
enum { ARITHMETIC_PER_CUBE_FETCH = 8, ARITHMETIC_PER_GRADIENT_FETCH = 64 };

/* It also rescales around an approximate function, under a predicate. That takes the same time
 * whatever the operand, but the counters count it only where the predicate holds. */
enum { ARITHMETIC_PER_APPROXIMATION = 2 };

static bool prepare_to_count(void *runner, struct error *err)
{
    return runner_get_ready(runner, true, err);
}

static bool run_counted(void *runner, struct error *err)
{
    return runner_run(runner, NULL, err);
}

static bool count(struct measurement *measurement, const char *name, const struct timing *timing,
                  struct error *err)
{
    if (!timing)
        return true;
    measurement_announce(measurement, STEP_COUNTERS);
    return counters_read(
        measurement->device.resources.gpu,
        &(struct counted_work){prepare_to_count, run_counted, (void *)timing->runner},
        &outcome_variant(measurement->outcome, name)->counters, err);
}

static bool count_all(struct measurement *measurement, const struct ablation *whole,
                      alternative_list alternatives, struct error *err)
{
    if (!measurement_begin(measurement, STEP_COUNTERS, (struct about){0}))
        return error_set(err, ERROR_SYSTEM, "reading the counters hung or crashed");
    /* Only a plain form of the dummy, since a floating-point guard would add to the count. */
    if (!count(measurement, "texture", measurement->baseline, err) ||
        (whole && whole->plain_forms &&
         (!count(measurement, "dummy",
                 ablation_fastest(measurement, whole, whole->plain_forms)->timing, err) ||
          !count(measurement, "flat", whole->flat, err))))
        return false;
    LIST_EACH (alternative, &alternatives)
        if (!count(measurement, alternative->plan->variant->name, alternative->timing, err))
            return false;
    return true;
}

static struct arithmetic_allowance allowance_of(const struct workload *workload,
                                                const struct ablation *whole)
{
    const struct observation *seen = whole->flat_run.seen;
    struct arithmetic_allowance allowance = {0};
    for (size_t i = 0; i < workload->code.fetches.count; i++) {
        const struct fetch *fetch = &workload->code.fetches.items[i];
        bool cube = fetch->geometry == GEOMETRY_CUBE || fetch->geometry == GEOMETRY_LAYERED_CUBE;
        allowance.in_fetches +=
            (double)seen->fetches[i].executions *
            (cube * ARITHMETIC_PER_CUBE_FETCH +
             (fetch->level_mode == LEVEL_GRADIENT) * ARITHMETIC_PER_GRADIENT_FETCH);
    }
    for (size_t i = 0; !whole->flat && i < workload->points.list.count; i++)
        allowance.predicated += ARITHMETIC_PER_APPROXIMATION *
                                (double)workload->points.list.items[i].approximations *
                                (double)seen->points[i];
    return allowance;
}

bool counters_record(struct measurement *measurement, ablation_list ablations,
                     alternative_list alternatives, struct error *err)
{
    struct outcome *outcome = measurement->outcome;
    const struct ablation *whole =
        ablations.count && ablations.items[0].entered ? ablations.items : NULL;
    if (measurement->request->plan->counters && !count_all(measurement, whole, alternatives, err)) {
        if (err->kind == ERROR_FAULT)
            return false;
        outcome_find(outcome, "counters-unavailable", (struct about){0},
                     FACTS(.reason = err->text));
    }
    if (!whole)
        return true;
    const struct about about = {NULL, "dummy"};
    struct check check = check_arithmetic(
        outcome_variant(outcome, whole->flat ? "flat" : "texture")->counters.float_instructions,
        outcome_variant(outcome, "dummy")->counters.float_instructions,
        allowance_of(measurement->device.workload, whole));
    outcome_check(outcome, about, check);
    if (check.verdict == CHECK_FAILED)
        outcome_find(outcome, "work-changed", about, check.facts);
    return true;
}
