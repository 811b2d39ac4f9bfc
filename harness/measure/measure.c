#include "measure/measure.h"

#include "builds/machine_dummy.h"
#include "driver/timer.h"
#include "measure/basis.h"
#include "measure/calibration.h"
#include "measure/counters.h"
#include "measure/figures.h"
#include "measure/machine_code.h"
#include "measure/observe.h"
#include "measure/other_clocks.h"
#include "measure/tuning.h"

#include <string.h>

struct prepared_case {
    struct measurement measurement;
    struct builder *builder;
    struct build_plan plan;
    ablation_list ablations;
    alternative_list alternatives;
    struct witness witness;
    struct machine_code machine_code; /* only for a .cubin source, which has none of the above */
};

/* All that comes before the race. */
static bool prepare(struct prepared_case *prepared, struct gpu *gpu, struct error *err)
{
    struct measurement *measurement = &prepared->measurement;
    struct outcome *outcome = measurement->outcome;
    struct arena *arena = measurement->device.arena;
    measurement_announce(measurement, STEP_COMPILE);
    const struct workload *workload = measurement->device.workload =
        workload_create(arena, measurement->request->plan, outcome, err);
    if (!workload)
        return false;
    struct builder *builder = prepared->builder = builder_create(arena, workload);
    if (workload->plan->program->cubin)
        return machine_code_enter(measurement, builder, gpu, &prepared->machine_code, err);
    if (measurement->request->will_tune)
        tuning_anticipate(builder);
    if (!observe_case(measurement, builder, gpu, err))
        return false;
    if (!measurement->probe.real)
        return true;

    LIST_EACH (variant, &workload->plan->variants)
        outcome_variant(outcome, variant->name);
    prepared->plan = planner_choose(arena, workload, outcome);
    if (!basis_settle(measurement, builder, &prepared->plan, &prepared->ablations, err))
        return false;
    measurement_announce(measurement, STEP_COMPILE);
    planner_request(builder, workload, &prepared->plan);
    if (!builder_make(builder, err))
        return false;

    LIST_EACH (ablation, &prepared->ablations)
        if (!ablation_enter(measurement, ablation, err))
            return false;
    const struct ablation *whole = prepared->ablations.items;
    if (whole && whole->entered && !witness_enter(measurement, whole, &prepared->witness, err))
        return false;
    LIST_EACH (plan, &prepared->plan.alternatives) {
        struct alternative alternative = {.plan = plan};
        if (!alternative_enter(measurement, &alternative, err))
            return false;
        LIST_PUSH(arena, &prepared->alternatives, alternative);
    }
    return true;
}

/* Each runner may read a copy of its own of the textures, and buffers are restored from one.
 * Large GPUs keep what both halves of the chip read in both halves of their L2 cache. */
static bool stays_cached(const struct prepared_case *prepared, size_t cases, const struct gpu *gpu)
{
    const struct measurement *measurement = &prepared->measurement;
    size_t copies = 2 + (prepared->ablations.count && prepared->ablations.items[0].flat);
    LIST_EACH (alternative, &prepared->plan.alternatives)
        copies += alternative->kind->reads_flat || alternative->timed->stores;
    size_t bytes =
        copies * measurement->outcome->footprint_bytes + TAPE_COPIES * measurement->tape_bytes;
    return !measurement->request->plan->cold && cases * bytes <= gpu_info(gpu)->l2_bytes / 2;
}

typedef LIST(struct prepared_case *) case_list;

static bool race_cases(struct arena *arena, struct gpu *gpu, case_list cases, uint64_t seed,
                       struct error *err)
{
    struct race race = {
        .arena = arena, .gpu = gpu, .seed = seed, .step = STEP_RACE, .stays_cached = true};
    const struct measurement *baseline_case = NULL;
    LIST(struct measurement *) measurements = {0};
    LIST_EACH (each, &cases) {
        struct measurement *measurement = &(*each)->measurement;
        LIST_PUSH(arena, &measurements, measurement);
        LIST_EACH (timing, &measurement->timings)
            LIST_PUSH(arena, &race.timings, *timing);
        race.stays_cached &= stays_cached(*each, cases.count, gpu);
        if (measurement->request->is_baseline)
            baseline_case = measurement;
    }
    size_t rounds = 0;
    double clock_mhz = NAN;
    race.one_by_one =
        !measurement_begin(&cases.items[0]->measurement, STEP_RACE, (struct about){0});
    if (!race_run(&race, &rounds, err) || !calibration_read_clock(gpu, &clock_mhz, err))
        return false;
    LIST_EACH (each, &cases) {
        struct measurement *measurement = &(*each)->measurement;
        measurement->outcome->rounds = rounds;
        measurement->outcome->clock_mhz = clock_mhz;
        figures_record(measurement, (*each)->ablations, (*each)->alternatives, &(*each)->witness,
                       baseline_case ? baseline_case->baseline : NULL);
        machine_code_judge(measurement, &(*each)->machine_code);
    }
    if (!other_clocks_use_events(measurements.items, measurements.count, baseline_case, err))
        return false;
    LIST_EACH (each, &cases)
        if (!other_clocks_use_concurrent_records(&(*each)->measurement, err) ||
            !counters_record(&(*each)->measurement, (*each)->ablations, (*each)->alternatives, err))
            return false;
    return true;
}

