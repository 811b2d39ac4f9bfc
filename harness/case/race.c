#include "case/race.h"

#include "driver/timer.h"
#include "judge/stats.h"

#include <string.h>

enum { MOST_QUEUED = 2048 };

/* A kernel this long repeats its time closely, and every launch of it is worth saving. */
static const double LONG_US = 1e5;

/* Filling the caches takes tens of microseconds, which is nothing to a kernel this long. */
static const double NEEDS_NO_WARM_UP_US = 20000;
/* A shorter kernel needs no warm-up either if its data stays in L2 whatever ran before. The pilot
 * tests that for kernels of at least this length, and wants the same time within this share. */
static const double WORTH_A_TEST_US = 50, SAME_TIME = 0.005;

static const double BATCH_US = 5e5;
static const double LAUNCH_OVERHEAD_US = 8;

/* A race with so wide an interval met a disturbance that the pilot missed, and is run again,
 * longer. Only the width decides that, never the result, so the intervals keep their meaning. */
static const double WIDE_INTERVAL = 0.03;
enum { SECOND_RACE_FACTOR = 4 };

/* A race in progress. */
struct progress {
    const struct race *race;
    uint64_t random;
    double *expected_us; /* for each timing; 0 while that is unknown */
    bool *skips_warm_up; /* for each timing */
    index_list launches; /* queued since the timer was last read */
    LIST(double *) sums; /* where each of those counts */
    double queued_us;
};

static size_t random_below(struct progress *progress, size_t limit)
{
    progress->random = progress->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((progress->random >> 33) % limit);
}

static bool collect(struct progress *progress, struct error *err)
{
    struct arena *scratch = arena_create();
    double *durations_us = NULL;
    bool ok = timer_read(scratch, progress->race->gpu, &durations_us, err);
    for (size_t i = 0; ok && i < progress->launches.count; i++)
        *progress->sums.items[i] += durations_us[progress->launches.items[i]];
    arena_destroy(scratch);
    progress->launches.count = progress->sums.count = 0;
    progress->queued_us = 0;
    if (ok)
        step_announce(progress->race->timings.items[0]->log, progress->race->step);
    return ok;
}

static bool queue_sample(struct progress *progress, size_t index, size_t round, struct error *err)
{
    struct timing *timing = progress->race->timings.items[index];
    double expected_us = progress->expected_us[index];
    if (progress->race->one_by_one)
        step_announce(timing->log, timing->step);
    if (!runner_get_ready(timing->runner, !progress->skips_warm_up[index], err) ||
        !runner_run(timing->runner, &progress->launches, err))
        return false;
    while (progress->sums.count < progress->launches.count)
        LIST_PUSH(progress->race->arena, &progress->sums, &timing->samples_us[round]);
    progress->queued_us += expected_us > 0 ? expected_us : timing->baseline->first_run_us;
    bool has_room = progress->queued_us < BATCH_US && progress->launches.count < MOST_QUEUED;
    return (has_room && !progress->race->one_by_one) || collect(progress, err);
}

static void start_samples(const struct race *race, size_t rounds)
{
    LIST_EACH (timing, &race->timings)
        (*timing)->samples_us = ARENA_NEW(race->arena, double, rounds);
}

