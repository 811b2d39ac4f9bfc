#include "measure/witness.h"

#include "base/demangle.h"
#include "builds/overwrite.h"
#include "judge/checks.h"
#include "rewrite/operands.h"

#include <string.h>

static bool steers(const struct measurement *measurement, bool slow_paths)
{
    decision_list decisions;
    return !trace_find_decisions(measurement, measurement->device.workload->replaced, slow_paths,
                                 &decisions) ||
           decisions.count > 0;
}

static const char *refusal_of(const struct measurement *measurement, const struct ablation *whole)
{
    LIST_EACH (site, &measurement->outcome->sites)
        if (site->kept && site->fetches > 0)
            return "machine code does not show which fetches are those of the sites to keep";
    if (whole->tape || whole->flat || steers(measurement, false))
        return "fetched values reach a branch or an address, and overwritten fetches give "
               "arbitrary ones";
    return NULL;
}

const struct runner *witness_try(struct measurement *measurement, struct span cubin,
                                 struct error *err)
{
    struct arena *arena = measurement->device.arena;
    const struct build *own = measurement->baseline->runner->build;
    struct build *build = memcpy(ARENA_NEW(arena, struct build, 1), own, sizeof *own);
    build->job = memcpy(ARENA_NEW(arena, struct job, 1), own->job, sizeof *own->job);
    build->job->output = cubin;
    const struct runner *runner = runner_load(&measurement->device, build, err);
    return runner && runner_try(runner, NULL, err) ? runner : NULL;
}

bool witness_enter(struct measurement *measurement, const struct ablation *whole,
                   struct witness *witness, struct error *err)
{
    witness->refusal = refusal_of(measurement, whole);
    if (!witness->refusal)
        witness->refusal = step_begin(&measurement->request->log, STEP_WITNESS);
    if (witness->refusal)
        return true;
    struct arena *arena = measurement->device.arena;
    const struct build *own = measurement->baseline->runner->build;
    struct overwritten overwritten =
        overwrite_fetches(arena, own->job->output, measurement->request->plan->program->arch);
    witness->refusal = overwritten.refusal;
    if (witness->refusal)
        return true;
    const struct runner *runner = witness_try(measurement, overwritten.cubin, err);
    if (!runner) {
        witness->refusal = span_copy(arena, span_of(err->text));
        return err->kind != ERROR_FAULT;
    }
    struct timing *timing = measurement_enter(measurement, runner, STEP_WITNESS);
    timing->is_minor = true; /* it only has to agree within 10 points */
    witness->timing = timing;
    witness->may_be_slowed = overwritten.has_handle_loop || steers(measurement, true);
    return true;
}

/* The largest of the kernels' constant variables, or else their parameters. */
static const char *constant_table(struct arena *arena, const struct kernel_code *code)
{
    const struct module *module = &code->program->module;
    const struct variable *largest = NULL;
    LIST_EACH (variable, &module->variables)
        if (code->reach.variables[variable - module->variables.items] &&
            span_is(variable->space, "const") && (!largest || variable->bytes > largest->bytes))
            largest = variable;
    return largest ? arena_format(arena, "`%s`", demangle_name(arena, largest->name))
                   : "a parameter";
}

void witness_judge(struct measurement *measurement, const struct witness *witness)
{
    struct outcome *outcome = measurement->outcome;
    struct witness_evidence evidence = {
        .refusal = witness->refusal,
        .may_be_slowed = witness->may_be_slowed,
        .dummy = outcome->cost.share.value,
    };
    if (isnan(evidence.dummy))
        return;
    if (witness->timing)
        evidence.witness = stats_complement(stats_ratio(
            witness->timing->samples_us, measurement->baseline->samples_us, outcome->rounds,
            measurement_timer_step_us(measurement), STATS_BUILD_FLOOR));
    struct check check = check_machine_code(evidence);
    outcome_check(outcome, (struct about){NULL, "dummy"}, check);
    if (check.verdict != CHECK_FAILED)
        return;
    outcome->cost.share = cost_allow_for_witness(outcome->cost.share, evidence.witness);
    const struct kernel_code *code = &measurement->device.workload->code;
    bool has_table = operands_indexes_constants(&code->program->module, code->reach);
    struct facts facts = facts_with(check.facts, "likely", has_table ? "table" : "ptxas");
    outcome_find(outcome, "witness-differs", (struct about){0},
                 has_table ? facts_with(facts, "table", constant_table(outcome->arena, code))
                           : facts);
}
