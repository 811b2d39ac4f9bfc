#include "case/race.h"

#include "driver/timer.h"
#include "judge/stats.h"

enum { MOST_QUEUED = 2048 };

/* A kernel this long usually repeats its time closely, and first gets a short race. That stands if
 * no runner's times lie further apart than this share of its baseline's. */
static const double STEADY_US = 1000, STEADY_RANGE = 0.0075;

static const double LONG_US = 5000;

/* Filling the caches takes tens of microseconds, which is nothing to a kernel this long. */
static const double NEEDS_NO_WARM_UP_US = 10000;
/* A shorter kernel needs no warm-up either if its data stays in L2 whatever ran before. The pilot
 * tests that for kernels of at least this length, and wants the same time within this share. */
static const double WORTH_A_TEST_US = 50, SAME_TIME = 0.005;

/* However noisy a kernel this long is, a pilot could not give it many rounds. */
static const double NEEDS_NO_PILOT_US = 50000;

static const double BATCH_US = 5e5;
static const double LAUNCH_OVERHEAD_US = 15;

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
    timing->samples_us[round] = 0;
    if (!runner_get_ready(timing->runner, !progress->skips_warm_up[index], err) ||
        !runner_run(timing->runner, &progress->launches, err))
        return false;
    while (progress->sums.count < progress->launches.count)
        LIST_PUSH(progress->race->arena, &progress->sums, &timing->samples_us[round]);
    progress->queued_us += expected_us > 0 ? expected_us : timing->baseline->first_run_us;
    bool has_room = progress->queued_us < BATCH_US && progress->launches.count < MOST_QUEUED;
    return (has_room && !progress->race->one_by_one) || collect(progress, err);
}

/* A sample is NaN until it has been taken. */
static void start_samples(const struct race *race, size_t rounds)
{
    LIST_EACH (timing, &race->timings) {
        (*timing)->samples_us = ARENA_NEW(race->arena, double, rounds);
        (*timing)->lone_error_us = 0;
        for (size_t round = 0; round < rounds; round++)
            (*timing)->samples_us[round] = NAN;
    }
}

static bool queue_round(struct progress *progress, size_t round, size_t *order, struct error *err)
{
    timing_list timings = progress->race->timings;
    for (size_t i = 0; i < timings.count; i++) {
        size_t other = random_below(progress, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < timings.count; i++)
        if (isnan(timings.items[order[i]]->samples_us[round]) &&
            !queue_sample(progress, order[i], round, err))
            return false;
    return true;
}

static bool lacks_samples(const struct race *race, size_t end)
{
    LIST_EACH (timing, &race->timings)
        for (size_t round = 0; round < end; round++)
            if (isnan((*timing)->samples_us[round]))
                return true;
    return false;
}

/* Takes the samples that are missing before that round, and again if CUPTI loses their times. */
static bool fill_rounds(struct progress *progress, size_t end, struct error *err)
{
    size_t *order = ARENA_NEW(progress->race->arena, size_t, progress->race->timings.count);
    for (int pass = 0; lacks_samples(progress->race, end); pass++) {
        if (pass > TIMER_RETAKES)
            return error_set(err, ERROR_SYSTEM,
                             "the GPU gives no timestamps for the launches, so there is no time "
                             "to report");
        for (size_t round = 0; round < end; round++)
            if (!queue_round(progress, round, order, err))
                return false;
        if (!collect(progress, err))
            return false;
    }
    return true;
}

static bool run_rounds(struct progress *progress, size_t rounds, struct error *err)
{
    start_samples(progress->race, rounds);
    return fill_rounds(progress, rounds, err);
}

bool race_seems_long(const struct timing *baseline)
{
    return baseline->first_run_us >= LONG_US;
}

/* After a round, by its times; before any, by the first runs. */
static bool all_baselines_take(const struct race *race, double least_us, bool has_run)
{
    LIST_EACH (timing, &race->timings) {
        const struct timing *baseline = (*timing)->baseline;
        if ((has_run ? baseline->samples_us[0] : baseline->first_run_us) < least_us)
            return false;
    }
    return true;
}

/* The largest distance between one runner's times, as a share of its baseline's. */
static double widest_range(const struct race *race, size_t rounds)
{
    double widest = 0;
    LIST_EACH (timing, &race->timings) {
        double least_us = INFINITY, most_us = 0;
        for (size_t round = 0; round < rounds; round++) {
            least_us = fmin(least_us, (*timing)->samples_us[round]);
            most_us = fmax(most_us, (*timing)->samples_us[round]);
        }
        widest =
            fmax(widest, (most_us - least_us) / fmax(most_us, (*timing)->baseline->samples_us[0]));
    }
    return widest;
}

/* The first round is the launches that checked the variants, which had no warm-up. The baselines'
 * own are run again like those, since a process's very first launches are slow. If the later rounds
 * agree with it, then neither the caches nor the time between has mattered, and a minor timing's
 * one launch is as good. Leaves `rounds` as it is otherwise. */
static bool run_short_race(struct progress *progress, size_t *rounds, struct error *err)
{
    const struct race *race = progress->race;
    start_samples(race, LONG_KERNEL_ROUNDS);
    for (size_t i = 0; i < race->timings.count; i++) {
        const struct timing *timing = race->timings.items[i];
        progress->skips_warm_up[i] = true;
        if (timing->runner != timing->baseline->runner &&
            !timing->runner->device->resources.plan->cold)
            timing->samples_us[0] = timing->runner->last_try->total_us;
    }
    if (!fill_rounds(progress, 1, err))
        return false;
    for (size_t i = 0; i < race->timings.count; i++) {
        const struct timing *timing = race->timings.items[i];
        progress->expected_us[i] = timing->samples_us[0];
        progress->skips_warm_up[i] = timing->baseline->samples_us[0] > NEEDS_NO_WARM_UP_US;
        for (size_t round = 1; timing->is_minor && round < LONG_KERNEL_ROUNDS; round++)
            timing->samples_us[round] = timing->samples_us[0];
    }
    for (size_t end = 2; end <= LONG_KERNEL_ROUNDS; end++) {
        if (!fill_rounds(progress, end, err))
            return false;
        if (widest_range(race, end) > STEADY_RANGE)
            return true;
    }
    *rounds = LONG_KERNEL_ROUNDS;
    double range = widest_range(race, *rounds);
    LIST_EACH (timing, &race->timings)
        if ((*timing)->is_minor)
            (*timing)->lone_error_us = range * (*timing)->baseline->samples_us[0];
    return true;
}

/* A round with warm-ups, then one without those that may be needless. Where the two disagree, the
 * warm-up stays; where they agree, they show the noise. */
static bool run_pilot(struct progress *progress, size_t *rounds, struct error *err)
{
    const struct race *race = progress->race;
    for (size_t i = 0; i < race->timings.count; i++)
        progress->skips_warm_up[i] = progress->expected_us[i] > NEEDS_NO_WARM_UP_US;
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
            /* More rounds cannot make a short kernel's time surer than the timer is. */
            double scale_us = fmax(fmax(first_us, timing->baseline->samples_us[0]),
                                   TIMER_RESOLUTION_US / STATS_TARGET_HALF_WIDTH);
            squares += pow(change_us / scale_us, 2) / 2;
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
        const double *baseline_us = (*timing)->baseline->samples_us;
        struct estimate ratio = stats_ratio((*timing)->samples_us, baseline_us, rounds, 0, 0);
        if (ratio.high - ratio.low >
            WIDE_INTERVAL * fmax(ratio.value, 1) + 2 * TIMER_RESOLUTION_US / baseline_us[0])
            return true;
    }
    return false;
}

