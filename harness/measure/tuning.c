#include "measure/tuning.h"

#include "base/process.h"

static const struct fetch_facts *find_facts(struct arena *arena, const struct kernel_code *code)
{
    struct arena *scratch = arena_create();
    struct fetch_facts *all = ARENA_NEW(arena, struct fetch_facts, code->fetches.count);
    const struct flow *flow = NULL;
    LIST_EACH (fetch, &code->fetches) {
        struct fetch_facts *facts = &all[fetch - code->fetches.items];
        if (!flow || fetch->function != fetch[-1].function)
            flow = flow_create(scratch, &code->program->module, fetch->function);
        for (size_t i = 0; i < COUNT_OF(fetch->outputs); i++)
            facts->gives_bits |= flow_is_used_as_integer(scratch, flow, fetch->outputs[i]);
        for (size_t i = 0; i < COUNT_OF(facts->coordinates); i++)
            facts->coordinates[i] = sum_of(arena, flow, fetch->inputs[INPUT_X + i]);
    }
    arena_destroy(scratch);
    return all;
}

static const accumulation_list *find_accumulations(struct arena *arena,
                                                   const struct kernel_code *code)
{
    accumulation_list *all = ARENA_NEW(arena, accumulation_list, code->kernels.count);
    for (size_t i = 0; i < code->kernels.count; i++)
        all[i] = accumulations_find(arena, &code->program->module, code->kernels.items[i]);
    return all;
}

static bool compare_outputs(const struct tuning *tuning, const struct runner *runner,
                            struct output_error *error, struct error *err)
{
    return contents_compare(runner->device, tuning->statistics, tuning->scales, runner->view, error,
                            err);
}

static bool survey(struct tuning *tuning, const struct build *build, const struct job *statistics,
                   struct error *err)
{
    struct measurement *measurement = tuning->measurement;
    struct device_case *device = &measurement->device;
    const struct runner *kernel = tuning->saved = measurement->baseline->runner;
    if (!statistics->succeeded)
        return error_set(err, ERROR_SYSTEM, "%s", assemble_complaint(device->arena, statistics));
    struct runner *runner = runner_load(device, build, err);
    const uint32_t *usage = NULL;
    tuning->scales = ARENA_NEW(device->arena, struct output_scale, device->state.regions.count);
    bool ok = runner &&
              (tuning->statistics = statistics_load(device->arena, device->resources.gpu,
                                                    statistics->output, err)) &&
              screen_first_run(kernel, &tuning->kernel_us, err) &&
              state_save(&device->state, kernel->view, err) &&
              (tuning->textures = contents_of_textures(device, tuning->statistics, err)) &&
              (tuning->lines = fetch_lines_find(device->arena, &device->workload->code, err)) &&
              (usage = probe_usage(&measurement->probe, runner, err)) &&
              compare_outputs(tuning, runner, &tuning->noise, err);
    tuning->facts = find_facts(device->arena, &device->workload->code);
    tuning->accumulations = find_accumulations(device->arena, &device->workload->code);
    tuning->usage = ok ? usage : NULL;
    return ok;
}

void tuning_anticipate(struct builder *builder)
{
    struct error ignored;
    builder_request(builder, (struct build_request){.kind = &KINDS[KIND_USAGE]});
    builder_request_kernels(builder, STATISTICS_SOURCE, &ignored);
}

bool tuning_start(struct tuning *tuning, struct error *err)
{
    struct measurement *measurement = tuning->measurement;
    const struct about about = {NULL, TUNING_NAME};
    const struct build *build =
        builder_request(tuning->builder, (struct build_request){.kind = &KINDS[KIND_USAGE]});
    const struct job *statistics = builder_request_kernels(tuning->builder, STATISTICS_SOURCE, err);
    measurement_announce(measurement, STEP_COMPILE);
    if (!statistics || !builder_make(tuning->builder, err))
        return measurement_note_failure(measurement, about, err);
    return !measurement_begin(measurement, STEP_USAGE, about) ||
           survey(tuning, build, statistics, err) ||
           measurement_note_failure(measurement, about, err);
}

