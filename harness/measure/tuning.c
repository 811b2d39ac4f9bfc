#include "measure/tuning.h"

#include "builds/source.h"

static const bool *find_integer_uses(struct arena *arena, const struct kernel_code *code)
{
    struct arena *scratch = arena_create();
    bool *found = ARENA_NEW(arena, bool, code->fetches.count);
    const struct flow *flow = NULL;
    LIST_EACH (fetch, &code->fetches) {
        if (!flow || fetch->function != fetch[-1].function)
            flow = flow_create(scratch, &code->program->module, fetch->function);
        for (size_t i = 0; i < COUNT_OF(fetch->outputs); i++)
            found[fetch - code->fetches.items] |=
                flow_is_used_as_integer(scratch, flow, fetch->outputs[i]);
    }
    arena_destroy(scratch);
    return found;
}

static bool survey(struct tuning *tuning, const struct build *build, struct span statistics,
                   struct error *err)
{
    struct measurement *measurement = tuning->measurement;
    struct device_case *device = &measurement->device;
    const struct runner *kernel = measurement->baseline->runner;
    struct runner *runner = runner_load(device, build, err);
    const uint32_t *usage = NULL;
    bool ok = runner &&
              (tuning->statistics =
                   statistics_load(device->arena, device->resources.gpu, statistics, err)) &&
              runner_try(kernel, NULL, err) && state_save(&device->state, kernel->view, err) &&
              (tuning->textures = contents_of_textures(device, tuning->statistics, err)) &&
              (tuning->lines = fetch_lines_find(device->arena, &device->workload->code, err)) &&
              (usage = probe_usage(&measurement->probe, runner, err)) &&
              contents_compare(device, tuning->statistics, runner->view, &tuning->noise, err);
    tuning->gives_bits = find_integer_uses(device->arena, &device->workload->code);
    tuning->usage = ok ? usage : NULL;
    return ok;
}

bool tuning_start(struct tuning *tuning, struct error *err)
{
    struct measurement *measurement = tuning->measurement;
    const struct about about = {NULL, TUNING_NAME};
    const struct build *build =
        builder_request(tuning->builder, (struct build_request){.kind = &KINDS[KIND_USAGE]});
    struct span statistics;
    measurement_announce(measurement, STEP_COMPILE);
    if (!builder_make(tuning->builder, err) ||
        !source_assemble(measurement->device.arena, measurement->request->plan->program, NULL,
                         STATISTICS_SOURCE, &statistics, err))
        return measurement_note_failure(measurement, about, err);
    return !measurement_begin(measurement, STEP_USAGE, about) ||
           survey(tuning, build, statistics, err) ||
           measurement_note_failure(measurement, about, err);
}

/* A change, with all that was compiled for it. */
struct attempt {
    struct step step;
    const struct build *timed, *shadow;
    struct job **setups; /* for each part, or NULL */
};

static bool compile_setups(const struct tuning *tuning, change_list changes,
                           struct attempt *attempts, struct error *err)
{
    struct arena *arena = tuning->measurement->device.arena;
    const struct program *program = tuning->measurement->request->plan->program;
    job_list jobs = {0};
    for (size_t i = 0; i < changes.count; i++) {
        attempts[i].setups = ARENA_NEW(arena, struct job *, changes.items[i].parts.count);
        for (size_t part = 0; part < changes.items[i].parts.count; part++) {
            const char *source = changes.items[i].parts.items[part].setup;
            if (!source)
                continue;
            struct job *job = source_job(arena, program, NULL, source, err);
            if (!job)
                return false;
            LIST_PUSH(arena, &jobs, job);
            attempts[i].setups[part] = job;
        }
    }
    return source_assemble_all(arena, program, jobs, err);
}

static bool race_kernel(struct tuning *tuning, const struct runner *runner, struct step step,
                        struct change_outcome *outcome, struct error *err)
{
    struct measurement *measurement = tuning->measurement;
    struct timing kernel = *measurement->baseline;
    struct timing changed = {runner, &kernel, .log = kernel.log, .step = step};
    kernel.baseline = &kernel;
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
                      struct step step, struct error *err)
{
    enum { LEAST_SECONDS = 2, KERNEL_TIMES = 50 };
    struct step limited = step;
    limited.seconds =
        ceil(LEAST_SECONDS + KERNEL_TIMES * measurement->baseline->first_run_us / 1e6);
    measurement_announce(measurement, limited);
    if (!runner_try(runner, NULL, err))
        return false;
    measurement_announce(measurement, step);
    return true;
}

static bool measure_change(struct tuning *tuning, struct device_case *device,
                           const struct attempt *attempt, struct change_outcome *outcome,
                           struct error *err)
{
    if (attempt->timed->state == BUILD_UNSUPPORTED)
        return error_set(err, ERROR_INPUT, "%s", attempt->timed->reason);
    struct runner *runner = runner_load(device, attempt->timed, err);
    struct runner *shadow = runner ? runner_load(device, attempt->shadow, err) : NULL;
    if (!shadow || !runner_restore(runner, err) ||
        !copies_create(runner, shadow, attempt->setups, &outcome->copies, err))
        return false;
    outcome->resources = kernel_code_resources(&device->workload->code, attempt->timed->job);
    return probe_shadow(&tuning->measurement->probe, shadow, &outcome->values, err) &&
           block_set(runner, &(struct block_values){0}, err) &&
           run_first(tuning->measurement, runner, attempt->step, err) &&
           contents_compare(device, tuning->statistics, runner->view, &outcome->error, err) &&
           race_kernel(tuning, runner, attempt->step, outcome, err);
}

static bool try_change(struct tuning *tuning, const struct attempt *attempt,
                       struct change_outcome *outcome, struct error *err)
{
    struct measurement *measurement = tuning->measurement;
    outcome->failure = step_begin(&measurement->request->log, attempt->step);
    if (outcome->failure)
        return true;
    /* The same case in an arena of its own, so that the change's storage is freed afterwards. */
    struct device_case device = measurement->device;
    device.arena = arena_create();
    bool measured = measure_change(tuning, &device, attempt, outcome, err);
    arena_destroy(device.arena);
    if (!measured)
        outcome->failure = span_copy(measurement->device.arena, span_trim(span_of(err->text)));
    return measured || err->kind != ERROR_FAULT;
}

const struct change_outcome *tuning_try(struct tuning *tuning, change_list changes,
                                        struct error *err)
{
    struct arena *arena = tuning->measurement->device.arena;
    struct attempt *attempts = ARENA_NEW(arena, struct attempt, changes.count);
    for (size_t i = 0; i < changes.count; i++) {
        const struct change *change = &changes.items[i];
        struct build_request request = {&KINDS[KIND_GMEM], change->sites, .change = change};
        attempts[i].step = step_named(arena, "change", change->name);
        attempts[i].timed = builder_request(tuning->builder, request);
        request.kind = &KINDS[KIND_SHADOW];
        attempts[i].shadow = builder_request(tuning->builder, request);
    }
    measurement_announce(tuning->measurement, STEP_COMPILE);
    if (!builder_make(tuning->builder, err) || !compile_setups(tuning, changes, attempts, err))
        return NULL;
    struct change_outcome *outcomes = ARENA_NEW(arena, struct change_outcome, changes.count);
    for (size_t i = 0; i < changes.count; i++)
        if (!try_change(tuning, &attempts[i], &outcomes[i], err))
            return NULL;
    return outcomes;
}
