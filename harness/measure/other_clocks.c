#include "measure/other_clocks.h"

#include "driver/stopwatch.h"
#include "driver/timer.h"
#include "driver/tools.h"
#include "measure/calibration.h"

enum { EVENT_ROUNDS = 9, MOST_BATCHED = 32, RECORD_SAMPLES = 5 };

/* Beside a batch this long, the noise of its events is small. */
static const double BATCH_US = 300;

static double raced_us(const struct measurement *measurement)
{
    return stats_median(measurement->baseline->samples_us, measurement->outcome->rounds).value;
}

/* Events around so many runs, back to back. With no runner, each is a kernel that does nothing. */
static bool time_batch(const struct stopwatch *stopwatch, struct gpu *gpu,
                       const struct runner *runner, size_t runs, double *elapsed_us,
                       struct error *err)
{
    size_t launches = runs * (runner ? resources_timed_launches(&runner->device->resources) : 1);
    if ((runner && !runner_get_ready(runner, true, err)) || !tools_hold(gpu, launches, err) ||
        !stopwatch_start(stopwatch, err))
        return false;
    for (size_t i = 0; i < runs; i++)
        if (!(runner ? runner_run(runner, NULL, err) : tools_spin(gpu, 0, err)))
            return false;
    return stopwatch_stop(stopwatch, elapsed_us, err);
}

/* What the events themselves add to a batch: the time of a batch of none, from two other sizes. */
static bool time_events(const struct stopwatch *stopwatch, struct gpu *gpu, double *overhead_us,
                        struct error *err)
{
    double samples_us[EVENT_ROUNDS];
    for (size_t i = 0; i < EVENT_ROUNDS; i++) {
        double one_us = 0, many_us = 0;
        if (!time_batch(stopwatch, gpu, NULL, 1, &one_us, err) ||
            !time_batch(stopwatch, gpu, NULL, 1 + MOST_BATCHED, &many_us, err))
            return false;
        samples_us[i] = one_us - (many_us - one_us) / MOST_BATCHED;
    }
    *overhead_us = stats_median(samples_us, EVENT_ROUNDS).value;
    return true;
}

/* Only runs that need nothing restored or evicted between them can be batched. */
static size_t batch_size(const struct measurement *measurement)
{
    double runs = fmin(ceil(BATCH_US / raced_us(measurement)), MOST_BATCHED);
    return measurement->device.repeatable ? (size_t)runs : 1;
}

typedef double event_samples[EVENT_ROUNDS];

static bool take_rounds(struct arena *arena, struct measurement *const *cases, size_t count,
                        event_samples *samples_us, struct error *err)
{
    struct gpu *gpu = cases[0]->device.resources.gpu;
    const struct stopwatch *stopwatch = stopwatch_create(arena, gpu, err);
    double overhead_us = 0;
    if (!stopwatch || !time_events(stopwatch, gpu, &overhead_us, err))
        return false;
    for (size_t round = 0; round < EVENT_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            size_t runs = batch_size(cases[i]);
            double elapsed_us = 0;
            measurement_announce(cases[0], STEP_RACE);
            if (!time_batch(stopwatch, gpu, cases[i]->baseline->runner, runs, &elapsed_us, err))
                return false;
            samples_us[i][round] = (elapsed_us - overhead_us) / (double)runs;
        }
    }
    return true;
}

bool other_clocks_use_events(struct measurement *const *cases, size_t count,
                             const struct measurement *baseline_case, struct error *err)
{
    struct gpu *gpu = cases[0]->device.resources.gpu;
    if (!cases[0]->request->plan->events)
        return true;
    struct arena *arena = cases[0]->device.arena;
    event_samples *samples_us = ARENA_NEW(arena, event_samples, count);
    struct error later;
    bool ok =
        timer_switch(gpu, TIMER_OFF, err) && take_rounds(arena, cases, count, samples_us, err);
    if (!timer_switch(gpu, TIMER_SERIAL, ok ? err : &later) || !ok)
        return false;
    const double *baseline_us = NULL;
    for (size_t i = 0; i < count; i++)
        baseline_us = cases[i] == baseline_case ? samples_us[i] : baseline_us;
    for (size_t i = 0; i < count; i++) {
        struct outcome *outcome = cases[i]->outcome;
        outcome->events_us = stats_median(samples_us[i], EVENT_ROUNDS);
        if (baseline_us && cases[i] != baseline_case)
            outcome->events_ratio =
                stats_ratio(samples_us[i], baseline_us, EVENT_ROUNDS, 0, STATS_CASE_FLOOR);
    }
    return true;
}

bool other_clocks_use_concurrent_records(struct measurement *measurement, struct error *err)
{
    struct gpu *gpu = measurement->device.resources.gpu;
    if (!measurement->request->plan->record_bias)
        return true;
    /* One launch is enough where the race has shown that times repeat. */
    bool is_long = race_seems_long(measurement->baseline);
    size_t wanted =
        is_long && measurement->outcome->rounds == LONG_KERNEL_ROUNDS ? 1 : RECORD_SAMPLES;
    double samples_us[RECORD_SAMPLES] = {0};
    size_t taken = 0;
    bool ok = timer_switch(gpu, TIMER_CONCURRENT, err);
    for (size_t i = 0; ok && i < wanted; i++) {
        measurement_announce(measurement, STEP_RACE);
        ok = runner_time(measurement->baseline->runner, !is_long, &samples_us[taken], err);
        taken += !isnan(samples_us[taken]);
    }
    measurement->outcome->recorded_us = ok ? stats_median(samples_us, taken).value : NAN;
    struct overheads *overheads = ARENA_NEW(measurement->outcome->arena, struct overheads, 1);
    ok = ok && calibration_read_overheads(gpu, overheads, err);
    measurement->outcome->overheads = ok ? overheads : NULL;
    struct error later;
    return timer_switch(gpu, TIMER_SERIAL, ok ? err : &later) && ok;
}