/* One trial of a change, with all that is compiled for it. */
struct attempt {
    enum trial trial;
    struct step step;
    const struct build *timed, *shadow;
    LIST(const struct job *) setups; /* as in struct copy_request */
};

/* A race builds the shadow too, beside its own code. A check then finds that in the cache. */
static bool request_builds(const struct tuning *tuning, const struct change *change,
                           struct attempt *attempt, struct error *err)
{
    struct build_request request = {&KINDS[KIND_SHADOW], change->sites, .change = change};
    if (change->parts.count && (attempt->trial != TRIAL_SCREEN || change->is_likely_checked))
        attempt->shadow = builder_request(tuning->builder, request);
    request.kind = &KINDS[KIND_GMEM];
    request.sample = attempt->trial == TRIAL_SCREEN ? tuning->screen->sample : NULL;
    attempt->timed = builder_request(tuning->builder, request);
    LIST_EACH (part, &change->parts) {
        LIST_EACH (copy, &part->copies) {
            const struct job *setup = builder_request_kernels(tuning->builder, copy->setup, err);
            if (!setup)
                return false;
            LIST_PUSH(tuning->measurement->device.arena, &attempt->setups, setup);
        }
    }
    return true;
}

static bool race_kernel(struct tuning *tuning, const struct runner *runner, struct step step,
                        struct change_outcome *outcome, struct error *err)
{
    struct measurement *measurement = tuning->measurement;
    struct timing kernel = *measurement->baseline;
    struct timing changed = {runner, &kernel, .log = kernel.log, .step = step};
    kernel.baseline = &kernel;
    kernel.first_run_us = tuning->kernel_us;
    struct timing *timings[] = {&kernel, &changed};
    struct race race = {.arena = runner->device->arena,
                        .gpu = runner->device->resources.gpu,
                        .timings = {timings, COUNT_OF(timings)},
                        .seed = ++tuning->seed,
                        .step = step};
    size_t rounds = 0;
    if (!race_run(&race, &rounds, err))
        return false;
    outcome->time_us = stats_median(changed.samples_us, rounds);
    outcome->ratio = stats_ratio(changed.samples_us, kernel.samples_us, rounds,
                                 measurement_timer_step_us(measurement), STATS_CASE_FLOOR);
    return true;
}

/* Other values may keep a loop from ending. That shows in the first run, which need not be given
 * the whole of --timeout. */
static bool run_first(const struct measurement *measurement, const struct runner *runner,
                      struct step step, double *time_us, struct error *err)
{
    measurement_announce(measurement, screen_limit(measurement, step));
    if (!screen_first_run(runner, time_us, err))
        return false;
    measurement_announce(measurement, step);
    return true;
}

static double share_rewritten(const struct measurement *measurement, const struct build *build)
{
    const struct kernel_code *code = &measurement->device.workload->code;
    double rewritten = 0, all = 0;
    for (size_t i = 0; i < code->fetches.count; i++) {
        double executions = (double)measurement->probe.real->fetches[i].executions;
        rewritten += build->rewrite.pastes[i].body ? executions : 0;
        all += build->request.sites[code->site_of[i]] ? executions : 0;
    }
    return all > 0 ? rewritten / all : 1;
}

