#include "measure/trace.h"

#include "judge/checks.h"
#include "kernel/inputs.h"

enum { MOST_STAGE_BUILDS = 2 };

/* Each stage loads its builds and runs them. One that finds that there can be no trace fails with
 * the reason. */
struct stage {
    size_t builds;
    enum kind_number kinds[MOST_STAGE_BUILDS];
    bool (*run)(struct measurement *measurement, struct trace *trace, struct runner *const *runners,
                struct error *err);
};

static struct decision_request request_for(const struct measurement *measurement, const bool *sites,
                                           bool slow_paths)
{
    const struct device_case *device = &measurement->device;
    const struct kernel_code *code = &device->workload->code;
    return (struct decision_request){.module = &code->program->module,
                                     .functions = code->reach.functions,
                                     .points = &device->workload->points,
                                     .real = measurement->probe.real,
                                     .fetches = &code->fetches,
                                     .replaced = kernel_code_fetches_of(device->arena, code, sites),
                                     .through_global_memory =
                                         resources_timed_launches(&device->resources) > 1,
                                     .slow_paths = slow_paths};
}

bool trace_find_decisions(const struct measurement *measurement, const bool *sites, bool slow_paths,
                          decision_list *decisions)
{
    const struct decision_request request = request_for(measurement, sites, slow_paths);
    return decisions_find(measurement->device.arena, &request, decisions);
}

bool trace_may_steer(struct measurement *measurement, const bool *sites)
{
    const struct device_case *device = &measurement->device;
    const struct case_resources *resources = &device->resources;
    struct decision_request request = request_for(measurement, sites, true);
    if (resources_timed_launches(resources) == 1) {
        const struct launch_plan *launch = resources->launches.items[resources->first_timed].plan;
        if (!measurement->reads_input)
            measurement->reads_input = inputs_find_loads(device->arena, resources->plan, launch);
        request.only_kernel = launch->kernel;
        request.reads_input = measurement->reads_input;
    }
    request.through_global_memory = true;
    decision_list decisions;
    return !decisions_find(device->arena, &request, &decisions) || decisions.count;
}

static bool find_decisions(struct measurement *measurement, struct trace *trace,
                           struct runner *const *runners, struct error *err)
{
    (void)runners;
    decision_list decisions;
    if (!trace_find_decisions(measurement, trace->sites, trace->slow_paths, &decisions))
        return error_set(err, ERROR_INPUT,
                         "a fetch and what it steers both lie in a function that is not inlined");
    if (!decisions.count)
        return error_set(err, ERROR_INPUT,
                         "the values steer the work by way of global memory, within one launch");
    return (trace->tape = tape_create(&measurement->device, decisions, err));
}

static bool survey(struct measurement *measurement, struct trace *trace,
                   struct runner *const *runners, struct error *err)
{
    (void)measurement;
    return tape_survey(trace->tape, runners[0], err);
}

static bool record(struct measurement *measurement, struct trace *trace,
                   struct runner *const *runners, struct error *err)
{
    struct tape *tape = trace->tape;
    uint64_t first_hash = 0, second_hash = 0;
    if (!tape_measure(tape, runners[0], &first_hash, err))
        return false;
    size_t needed_mib = (measurement->tape_bytes + tape->bytes) >> 20;
    if (needed_mib > MOST_TAPE_MIB)
        return error_set(err, ERROR_INPUT,
                         "the case's tapes would take %zu MiB, and the limit is %d; a smaller "
                         "launch would fit",
                         needed_mib, MOST_TAPE_MIB);
    if (!tape_record(tape, runners[0], &second_hash, err))
        return false;
    if (first_hash != second_hash)
        return error_set(err, ERROR_INPUT,
                         "two runs on the same data do not take the same decisions, as when "
                         "atomics hand out the work");
    measurement->tape_bytes += trace->counted_bytes = tape->bytes;
    return true;
}

/* With real fetches, the kernel that follows the tape must agree with it, and write what the user's
 * kernel writes. With constants, it must do the same work as with real fetches. */
