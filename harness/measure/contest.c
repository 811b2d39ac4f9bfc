/* The dummy: which builds race for it, and the checks on them. */
#include "measure/trial.h"

#include <stdlib.h>

static struct about about_of(const struct contest *contest)
{
    return (struct about){contest->site ? contest->site->site->name : NULL, "dummy"};
}

static bool is_steered(const struct contest *contest)
{
    return contest->steering.control || contest->steering.accesses;
}

static void request_builds(struct workshop *workshop, struct contest *contest, build_list *builds)
{
    dummies_request(workshop, contest, builds);
    if (is_steered(contest))
        contest->flat_build = build_add(workshop, builds, METHOD_FLAT, NULL, contest->sites);
}

static const bool *only(const struct workshop *workshop, size_t site)
{
    bool *sites = ARENA_NEW(workshop->arena, bool, workshop->subject.sites.count);
    sites[site] = true;
    return sites;
}

static void report_steering(struct trial *trial, const struct contest *contest)
{
    struct outcome *outcome = trial->outcome;
    struct steering steering = contest->steering;
    struct about about = about_of(contest);
    outcome_check(outcome, about, guard_block_counts(outcome->arena, steering));
    outcome_check(outcome, about, guard_addresses(steering));
    if (contest->site)
        return;
    about.variant = NULL;
    if (steering.control) {
        outcome->work_difference = contest->nearness.difference;
        outcome_find(
            outcome, "value-dependent", about,
            "Fetched values %s, so the cost is measured on flat "
            "textures, whose work is within %.1f%% of the real run's; the interval allows for "
            "the difference. To choose the constant yourself, set the site's `value`.",
            contest->only_slow_paths ? "send a division or a square root down its slow path"
                                     : "change the control flow",
            100 * contest->nearness.difference);
    }
    if (steering.accesses)
        outcome_find(
            outcome, "address-dependent", about,
            "Fetched values change where later loads, stores or kept fetches go, so the "
            "cost is measured on flat textures, where those hit the cache more than they "
            "really do. For the other sites' true cost, `keep` the site that gives the index.");
    else if (steering.replaced_fetches)
        outcome_find(
            outcome, "address-dependent", about,
            "Fetched values change where later fetches go. Those are replaced too, so the "
            "whole cost stands; the cost of the site that gives the index is measured on a "
            "flat texture. Describe that texture with realistic data.");
}

static bool fail_runaway(const struct contest *contest, struct error *err)
{
    return !contest->flat_run->runaway ||
           error_set(err, ERROR_SYSTEM,
                     "its constant holds a loop for over %d times as long as the real data does, "
                     "perhaps for ever",
                     RUNAWAY_FACTOR);
}

static int compare_busiest_first(const void *a, const void *b)
{
    const struct site_outcome *first = *(struct site_outcome *const *)a,
                              *second = *(struct site_outcome *const *)b;
    if (first->fetches != second->fetches)
        return first->fetches < second->fetches ? 1 : -1;
    return (first > second) - (first < second);
}

static bool plan_sites(struct trial *trial, build_list *builds, struct error *err)
{
    struct workshop *workshop = &trial->stage.workshop;
    LIST(struct site_outcome *) busy = {0};
    LIST_EACH (site, &trial->outcome->sites)
        if (outcome_site_is_busy(site))
            LIST_PUSH(workshop->arena, &busy, site);
    if (busy.count < 2)
        return true;
    qsort(busy.items, busy.count, sizeof(void *), compare_busiest_first);
    for (size_t i = 0; i < busy.count && (i < BUSIEST_SITES || workshop->plan->all_sites); i++) {
        struct site_outcome *site = busy.items[i];
        struct contest contest = {
            .step = arena_format(workshop->arena, "dummy:%s", site->site->name),
            .site = site,
            .sites = only(workshop, (size_t)(site - trial->outcome->sites.items))};
        if (!trial_begin(trial, contest.step, about_of(&contest)))
            continue;
        if (constants_compare(trial, &contest, err) && fail_runaway(&contest, err)) {
            report_steering(trial, &contest);
            request_builds(workshop, &contest, builds);
            LIST_PUSH(workshop->arena, &trial->contests, contest);
        } else if (!trial_excuse(trial, about_of(&contest), err)) {
            return false;
        }
    }
    return true;
}