static bool measure_change(struct tuning *tuning, struct device_case *device,
                           const struct attempt *attempt, struct change_outcome *outcome,
                           struct error *err)
{
    if (attempt->timed->state == BUILD_UNSUPPORTED)
        return error_set(err, ERROR_INPUT, "%s", attempt->timed->reason);
    if (attempt->trial == TRIAL_CHECK && !attempt->shadow)
        return true; /* it changes no fetch */
    struct runner *runner =
        runner_load(device, attempt->trial == TRIAL_CHECK ? attempt->shadow : attempt->timed, err);
    struct copy_request request = {attempt->timed, attempt->setups.items,
                                   attempt->trial == TRIAL_RACE};
    if (!runner || !runner_restore(runner, err) ||
        !copies_create(runner, request, &outcome->copies, err))
        return false;
    if (attempt->trial == TRIAL_CHECK)
        return probe_shadow(&tuning->measurement->probe, runner, &outcome->values, err);
    outcome->resources = kernel_code_resources(&device->workload->code, attempt->timed->job);
    double first_us = 0;
    if (!block_set(runner, &(struct block_values){0}, err) ||
        !run_first(tuning->measurement, runner, attempt->step, &first_us, err) ||
        !compare_outputs(tuning, runner, &outcome->error, err))
        return false;
    if (attempt->trial == TRIAL_RACE)
        return race_kernel(tuning, runner, attempt->step, outcome, err);
    outcome->share_of_blocks = tuning->screen->sample ? sample_share(tuning->screen->sample) : 1;
    outcome->share_of_fetches = share_rewritten(tuning->measurement, attempt->timed);
    return screen_ratio(tuning->screen, runner, first_us, &outcome->rough_ratio, err);
}

/* A sample's outputs are held to those of the same sample of the user's kernel. */
static bool save_outputs(struct tuning *tuning, const struct runner *kernel, struct error *err)
{
    if (tuning->saved == kernel)
        return true;
    tuning->saved = NULL;
    if (!runner_try(kernel, NULL, err) || !state_save(&kernel->device->state, kernel->view, err))
        return false;
    tuning->saved = kernel;
    return true;
}

static bool try_change(struct tuning *tuning, const struct attempt *attempt,
                       struct change_outcome *outcome, struct error *err)
{
    struct measurement *measurement = tuning->measurement;
    outcome->failure = step_begin(&measurement->request->log, attempt->step);
    if (outcome->failure)
        return true;
    const struct runner *kernel =
        attempt->trial == TRIAL_SCREEN ? tuning->screen->kernel : measurement->baseline->runner;
    /* The same case in an arena of its own, so that the change's storage is freed afterwards. */
    struct device_case device = *kernel->device;
    device.arena = arena_create();
    bool measured =
        save_outputs(tuning, kernel, err) && measure_change(tuning, &device, attempt, outcome, err);
    arena_destroy(device.arena);
    if (!measured)
        outcome->failure = span_copy(measurement->device.arena, span_trim(span_of(err->text)));
    return measured || err->kind != ERROR_FAULT;
}

/* NULL on failure. */
static const struct attempt *build_all(struct tuning *tuning, change_list changes, enum trial trial,
                                       struct error *err)
{
    struct measurement *measurement = tuning->measurement;
    struct arena *arena = measurement->device.arena;
    if (trial == TRIAL_SCREEN && !tuning->screen &&
        !(tuning->screen = screen_create(measurement, tuning->builder, tuning->kernel_us, err)))
        return NULL;
    struct attempt *attempts = ARENA_NEW(arena, struct attempt, changes.count);
    for (size_t i = 0; i < changes.count; i++) {
        attempts[i] =
            (struct attempt){trial, .step = step_named(arena, "change", changes.items[i].name)};
        if (!request_builds(tuning, &changes.items[i], &attempts[i], err))
            return NULL;
    }
    measurement_announce(measurement, STEP_COMPILE);
    return builder_make(tuning->builder, err) ? attempts : NULL;
}

const struct change_outcome *tuning_try(struct tuning *tuning, change_list changes,
                                        enum trial trial, double deadline_s, struct error *err)
{
    struct change_outcome *outcomes =
        ARENA_NEW(tuning->measurement->device.arena, struct change_outcome, changes.count);
    const struct attempt *attempts = NULL;
    if (process_clock_s() < deadline_s && !(attempts = build_all(tuning, changes, trial, err)))
        return NULL;
    for (size_t i = 0; i < changes.count; i++) {
        outcomes[i].is_late = !attempts || process_clock_s() >= deadline_s;
        if (!outcomes[i].is_late && !try_change(tuning, &attempts[i], &outcomes[i], err))
            return NULL;
    }
    return outcomes;
}
