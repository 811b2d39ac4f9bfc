#include "measure/alternative.h"

#include <float.h>

/* The hardware does not promise that a fetch sees what its own launch has written. */
static bool reads_what_is_written(const struct device_case *device, size_t fetch)
{
    const struct plan *plan = device->workload->plan;
    LIST_EACH (index, &device->workload->bindings[fetch].textures) {
        const struct texture_plan *texture = &plan->textures.items[*index];
        if (texture->format.memory != MEMORY_ARRAY &&
            state_is_racy(&device->state, device->resources.buffers[texture->buffer]))
            return true;
    }
    return false;
}

static bool check_values(struct measurement *measurement, const struct alternative_plan *plan,
                         storage_list storage, bool *matches, struct error *err)
{
    struct outcome *outcome = measurement->outcome;
    const struct workload *workload = measurement->device.workload;
    const struct kernel_code *code = &workload->code;
    const char *name = plan->variant->name;
    struct runner *shadow = runner_load(&measurement->device, plan->shadow, err);
    struct shadow_report report;
    if (!shadow)
        return false;
    shadow->storage = storage;
    if (!probe_shadow(&measurement->probe, shadow, &report, err))
        return false;
    *matches = report.mismatches == 0;
    if (!*matches && !storage.count &&
        reads_what_is_written(&measurement->device, report.worst_fetch)) {
        outcome_check(outcome, (struct about){NULL, name},
                      (struct check){
                          .name = "values", .verdict = CHECK_NOT_CHECKABLE, .facts.cause = "racy"});
        return *matches = true;
    }
    outcome_variant(outcome, name)->worst_error =
        *matches ? report.worst_error : fmax(report.worst_error, 1.0001);
    struct facts facts =
        FACTS(.cause = "compared",
              .more = {NUMBER("mismatches", report.mismatches), NUMBER("fetches", report.fetches),
                       NUMBER("times", fmin(report.worst_error, FLT_MAX))});
    outcome_check(outcome, (struct about){NULL, name},
                  (struct check){.name = "values",
                                 .verdict = *matches ? CHECK_PASSED : CHECK_FAILED,
                                 .facts = facts});
    bool is_undocumented =
        !*matches &&
        binding_is_undocumented(workload->plan, &code->fetches.items[report.worst_fetch],
                                &workload->bindings[report.worst_fetch]);
    if (!*matches)
        outcome_find(
            outcome, "gmem-mismatch",
            (struct about){code->sites.items[code->site_of[report.worst_fetch]].name, name},
            facts_with(facts, "likely",
                       plan->variant->source ? "own_variant"
                       : is_undocumented     ? "undocumented"
                                             : "written"));
    return true;
}

static bool enter(struct measurement *measurement, struct alternative *alternative,
                  struct step step, struct error *err)
{
    struct device_case *device = &measurement->device;
    const struct alternative_plan *plan = alternative->plan;
    const char *name = plan->variant->name;
    struct runner *runner = runner_load(device, plan->timed, err);
    if (!runner ||
        (plan->timed->stores &&
         (!state_restore(&device->state, runner->view, RESTORE_ALL, err) ||
          !storage_create(device, plan->timed, plan->timed->request.sites, &runner->storage, err))))
        return false;
    measurement_describe(measurement, name, runner);
    bool matches = true;
    if (plan->kind->check == VARIANT_CHECK_OCCUPANCY)
        measurement_check_occupancy(measurement, runner, (struct about){NULL, name});
    if (plan->shadow && !check_values(measurement, plan, runner->storage, &matches, err))
        return false;
    if (!matches)
        return true;
    measurement_announce(measurement, step);
    runner->tape = plan->timed->request.tape ? measurement->whole_tape->parameters : NULL;
    if (!block_set(runner, &(struct block_values){.flat_textures = measurement->flat_textures},
                   err) ||
        !runner_try(runner, NULL, err) || !measurement_inspect(measurement, name, err))
        return false;
    alternative->timing = measurement_enter(measurement, runner, step);
    return true;
}

bool alternative_enter(struct measurement *measurement, struct alternative *alternative,
                       struct error *err)
{
    const struct build *build = alternative->plan->timed;
    const char *name = alternative->plan->variant->name;
    const struct about about = {NULL, name};
    if (build->state == BUILD_UNSUPPORTED) {
        outcome_find(measurement->outcome, "unsupported-fetch", (struct about){build->site, name},
                     FACTS(.reason = build->reason));
        return true;
    }
    if (alternative->plan->kind->reads_flat && !measurement->flat_textures) {
        error_set(err, ERROR_SYSTEM, "it reads the dummy's flat textures, and there are none");
        return measurement_note_failure(measurement, about, err);
    }
    struct step step = step_named(measurement->device.arena, "variant", name);
    return !measurement_begin(measurement, step, about) ||
           enter(measurement, alternative, step, err) ||
           measurement_note_failure(measurement, about, err);
}
