#include "measure/machine_code.h"

#include "builds/machine_dummy.h"
#include "judge/cost.h"
#include "measure/figures.h"
#include "measure/observe.h"
#include "measure/witness.h"

static bool check_arch(const struct program *program, struct error *err)
{
    int gpu = program_arch_number(program);
    return cubin_runs_on(program->cubin, gpu) ||
           error_set(err, ERROR_INPUT,
                     "%s is machine code for sm_%d, which this GPU (sm_%d) cannot run. Capture the "
                     "launch on this GPU, or build the kernel with -arch=sm_%d",
                     program->sources.files.items[0].path, program->cubin->arch, gpu, gpu);
}

/* There is no probe to show which outputs differ from run to run, so the kernel runs again. */
static bool run_again(struct measurement *measurement, struct error *err)
{
    const struct runner *runner = measurement->baseline->runner;
    struct state *state = &measurement->device.state;
    struct state_difference ignored;
    return state_save(state, runner->view, err) && runner_try(runner, NULL, err) &&
           state_compare(state, runner->view, true, &ignored, err) &&
           measurement_inspect(measurement, "probe", err);
}

/* Nothing counts the fetches that execute, and nothing else shows that the driver runs the patched
 * instructions. Another output shows both. */
static const struct runner *try_dummy(struct measurement *measurement, struct span cubin,
                                      struct error *err)
{
    struct state *state = &measurement->device.state;
    struct state_difference difference;
    const struct runner *runner = NULL;
    if (!state_save(state, measurement->baseline->runner->view, err) ||
        !(runner = witness_try(measurement, cubin, err)) ||
        !state_compare(state, runner->view, false, &difference, err))
        return NULL;
    if (difference.steady || (difference.not_racy & DIFFERS_BEYOND_ROUNDING))
        return runner;
    error_set(err, ERROR_INPUT,
              "the kernel writes the same with its fetches overwritten%s, so perhaps none of them "
              "executes in this launch",
              difference.unsteady ? ", but for what differs from run to run anyway" : "");
    return NULL;
}

bool machine_code_enter(struct measurement *measurement, struct builder *builder, struct gpu *gpu,
                        struct machine_code *entered, struct error *err)
{
    const struct workload *workload = measurement->device.workload;
    if (!check_arch(workload->plan->program, err))
        return false;
    struct machine_dummy dummy =
        machine_dummy_make(measurement->device.arena, workload, measurement->outcome);
    if (!observe_kernel(measurement, builder, gpu, err) || !run_again(measurement, err))
        return false;
    if (!dummy.cubin.length)
        return true;
    const char *skipped = step_begin(&measurement->request->log, STEP_WITNESS);
    const struct runner *runner = skipped ? NULL : try_dummy(measurement, dummy.cubin, err);
    if (!runner) {
        outcome_find(measurement->outcome, "no-cost", (struct about){0},
                     FACTS(.cause = skipped ? "failed" : "refused",
                           .reason = skipped ? skipped : err->text));
        return skipped || err->kind != ERROR_FAULT;
    }
    *entered = (struct machine_code){measurement_enter(measurement, runner, STEP_WITNESS),
                                     dummy.indexes_constants, dummy.has_handle_loop};
    return true;
}

void machine_code_judge(struct measurement *measurement, const struct machine_code *entered)
{
    struct outcome *outcome = measurement->outcome;
    if (!entered->dummy)
        return;
    measurement_describe(measurement, "dummy", entered->dummy->runner);
    figures_record_time(measurement, "dummy", entered->dummy);
    struct cost cost =
        cost_of_machine_code(stats_complement(outcome_variant(outcome, "dummy")->ratio));
    if (isnan(cost.share.value)) {
        outcome_find(outcome, "no-cost", (struct about){0}, FACTS(.cause = "slower"));
    } else if (entered->has_handle_loop) {
        /* The loops may take longer than all the kernel's other work, so this is only a bound. */
        outcome_find(outcome, "no-cost", (struct about){0},
                     FACTS(.cause = "handle_loop",
                           .more = {NUMBER("percent", 100 * fmax(cost.share.low, 0))}));
    } else {
        outcome->cost = cost;
        if (entered->indexes_constants)
            outcome_find(outcome, "constant-table", (struct about){0}, FACTS(0));
    }
}