static bool tune_cases(case_list cases, uint64_t seed, struct error *err)
{
    LIST_EACH (each, &cases) {
        struct measurement *measurement = &(*each)->measurement;
        const struct case_request *request = measurement->request;
        struct tuning tuning = {measurement, (*each)->builder, .seed = seed};
        if (!request->tune || !measurement->probe.real)
            continue;
        if (!tuning_start(&tuning, err) ||
            (tuning.usage && !request->tune(request->log.context, &tuning, err) &&
             !measurement_note_failure(measurement, (struct about){NULL, TUNING_NAME}, err)))
            return false;
    }
    return true;
}

bool measure_race(struct arena *arena, struct gpu *gpu, const struct case_request *requests,
                  size_t count, uint64_t seed, struct outcome *outcomes, struct error *err)
{
    case_list ready = {0};
    for (size_t i = 0; i < count; i++) {
        struct prepared_case *prepared = ARENA_NEW(arena, struct prepared_case, 1);
        outcomes[i] = outcome_start(arena);
        prepared->measurement =
            (struct measurement){&requests[i], &outcomes[i], .device.arena = arena};
        if (!prepare(prepared, gpu, err)) {
            if (err->kind == ERROR_FAULT || err->kind == ERROR_TAKEN)
                return false;
            outcomes[i].failure = memcpy(ARENA_NEW(arena, struct error, 1), err, sizeof *err);
        } else if (timer_runs(gpu)) {
            LIST_PUSH(arena, &ready, prepared);
        } else {
            outcome_find(&outcomes[i], "timer-unavailable", (struct about){0}, FACTS(0));
        }
    }
    return !ready.count || ((requests->only_tunes || race_cases(arena, gpu, ready, seed, err)) &&
                            tune_cases(ready, seed, err));
}

bool measure_dry(struct arena *arena, const struct plan *plan, struct outcome *outcome,
                 struct error *err)
{
    *outcome = outcome_start(arena);
    const struct workload *workload = workload_create(arena, plan, outcome, err);
    if (!workload)
        return false;
    /* A mistake in a user's own variant is one more that needs no GPU to find. */
    struct builder *builder = builder_create(arena, workload);
    const struct build **builds = ARENA_NEW(arena, const struct build *, plan->variants.count);
    for (size_t i = 0; i < plan->variants.count; i++) {
        const struct variant_plan *variant = &plan->variants.items[i];
        struct build_request request = {kind_of(variant), workload->replaced,
                                        .users_file = variant->source};
        if (variant->source && !plan->program->cubin)
            builds[i] = builder_request(builder, request);
    }
    if (!builder_make(builder, err))
        return false;
    for (size_t i = 0; i < plan->variants.count; i++)
        if (builds[i] && builds[i]->state == BUILD_FAILED)
            return error_set(err, ERROR_INPUT, "the variant %s does not compile:\n%s",
                             plan->variants.items[i].name, builds[i]->reason);
    if (plan->program->cubin)
        machine_dummy_make(arena, workload, outcome);
    binding_describe(plan, &workload->code, workload->bindings, outcome);
    outcome_variant(outcome, "texture")->resources =
        kernel_code_resources(&workload->code, builder_baseline(builder)->job);
    return true;
}

bool measure_anticipate(struct arena *arena, const struct plan *plan, bool will_tune,
                        struct error *err)
{
    struct outcome outcome = outcome_start(arena);
    const struct workload *workload = workload_create(arena, plan, &outcome, err);
    if (!workload)
        return false;
    if (plan->program->cubin) {
        machine_dummy_make(arena, workload, &outcome);
        return true;
    }
    struct builder *builder = builder_create(arena, workload);
    struct build_plan builds = planner_choose(arena, workload, &outcome);
    builder_request(builder, (struct build_request){.kind = &KINDS[KIND_PROBE]});
    planner_request(builder, workload, &builds);
    if (will_tune)
        tuning_anticipate(builder);
    return builder_make(builder, err);
}
