/* A contest's dummies. ptxas allots registers and orders instructions afresh for each, which moves
 * its time by a few percent. So the guard is built in several forms, and the fastest counts. */
#include "measure/trial.h"

#include "ptx/operands.h"

/* The best build is unlikely to be further than this share from what could be reached. */
static const double MOST_LUCK = 0.25;

enum { UNIFORM_CACHE_BYTES = 2048 };

/* Varying the loads is a last resort. Where the kernel itself has them on the uniform path, it
 * saves time that is none of the fetches'. */
static size_t forms_for(const struct module *module, struct reach reach)
{
    if (!operands_indexes_constants(module, reach))
        return PLAIN_FORMS;
    return module_constant_bytes(module, reach) > UNIFORM_CACHE_BYTES ? (size_t)GUARD_FORM_COUNT
                                                                      : UNVARIED_FORMS;
}

void dummies_request(struct workshop *workshop, struct contest *contest, build_list *builds)
{
    contest->forms = forms_for(&workshop->plan->program->module, workshop->subject.reach);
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
    return trial_median_us(trial, dummy->entrant);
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

double dummies_luck_us(const struct trial *trial, const struct contest *contest)
{
    double luck_us = 0;
    for (size_t form = 0; form < contest->forms; form++)
        if (contest->singles[form].is_level && contest->doubles[form].is_level)
            luck_us = fmax(luck_us, median_us(trial, &contest->singles[form]) -
                                        median_us(trial, &contest->doubles[form]));
    return fmin(luck_us, MOST_LUCK * median_us(trial, dummies_best(trial, contest->singles,
                                                                   contest->forms)));
}
