/* A contest's dummies. ptxas allots registers and orders instructions afresh for each, which moves
 * its time by a few percent. So the guard is built in several forms, and the fastest counts. */
#include "measure/trial.h"

#include "ptx/operands.h"

void dummies_request(struct workshop *workshop, struct contest *contest, build_list *builds)
{
    bool varies =
        operands_has_large_table(&workshop->plan->program->module, workshop->subject.reach);
    contest->forms = varies ? GUARD_VARIED + 1 : GUARD_VARIED;
    for (enum guard_form form = 0; form < contest->forms; form++) {
        struct dummy *single = &contest->singles[form], *doubled = &contest->doubles[form];
        single->build = build_add(workshop, builds, METHOD_DUMMY, NULL, contest->sites);
        doubled->build = build_add(workshop, builds, METHOD_DOUBLED, NULL, contest->sites);
        single->build->form = doubled->build->form = form;
    }
}

static bool load(struct trial *trial, const struct contest *contest, struct dummy *dummy,
                 struct error *err)
{
    dummy->entrant =
        trial_load(trial, dummy->build, &(struct block_values){.flat = contest->flat_run}, err);
    if (dummy->entrant)
        dummy->is_level = entrant_is_level(dummy->entrant, trial->baseline) &&
                          trial_added_spills(trial, dummy->entrant) <= 0;
    return dummy->entrant;
}

bool dummies_load(struct trial *trial, struct contest *contest, struct error *err)
{
    for (size_t form = 0; form < contest->forms; form++)
        if (!load(trial, contest, &contest->singles[form], err) ||
            !load(trial, contest, &contest->doubles[form], err))
            return false;
    return true;
}

static double median_us(const struct trial *trial, const struct dummy *dummy)
{
    return stats_median(dummy->entrant->samples_us, trial->outcome->rounds).value;
}

const struct dummy *dummies_best(const struct trial *trial, const struct dummy *dummies,
                                 size_t count)
{
    const struct dummy *best = dummies;
    for (const struct dummy *each = dummies; each < dummies + count; each++)
        if (each->is_level == best->is_level ? median_us(trial, each) < median_us(trial, best)
                                             : each->is_level)
            best = each;
    return best;
}
