#include "measure/ablation.h"

#include "judge/checks.h"

static bool has_mixed_formats(const struct workload *workload)
{
    bool mixed = false;
    for (size_t i = 0; i < workload->code.fetches.count; i++)
        mixed |= !binding_has_one_format(workload->plan, &workload->bindings[i]);
    return mixed;
}

/* Passes over a dummy that was not built. */
static bool add_output(struct device_case *device, const struct runner *dummy,
                       struct output_evidence *evidence, struct error *err)
{
    struct state_difference difference;
    if (!dummy)
        return true;
    if (!runner_try(dummy, NULL, err) ||
        !state_compare(&device->state, dummy->view, false, &difference, err))
        return false;
    evidence->steady |= difference.steady;
    evidence->unsteady |= difference.unsteady;
    return true;
}

/* Leaves the probe's output on the flat textures in memory, unless it still lies there. */
static bool probe_flat(struct measurement *measurement, const struct ablation *ablation,
                       uint32_t *written, struct error *err)
{
    if (ablation->tape || measurement->device.last_probe != ablation->flat_run.seen)
        return constants_probe(measurement, ablation->probe, ablation->plan->sites, written, err);
    *written = ablation->flat_run.changes;
    return true;
}

/* The real fetches on the flat textures must write just what every dummy writes. They are run
 * by the flat build if there is one, and otherwise by the probe. */
static bool check_output(struct measurement *measurement, struct ablation *ablation,
                         const struct runner *flat, struct error *err)
{
    struct device_case *device = &measurement->device;
    struct output_evidence evidence = {.has_atomics = device->workload->points.has_atomics,
                                       .mixed_formats = has_mixed_formats(device->workload)};
    if (!(flat ? runner_try(flat, &evidence.written, err)
               : probe_flat(measurement, ablation, &evidence.written, err)) ||
        !state_save(&device->state, (flat ? flat : ablation->probe->runner)->view, err))
        return false;
    for (size_t form = 0; form < ablation->forms; form++)
        if (!add_output(device, ablation->doubled_tape[form].runner, &evidence, err) ||
            !add_output(device, ablation->twice[form].runner, &evidence, err) ||
            !add_output(device, ablation->once[form].runner, &evidence, err))
            return false;
    struct check check = check_flat_output(evidence);
    outcome_check(measurement->outcome, ablation->about, check);
    ablation->has_wrong_output = check.verdict == CHECK_FAILED;
    if (ablation->has_wrong_output)
        outcome_find(measurement->outcome, "work-changed", ablation->about,
                     FACTS(.cause = "other_output"));
    return true;
}

/* Loads a build, and sets its block. `constants` is for a dummy, and otherwise NULL. */
static struct runner *load(struct measurement *measurement, const struct build *build,
                           const struct observation *constants, struct error *err)
{
    struct block_values values = {constants, .flat_textures = measurement->flat_textures};
    struct runner *runner = runner_load(&measurement->device, build, err);
    return runner && block_set(runner, &values, err) ? runner : NULL;
}

static bool load_dummy(struct measurement *measurement, const struct ablation *ablation,
                       const struct build *build, struct dummy *dummy, struct error *err)
{
    struct runner *runner = load(measurement, build, ablation->flat_run.seen, err);
    if (!runner)
        return false;
    runner->tape = ablation->tape ? ablation->tape->parameters : NULL;
    *dummy = (struct dummy){runner, NULL, measurement_has_baseline_occupancy(measurement, runner)};
    return true;
}

/* A form that cannot be built or loaded is left out. Fails if none is left. */
static bool load_forms(struct measurement *measurement, struct ablation *ablation,
                       struct error *err)
{
    const struct ablation_plan *plan = ablation->plan;
    for (size_t form = 0; form < plan->forms; form++) {
        size_t next = ablation->forms;
        bool loaded =
            load_dummy(measurement, ablation, plan->once[form], &ablation->once[next], err) &&
            (plan->is_lean ||
             load_dummy(measurement, ablation, plan->twice[form], &ablation->twice[next], err)) &&
            (!plan->tape || load_dummy(measurement, ablation, plan->doubled_tape[form],
                                       &ablation->doubled_tape[next], err));
        if (!loaded && err->kind == ERROR_FAULT)
            return false;
        ablation->forms += loaded;
        ablation->plain_forms += loaded && form < PLAIN_FORMS;
        ablation->unvaried_forms += loaded && form < UNVARIED_FORMS;
    }
    return ablation->forms > 0;
}