static bool add_rounds(struct progress *progress, size_t first, size_t end, struct error *err)
{
    const struct race *race = progress->race;
    size_t count = race->timings.count;
    size_t *order = ARENA_NEW(race->arena, size_t, count);
    for (size_t round = first; round < end; round++) {
        for (size_t i = 0; i < count; i++) {
            size_t other = random_below(progress, i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        for (size_t i = 0; i < count; i++)
            if (!queue_sample(progress, order[i], round, err))
                return false;
    }
    return collect(progress, err);
}

static bool run_rounds(struct progress *progress, size_t rounds, struct error *err)
{
    start_samples(progress->race, rounds);
    return add_rounds(progress, 0, rounds, err);
}

bool race_seems_long(const struct timing *baseline)
{
    return baseline->first_run_us >= LONG_US;
}

/* A long kernel needs no pilot: the noise could not change its number of rounds. Leaves `rounds` as
 * it is if the first round shows a kernel to be shorter than it seemed. */
static bool run_long_race(struct progress *progress, size_t *rounds, struct error *err)
{
    const struct race *race = progress->race;
    for (size_t i = 0; i < race->timings.count; i++) {
        if (!race_seems_long(race->timings.items[i]->baseline))
            return true;
        progress->skips_warm_up[i] = true;
    }
    start_samples(race, LONG_KERNEL_ROUNDS);
    if (!add_rounds(progress, 0, 1, err))
        return false;
    for (size_t i = 0; i < race->timings.count; i++) {
        const struct timing *timing = race->timings.items[i];
        if (timing->baseline->samples_us[0] < LONG_US)
            return true;
        progress->expected_us[i] = timing->samples_us[0];
        progress->skips_warm_up[i] = timing->samples_us[0] > NEEDS_NO_WARM_UP_US;
    }
    *rounds = LONG_KERNEL_ROUNDS;
    return add_rounds(progress, 1, *rounds, err);
}

/* A round with warm-ups, then one without those that may be needless. Where the two disagree, the
 * warm-up stays; where they agree, they show the noise. */
static bool run_pilot(struct progress *progress, size_t *rounds, struct error *err)
{
    const struct race *race = progress->race;
    memset(progress->skips_warm_up, 0, race->timings.count * sizeof(bool));
    if (!run_rounds(progress, 1, err))
        return false;
    for (size_t i = 0; i < race->timings.count; i++) {
        progress->expected_us[i] = race->timings.items[i]->samples_us[0];
        progress->skips_warm_up[i] =
            progress->expected_us[i] > (race->stays_cached ? WORTH_A_TEST_US : NEEDS_NO_WARM_UP_US);
    }
    if (!run_rounds(progress, 1, err))
        return false;
    double squares = 0, compared = 0, round_us = 0;
    for (size_t i = 0; i < race->timings.count; i++) {
        const struct timing *timing = race->timings.items[i];
        double first_us = progress->expected_us[i], change_us = timing->samples_us[0] - first_us;
        if (progress->skips_warm_up[i] && first_us < NEEDS_NO_WARM_UP_US &&
            fabs(change_us) > SAME_TIME * first_us) {
            progress->skips_warm_up[i] = false;
        } else {
            squares += pow(change_us / fmax(first_us, timing->baseline->samples_us[0]), 2) / 2;
            compared++;
        }
        round_us += (progress->skips_warm_up[i] ? 1 : 2) * (first_us + LAUNCH_OVERHEAD_US);
    }
    *rounds = stats_rounds(compared > 0 ? sqrt(squares / compared) : SAME_TIME, round_us * 1e-6);
    return true;
}

static bool has_wide_interval(const struct race *race, size_t rounds)
{
    LIST_EACH (timing, &race->timings) {
        struct estimate ratio =
            stats_ratio((*timing)->samples_us, (*timing)->baseline->samples_us, rounds, 0, 0);
        if (ratio.high - ratio.low > WIDE_INTERVAL * fmax(ratio.value, 1))
            return true;
    }
    return false;
}

bool race_run(const struct race *race, size_t *rounds, struct error *err)
{
    struct progress progress = {.race = race,
                                .random = race->seed,
                                .skips_warm_up = ARENA_NEW(race->arena, bool, race->timings.count),
                                .expected_us = ARENA_NEW(race->arena, double, race->timings.count)};
    *rounds = 0;
    if (!timer_discard(race->gpu, err) || !run_long_race(&progress, rounds, err))
        return false;
    if (!*rounds && (!run_pilot(&progress, rounds, err) || !run_rounds(&progress, *rounds, err)))
        return false;
    if (*rounds * SECOND_RACE_FACTOR > MOST_ROUNDS || !has_wide_interval(race, *rounds))
        return true;
    *rounds *= SECOND_RACE_FACTOR;
    return run_rounds(&progress, *rounds, err);
}