static bool check_marks(const struct race *race, bool *have_held, struct error *err)
{
    const struct device_case *last = NULL;
    LIST_EACH (timing, &race->timings) {
        struct device_case *device = (*timing)->runner->device;
        if (device != last && !state_check_marks(&device->state, have_held, err))
            return false;
        last = device;
    }
    return true;
}

static void trust_marks(const struct race *race, bool trusts)
{
    LIST_EACH (timing, &race->timings)
        (*timing)->runner->device->trusts_marks = trusts;
}

/* Searching a large buffer for changes before each sample would empty the cache, and one warm-up
 * does not fill it as a program's many launches do. So it is searched once, afterwards, and the
 * rounds are run again if a launch wrote where none had before. */
static bool run_counted_rounds(struct progress *progress, size_t rounds, struct error *err)
{
    const struct race *race = progress->race;
    bool have_held = true;
    trust_marks(race, true);
    bool ok = run_rounds(progress, rounds, err);
    trust_marks(race, false);
    return ok && check_marks(race, &have_held, err) &&
           (have_held || run_rounds(progress, rounds, err));
}

bool race_run(const struct race *race, size_t *rounds, struct error *err)
{
    struct progress progress = {.race = race,
                                .random = race->seed,
                                .skips_warm_up = ARENA_NEW(race->arena, bool, race->timings.count),
                                .expected_us = ARENA_NEW(race->arena, double, race->timings.count)};
    bool may_be_steady = all_baselines_take(race, STEADY_US, false);
    *rounds = 0;
    if (!timer_discard(race->gpu, err) ||
        (may_be_steady && !run_short_race(&progress, rounds, err)))
        return false;
    if (*rounds)
        return true;
    if (may_be_steady && all_baselines_take(race, NEEDS_NO_PILOT_US, true))
        *rounds = LONG_KERNEL_ROUNDS;
    if ((!*rounds && !run_pilot(&progress, rounds, err)) ||
        !run_counted_rounds(&progress, *rounds, err))
        return false;
    if (*rounds * SECOND_RACE_FACTOR > MOST_ROUNDS || !has_wide_interval(race, *rounds))
        return true;
    *rounds *= SECOND_RACE_FACTOR;
    return run_counted_rounds(&progress, *rounds, err);
}