bool contests_plan(struct trial *trial, build_list *builds, struct error *err)
{
    struct workshop *workshop = &trial->stage.workshop;
    struct contest whole = {.step = "dummy", .sites = workshop->replaced};
    if (!trial_begin(trial, whole.step, about_of(&whole)))
        return true;
    if (!constants_choose(trial, &whole, err) || !fail_runaway(&whole, err))
        return trial_excuse(trial, about_of(&whole), err);
    report_steering(trial, &whole);
    request_builds(workshop, &whole, builds);
    LIST_PUSH(workshop->arena, &trial->contests, whole);
    return plan_sites(trial, builds, err);
}

void contests_anticipate(struct workshop *workshop, build_list *builds)
{
    request_builds(workshop, &(struct contest){.sites = workshop->replaced}, builds);
    size_t sites = workshop->subject.sites.count;
    for (size_t i = 0;
         sites > 1 && (sites <= BUSIEST_SITES || workshop->plan->all_sites) && i < sites; i++)
        if (workshop->replaced[i])
            request_builds(workshop, &(struct contest){.sites = only(workshop, i)}, builds);
}

static bool has_mixed_formats(const struct workshop *workshop)
{
    bool mixed = false;
    for (size_t i = 0; i < workshop->subject.fetches.count; i++)
        mixed |= !binding_has_one_format(workshop->plan, &workshop->bindings[i]);
    return mixed;
}

static bool add_output(struct stage *stage, const struct entrant *dummy,
                       struct output_evidence *evidence, struct error *err)
{
    struct state_difference difference;
    if (!entrant_try(dummy, NULL, err) ||
        !state_compare(&stage->state, dummy->view, false, &difference, err))
        return false;
    evidence->steady |= difference.steady;
    evidence->unsteady |= difference.unsteady;
    return true;
}

/* The real fetches on the twins must write just what every dummy writes. */
static bool check_output(struct trial *trial, struct contest *contest, struct error *err)
{
    struct stage *stage = &trial->stage;
    struct output_evidence evidence = {.has_atomics = stage->workshop.points.has_atomics,
                                       .mixed_formats = has_mixed_formats(&stage->workshop)};
    const struct entrant *flat = contest->flat ? contest->flat : trial->probe;
    if (!(contest->flat ? entrant_try(flat, &evidence.written, err)
                        : trial_probe(trial, contest->sites, &evidence.written, err) != NULL) ||
        !state_save(&stage->state, flat->view, err))
        return false;
    for (size_t form = 0; form < contest->forms; form++)
        if (!add_output(stage, contest->doubles[form].entrant, &evidence, err) ||
            !add_output(stage, contest->singles[form].entrant, &evidence, err))
            return false;
    struct check check = guard_flat_output(evidence);
    outcome_check(trial->outcome, about_of(contest), check);
    contest->discredited = check.verdict == CHECK_FAILED;
    if (contest->discredited)
        outcome_find(
            trial->outcome, "work-changed", about_of(contest),
            "The dummy does not write what real fetches of its constant write, so it does "
            "other work, and no cost is given. Look for a race or for reads of memory that "
            "nothing wrote (compute-sanitizer finds both).");
    return true;
}

static bool enter(struct trial *trial, struct contest *contest, struct error *err)
{
    trial_announce(trial, contest->step);
    if (!dummies_load(trial, contest, err) ||
        (contest->flat_build && !(contest->flat = trial_load(trial, contest->flat_build,
                                                             &(struct block_values){0}, err))) ||
        !check_output(trial, contest, err))
        return false;
    const struct entrant *dummy = dummies_best(trial, contest->singles, contest->forms)->entrant;
    trial_check_occupancy(trial, dummy, about_of(contest));
    if (contest->flat)
        trial_check_occupancy(trial, contest->flat, (struct about){about_of(contest).site, "flat"});
    if (!contest->site) {
        trial_describe(trial, "dummy", dummy);
        if (contest->flat)
            trial_describe(trial, "flat", contest->flat);
        if (!trial_inspect(trial, "dummy", err))
            return false;
    }
    for (size_t form = 0; form < contest->forms; form++) {
        trial_enter(trial, contest->singles[form].entrant, contest->step);
        trial_enter(trial, contest->doubles[form].entrant, contest->step);
    }
    if (contest->flat)
        trial_enter(trial, contest->flat, contest->step);
    return true;
}

bool contests_enter(struct trial *trial, struct error *err)
{
    LIST_EACH (contest, &trial->contests) {
        if (enter(trial, contest, err))
            continue;
        contest->forms = 0;
        contest->flat = NULL;
        if (!trial_excuse(trial, about_of(contest), err))
            return false;
    }
    return true;
}
