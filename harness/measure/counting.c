/* Each variant's hardware counters, and the check on the dummy's arithmetic. */
#include "measure/trial.h"

/* ptxas makes a cubemap's face, and a level from gradients, with arithmetic of its own. */
enum { ARITHMETIC_PER_CUBE_FETCH = 8, ARITHMETIC_PER_GRADIENT_FETCH = 64 };

/* It also rescales around an approximate function, under a predicate. That takes the same time
 * whatever the operand, but the counters count it only where the predicate holds. */
enum { ARITHMETIC_PER_APPROXIMATION = 2 };

static bool prepare_to_count(void *entrant, struct error *err)
{
    return entrant_get_ready(entrant, true, err);
}

static bool run_counted(void *entrant, struct error *err)
{
    return entrant_run(entrant, NULL, err);
}

static bool count(struct trial *trial, const char *name, struct entrant *entrant, struct error *err)
{
    if (!entrant)
        return true;
    trial_announce(trial, "counters");
    return counters_read(trial->stage.scene.gpu,
                         &(struct counted_work){prepare_to_count, run_counted, entrant},
                         &outcome_variant(trial->outcome, name)->counters, err);
}

static bool count_all(struct trial *trial, struct error *err)
{
    const struct contest *whole = trial->contests.items;
    if (!trial_begin(trial, "counters", (struct about){0}))
        return error_set(err, ERROR_SYSTEM, "reading the counters hung or crashed");
    /* Not of the floating-point guard, which would add to the count. */
    if (!count(trial, "texture", trial->baseline, err) ||
        (whole && whole->forms &&
         (!count(trial, "dummy", dummies_best(trial, whole->singles, PLAIN_FORMS)->entrant, err) ||
          !count(trial, "flat", whole->flat, err))))
        return false;
    LIST_EACH (rival, &trial->rivals)
        if (!count(trial, rival->plan->name, rival->entrant, err))
            return false;
    return true;
}

static double arithmetic_in_fetches(const struct trial *trial, const struct contest *whole)
{
    const fetch_list *fetches = &trial->stage.workshop.subject.fetches;
    double instructions = 0;
    for (size_t i = 0; i < fetches->count; i++) {
        const struct fetch *fetch = &fetches->items[i];
        bool cube = fetch->geometry == GEOMETRY_CUBE || fetch->geometry == GEOMETRY_LAYERED_CUBE;
        instructions += (double)whole->flat_run->fetches[i].executions *
                        (cube * ARITHMETIC_PER_CUBE_FETCH +
                         (fetch->level_mode == LEVEL_GRADIENT) * ARITHMETIC_PER_GRADIENT_FETCH);
    }
    return instructions;
}

static double predicated_arithmetic(const struct trial *trial, const struct contest *whole)
{
    const struct points *points = &trial->stage.workshop.points;
    double approximations = 0;
    for (size_t i = 0; i < points->list.count; i++)
        approximations +=
            (double)points->list.items[i].approximations * (double)whole->flat_run->points[i];
    return ARITHMETIC_PER_APPROXIMATION * approximations;
}

bool counting_run(struct trial *trial, struct error *err)
{
    struct outcome *outcome = trial->outcome;
    if (trial->entry->plan->counters && !count_all(trial, err)) {
        if (err->kind == ERROR_FAULT)
            return false;
        outcome_find(outcome, "counters-unavailable", (struct about){0},
                     "The timings stand, but %s.", err->text);
    }
    const struct contest *whole = trial->contests.items;
    if (!whole || !whole->forms)
        return true;
    const struct about about = {NULL, "dummy"};
    struct check check = guard_arithmetic(
        outcome->arena,
        outcome_variant(outcome, whole->flat ? "flat" : "texture")->counters.float_instructions,
        outcome_variant(outcome, "dummy")->counters.float_instructions,
        (struct allowance){arithmetic_in_fetches(trial, whole),
                           whole->flat ? 0 : predicated_arithmetic(trial, whole)});
    outcome_check(outcome, about, check);
    if (check.verdict == CHECK_FAILED)
        outcome_find(
            outcome, "work-changed", about,
            "By the counters, %s, so the cost is for more than the fetches. The constant "
            "may change which path a division or a square root takes: try another `value`.",
            check.detail);
    return true;
}