static const struct timing *enter_runner(struct measurement *measurement,
                                         const struct runner *runner, struct step step,
                                         bool is_minor)
{
    struct timing *timing = runner ? measurement_enter(measurement, runner, step) : NULL;
    if (timing)
        timing->is_minor = is_minor;
    return timing;
}

/* A site's figure matters less than the whole's, and a doubled guard only moves a figure a little.
 */
static void enter_race(struct measurement *measurement, struct ablation *ablation,
                       const struct runner *flat)
{
    bool is_site = ablation->plan->site != ALL_SITES;
    struct step step = ablation->step;
    for (size_t form = 0; form < ablation->forms; form++) {
        struct dummy *once = &ablation->once[form], *twice = &ablation->twice[form],
                     *doubled = &ablation->doubled_tape[form];
        once->timing = enter_runner(measurement, once->runner, step, is_site);
        twice->timing = enter_runner(measurement, twice->runner, step, true);
        doubled->timing = enter_runner(measurement, doubled->runner, step, is_site);
    }
    ablation->taped_kernel.timing =
        enter_runner(measurement, ablation->taped_kernel.runner, step, is_site);
    ablation->flat = enter_runner(measurement, flat, step, is_site);
}

static bool enter(struct measurement *measurement, struct ablation *ablation, struct error *err)
{
    const struct ablation_plan *plan = ablation->plan;
    const struct runner *flat = NULL;
    measurement_announce(measurement, ablation->step);
    if (!load_forms(measurement, ablation, err) ||
        (plan->tape &&
         !load_dummy(measurement, ablation, plan->taped_kernel, &ablation->taped_kernel, err)) ||
        (plan->flat && !(flat = load(measurement, plan->flat, NULL, err))) ||
        !check_output(measurement, ablation, flat, err))
        return false;
    const struct runner *dummy = ablation_fastest(measurement, ablation, ablation->forms)->runner;
    measurement_check_occupancy(measurement, dummy, ablation->about);
    flat = plan->needs_flat ? flat : NULL;
    if (flat)
        measurement_check_occupancy(measurement, flat,
                                    (struct about){ablation->about.site, "flat"});
    if (plan->site == ALL_SITES) {
        measurement_describe(measurement, "dummy", dummy);
        if (flat)
            measurement_describe(measurement, "flat", flat);
        if (!measurement_inspect(measurement, "dummy", err))
            return false;
    }
    enter_race(measurement, ablation, flat);
    return true;
}

bool ablation_enter(struct measurement *measurement, struct ablation *ablation, struct error *err)
{
    ablation->entered = enter(measurement, ablation, err);
    return ablation->entered || measurement_note_failure(measurement, ablation->about, err);
}

static const struct dummy_times *times_of(struct arena *arena, const struct dummy *dummies,
                                          size_t count)
{
    struct dummy_times *times = ARENA_NEW(arena, struct dummy_times, count);
    for (size_t i = 0; i < count; i++)
        times[i] = (struct dummy_times){dummies[i].timing ? dummies[i].timing->samples_us : NULL,
                                        dummies[i].has_baseline_occupancy};
    return times;
}

struct cost_evidence ablation_evidence(const struct measurement *measurement,
                                       const struct ablation *ablation)
{
    struct arena *arena = measurement->device.arena;
    size_t forms = ablation->forms;
    return (struct cost_evidence){
        .rounds = measurement->outcome->rounds,
        .timer_step_us =
            measurement_timer_step_us(measurement) + ablation->once[0].timing->lone_error_us,
        .kernel_us = measurement->baseline->samples_us,
        .once = times_of(arena, ablation->once, forms),
        .twice = ablation->plan->is_lean ? NULL : times_of(arena, ablation->twice, forms),
        .taped_kernel = *times_of(arena, &ablation->taped_kernel, 1),
        .forms = forms,
        .unvaried_forms = ablation->unvaried_forms,
        .doubled_tape = ablation->tape ? times_of(arena, ablation->doubled_tape, forms) : NULL,
        .flat_us = ablation->flat ? ablation->flat->samples_us : NULL,
        .flat_is_spread = flat_textures_are_spread(measurement->flat_textures),
        .steering = ablation->flat_run.steering,
        .gap = ablation->flat_run.gap};
}

const struct dummy *ablation_fastest(const struct measurement *measurement,
                                     const struct ablation *ablation, size_t forms)
{
    const struct dummy_times *times = times_of(measurement->device.arena, ablation->once, forms);
    return &ablation->once[cost_fastest(times, forms, measurement->outcome->rounds) - times];
}
