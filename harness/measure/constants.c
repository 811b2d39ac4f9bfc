/* The dummy's constants: learning what they steer, and choosing those that steer least. */
#include "measure/trial.h"

#include <string.h>

/* With more sites than this, all of them take the same statistic. */
enum { MOST_SITES_TUNED = 4 };

/* A constant whose work is this near the real run's ends the search. */
static const double NEAR_ENOUGH = 0.01;

/* Slow paths that add less than this to the work only widen the interval. */
static const double SLOW_PATHS_MATTER = 0.03;

/* Spreading takes a twin for each turn. */
static const size_t MOST_SPREAD_BYTES = (size_t)512 << 20;

/* The first constant is one that the texture holds. Others may fault where it did not. */
static const char SEARCH_STEP[] = "dummy/search";

const struct observation *trial_probe(struct trial *trial, const bool *redirected,
                                      uint32_t *changes, struct error *err)
{
    return probe_observe(trial->probe, &trial->probe_memory,
                         (struct probe_run){redirected, trial->real, false, changes}, err);
}

/* Runs the probe on the twins. Any difference is confirmed by second runs of both kinds, since
 * atomics and races differ without any help from the data. */
bool constants_compare(struct trial *trial, struct contest *contest, struct error *err)
{
    const struct workshop *workshop = &trial->stage.workshop;
    const struct subject *subject = &workshop->subject;
    bool *replaced = ARENA_NEW(workshop->arena, bool, subject->fetches.count);
    for (size_t i = 0; i < subject->fetches.count; i++)
        replaced[i] = contest->sites[subject->site_of[i]];
    const struct observation *flat = contest->flat_run =
        trial_probe(trial, contest->sites, NULL, err);
    if (!flat)
        return false;
    struct work work = {
        &workshop->points, &subject->fetches, replaced, {trial->real, trial->real}, {flat, flat}};
    contest->steering = guard_steering(&work);
    contest->nearness = guard_nearness(&workshop->points, trial->real, flat);
    for (size_t i = 0; i < subject->fetches.count; i++)
        workshop->bindings[i].strays |= flat->fetches[i].outside > 0;
    if (!flat->runaway && contest->steering.any) {
        if (!trial->real_again && !(trial->real_again = trial_probe(trial, NULL, NULL, err)))
            return false;
        work.real.second = trial->real_again;
        if (!(work.flat.second = trial_probe(trial, contest->sites, NULL, err)))
            return false;
        contest->steering = guard_steering(&work);
    }
    contest->only_slow_paths =
        !contest->steering.control && contest->nearness.slow_paths > SLOW_PATHS_MATTER;
    if (contest->only_slow_paths) {
        contest->steering.control = true;
        contest->steering.work_difference = contest->nearness.slow_paths;
    }
    return true;
}

static double distance_from_real(const struct contest *contest)
{
    if (contest->flat_run->runaway)
        return INFINITY;
    return contest->steering.control ? contest->nearness.difference : 0;
}

struct search {
    struct trial *trial;
    struct contest *best;
    enum statistic *best_choices, *choices;
    size_t sites;
};

/* Tries `choices`, and keeps them if their work comes nearer the real run's. */
static bool try_choices(struct search *search, struct error *err)
{
    struct contest tried = *search->best;
    if (!trial_begin(search->trial, tried.flat_run ? SEARCH_STEP : tried.step, (struct about){0}))
        return true;
    if (!twins_choose(search->trial->stage.twins, search->choices, false, err) ||
        !constants_compare(search->trial, &tried, err))
        return false;
    if (!search->best->flat_run || distance_from_real(&tried) < distance_from_real(search->best)) {
        *search->best = tried;
        memcpy(search->best_choices, search->choices, search->sites * sizeof *search->choices);
    }
    return true;
}

/* Each statistic for one site or, with SIZE_MAX, for all at once. */
static bool try_statistics(struct search *search, size_t site, struct error *err)
{
    for (enum statistic each = 0; each < STATISTIC_COUNT; each++) {
        if (distance_from_real(search->best) <= NEAR_ENOUGH)
            break;
        if (each == (site == SIZE_MAX ? STATISTIC_MEDIAN : search->best_choices[site]))
            continue;
        for (size_t i = 0; i < search->sites; i++)
            search->choices[i] = site == SIZE_MAX || site == i ? each : search->best_choices[i];
        if (!try_choices(search, err))
            return false;
    }
    return true;
}

/* Flat twins that differ by instruction take more cache than the texture, and cannot be raced. So
 * they are kept only if they leave nothing steered. */
static bool try_spreading(struct search *search, struct error *err)
{
    struct trial *trial = search->trial;
    struct contest tried = *search->best;
    if (!tried.only_slow_paths || tried.steering.accesses ||
        trial->outcome->texture_bytes > MOST_SPREAD_BYTES ||
        !trial_begin(trial, SEARCH_STEP, (struct about){0}))
        return true;
    trial->stage.workshop.spreads = true;
    if (!twins_choose(trial->stage.twins, search->best_choices, true, err) ||
        !constants_compare(trial, &tried, err))
        return false;
    trial->stage.workshop.spreads = distance_from_real(&tried) == 0 && !tried.steering.accesses;
    if (trial->stage.workshop.spreads)
        *search->best = tried;
    return true;
}

bool constants_choose(struct trial *trial, struct contest *whole, struct error *err)
{
    struct stage *stage = &trial->stage;
    size_t sites = stage->workshop.subject.sites.count;
    struct search search = {trial, whole, ARENA_NEW(stage->arena, enum statistic, sites),
                            ARENA_NEW(stage->arena, enum statistic, sites), sites};
    if (!(stage->twins = twins_create(stage->arena, &stage->workshop, &stage->scene, err)) ||
        !try_choices(&search, err) || !try_spreading(&search, err) ||
        !try_statistics(&search, SIZE_MAX, err))
        return false;
    for (size_t i = 0; sites > 1 && sites <= MOST_SITES_TUNED && i < sites; i++)
        if (whole->sites[i] && !try_statistics(&search, i, err))
            return false;
    if (!twins_choose(stage->twins, search.best_choices, stage->workshop.spreads, err))
        return false;
    twins_report(stage->twins, trial->outcome);
    return true;
}