static bool verify(struct measurement *measurement, struct trace *trace,
                   struct runner *const *runners, struct error *err)
{
    struct device_case *device = &measurement->device;
    const struct runner *kernel = measurement->baseline->runner;
    struct trace_evidence evidence = {.output.has_atomics = device->workload->points.has_atomics,
                                      .decisions = trace->tape->format.decisions.count,
                                      .tape_bytes = trace->tape->bytes};
    struct state_difference difference;
    if (!runner_try(kernel, &evidence.output.written, err) ||
        !state_save(&device->state, kernel->view, err) ||
        !tape_check(trace->tape, runners[0], &evidence.disagreements, err) ||
        !state_compare(&device->state, runners[0]->view, false, &difference, err))
        return false;
    evidence.output.steady = difference.steady;
    evidence.output.unsteady = difference.unsteady;
    if (!evidence.disagreements) {
        trace->probe = measurement->probe;
        trace->probe.runner = runners[1];
        trace->probe.runner->tape = trace->tape->parameters;
        trace->probe.real_again = NULL;
        if (!(trace->probe.real = constants_probe(measurement, &trace->probe, NULL, NULL, err)) ||
            !constants_compare(measurement, &trace->probe, trace->sites, &trace->run, err))
            return false;
        evidence.steering = trace->run.steering;
        evidence.steering.control |= trace->run.seen->runaway;
    }
    trace->check = check_trace(evidence);
    return true;
}

static const struct stage STAGES[] = {
    {.run = find_decisions},
    {1, {KIND_SURVEY}, survey},
    {1, {KIND_RECORDER}, record},
    {2, {KIND_TAPE_CHECK, KIND_PROBE}, verify},
};

static bool run_stage(struct measurement *measurement, const struct stage *stage,
                      struct trace *trace, const struct build *const *builds, struct error *err)
{
    const char *skipped = step_begin(&measurement->request->log, trace->step);
    if (skipped)
        return error_set(err, ERROR_SYSTEM, "tracing failed: %s", skipped);
    struct runner *runners[MOST_STAGE_BUILDS] = {0};
    for (size_t i = 0; i < stage->builds; i++)
        if (!(runners[i] = runner_load(&measurement->device, builds[i], err)))
            return false;
    return stage->run(measurement, trace, runners, err);
}

static bool is_settled(const struct trace *trace)
{
    return trace->check.name;
}

static bool take_stage(struct measurement *measurement, struct builder *builder,
                       const struct stage *stage, trace_list traces, struct error *err)
{
    struct arena *arena = measurement->device.arena;
    const struct build **builds =
        ARENA_NEW(arena, const struct build *, traces.count *MOST_STAGE_BUILDS);
    for (size_t i = 0; i < traces.count; i++)
        for (size_t k = 0; k < stage->builds && !is_settled(traces.items[i]); k++)
            builds[i * MOST_STAGE_BUILDS + k] = builder_request(
                builder, (struct build_request){.kind = &KINDS[stage->kinds[k]],
                                                .tape = &traces.items[i]->tape->format});
    measurement_announce(measurement, STEP_COMPILE);
    if (!builder_make(builder, err))
        return false;
    for (size_t i = 0; i < traces.count; i++) {
        struct trace *trace = traces.items[i];
        if (is_settled(trace) ||
            run_stage(measurement, stage, trace, &builds[i * MOST_STAGE_BUILDS], err))
            continue;
        if (err->kind == ERROR_FAULT)
            return false;
        trace->check = check_no_trace(span_copy(arena, span_trim(span_of(err->text))));
    }
    return true;
}

void trace_discard(struct measurement *measurement, struct trace *trace)
{
    tape_discard(trace->tape);
    measurement->tape_bytes -= trace->counted_bytes;
}

bool traces_make(struct measurement *measurement, struct builder *builder, trace_list traces,
                 struct error *err)
{
    for (size_t i = 0; traces.count && i < COUNT_OF(STAGES); i++)
        if (!take_stage(measurement, builder, &STAGES[i], traces, err))
            return false;
    LIST_EACH (trace, &traces)
        if ((*trace)->tape && (*trace)->check.verdict != CHECK_PASSED)
            trace_discard(measurement, *trace);
    return true;
}
