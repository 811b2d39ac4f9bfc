#include "measure/race.h"

#include "gpu/timer.h"
#include "measure/trial.h"

enum { MOST_QUEUED = 2048 };

/* Filling the caches takes tens of microseconds, which is nothing to a kernel this long. */
static const double NEEDS_NO_WARM_UP_US = 20000;
/* Nor does one need it that finds its data in L2 whatever ran before, and takes as long without.
 * That is worth finding out for kernels of this length. */
static const double WORTH_A_TEST_US = 50, AS_LONG = 0.005;

static const double BATCH_US = 5e5;
static const double LAUNCH_OVERHEAD_US = 8;

/* A race this loose met a disturbance that the pilot missed, and is run again, longer. Only the
 * width decides that, never the result, so the intervals keep their meaning. */
static const double LOOSE_WIDTH = 0.03;
enum { SECOND_RACE_FACTOR = 4 };

struct runner {
    const struct race *race;
    uint64_t random;
    double *expected_us; /* for each entrant; 0 while that is unknown */
    bool *goes_unwarmed; /* for each entrant */
    index_list launches; /* queued since the timer was last read */
    LIST(double *) sums; /* where each of those counts */
    double queued_us;
};

static size_t random_below(struct runner *runner, size_t limit)
{
    runner->random = runner->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((runner->random >> 33) % limit);
}

static bool collect(struct runner *runner, struct error *err)
{
    struct arena *scratch = arena_create();
    double *durations_us = NULL;
    bool ok = timer_read(scratch, runner->race->gpu, &durations_us, err);
    for (size_t i = 0; ok && i < runner->launches.count; i++)
        *runner->sums.items[i] += durations_us[runner->launches.items[i]];
    arena_destroy(scratch);
    runner->launches.count = runner->sums.count = 0;
    runner->queued_us = 0;
    if (ok)
        trial_announce(runner->race->entrants.items[0]->trial, "race");
    return ok;
}

static bool queue_sample(struct runner *runner, size_t index, size_t round, struct error *err)
{
    struct entrant *entrant = runner->race->entrants.items[index];
    double expected_us = runner->expected_us[index];
    if (runner->race->one_by_one)
        trial_announce(entrant->trial, entrant->step);
    if (!entrant_get_ready(entrant, !runner->goes_unwarmed[index], err) ||
        !entrant_run(entrant, &runner->launches, err))
        return false;
    while (runner->sums.count < runner->launches.count)
        LIST_PUSH(runner->race->arena, &runner->sums, &entrant->samples_us[round]);
    runner->queued_us += expected_us > 0 ? expected_us : entrant->baseline->first_run_us;
    bool has_room = runner->queued_us < BATCH_US && runner->launches.count < MOST_QUEUED;
    return (has_room && !runner->race->one_by_one) || collect(runner, err);
}

static bool run_rounds(struct runner *runner, size_t rounds, struct error *err)
{
    const struct race *race = runner->race;
    size_t count = race->entrants.count;
    size_t *order = ARENA_NEW(race->arena, size_t, count);
    LIST_EACH (entrant, &race->entrants)
        (*entrant)->samples_us = ARENA_NEW(race->arena, double, rounds);
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            size_t other = random_below(runner, i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        for (size_t i = 0; i < count; i++)
            if (!queue_sample(runner, order[i], round, err))
                return false;
    }
    return collect(runner, err);
}

/* A round with warm-ups, then one without those that may be needless. Where the two disagree, the
 * warm-up stays; where they agree, they show the noise. */
static bool run_pilot(struct runner *runner, size_t *rounds, struct error *err)
{
    const struct race *race = runner->race;
    if (!run_rounds(runner, 1, err))
        return false;
    for (size_t i = 0; i < race->entrants.count; i++) {
        runner->expected_us[i] = race->entrants.items[i]->samples_us[0];
        runner->goes_unwarmed[i] =
            runner->expected_us[i] > (race->stays_cached ? WORTH_A_TEST_US : NEEDS_NO_WARM_UP_US);
    }
    if (!run_rounds(runner, 1, err))
        return false;
    double squares = 0, compared = 0, round_us = 0;
    for (size_t i = 0; i < race->entrants.count; i++) {
        const struct entrant *entrant = race->entrants.items[i];
        double first_us = runner->expected_us[i], change_us = entrant->samples_us[0] - first_us;
        if (runner->goes_unwarmed[i] && first_us < NEEDS_NO_WARM_UP_US &&
            fabs(change_us) > AS_LONG * first_us) {
            runner->goes_unwarmed[i] = false;
        } else {
            squares += pow(change_us / fmax(first_us, entrant->baseline->samples_us[0]), 2) / 2;
            compared++;
        }
        round_us += (runner->goes_unwarmed[i] ? 1 : 2) * (first_us + LAUNCH_OVERHEAD_US);
    }
    *rounds = stats_rounds(compared > 0 ? sqrt(squares / compared) : AS_LONG, round_us * 1e-6);
    return true;
}

static bool is_loose(const struct race *race, size_t rounds)
{
    LIST_EACH (entrant, &race->entrants) {
        struct estimate ratio =
            stats_ratio((*entrant)->samples_us, (*entrant)->baseline->samples_us, rounds, 0, 0);
        if (ratio.high - ratio.low > LOOSE_WIDTH * fmax(ratio.value, 1))
            return true;
    }
    return false;
}

bool race_run(const struct race *race, size_t *rounds, struct error *err)
{
    struct runner runner = {.race = race,
                            .random = race->seed,
                            .goes_unwarmed = ARENA_NEW(race->arena, bool, race->entrants.count),
                            .expected_us = ARENA_NEW(race->arena, double, race->entrants.count)};
    if (!timer_discard(race->gpu, err) || !run_pilot(&runner, rounds, err) ||
        !run_rounds(&runner, *rounds, err))
        return false;
    if (*rounds * SECOND_RACE_FACTOR > MOST_ROUNDS || !is_loose(race, *rounds))
        return true;
    *rounds *= SECOND_RACE_FACTOR;
    return run_rounds(&runner, *rounds, err);
}
