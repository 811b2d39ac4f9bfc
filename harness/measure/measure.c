#include "measure/trial.h"

#include "gpu/timer.h"
#include "gpu/tools.h"

#include <string.h>

static bool open_workshop(struct arena *arena, const struct plan *plan, struct workshop *workshop,
                          struct outcome *outcome, struct error *err)
{
    *outcome = outcome_start(arena);
    return workshop_open(arena, plan, workshop, outcome, err) &&
           twins_check_values(arena, workshop, err);
}

/* `cached` is measured against the dummy's baseline, on the dummy's textures. */
static bool needs_dummy(const struct plan *plan)
{
    return trial_wants(plan, "dummy") || trial_wants(plan, "cached");
}

static bool prepare(struct trial *trial, struct gpu *gpu, struct error *err)
{
    const struct plan *plan = trial->entry->plan;
    struct workshop *workshop = &trial->stage.workshop;
    trial_announce(trial, "compile");
    if (!open_workshop(trial->stage.arena, plan, workshop, trial->outcome, err) ||
        !trial_observe(trial, gpu, err))
        return false;
    if (!trial->real)
        return true;
    build_list builds = {0};
    if (needs_dummy(plan) && !contests_plan(trial, &builds, err))
        return false;
    LIST_EACH (variant, &plan->variants) {
        outcome_variant(trial->outcome, variant->name);
        if (strcmp(variant->name, "dummy") != 0)
            LIST_PUSH(workshop->arena, &trial->rivals, rival_plan(workshop, variant, &builds));
    }
    trial_announce(trial, "compile");
    if (!builds_make(workshop, builds, err) || !contests_enter(trial, err))
        return false;
    LIST_EACH (rival, &trial->rivals)
        if (!rival_enter(trial, rival, err))
            return false;
    return true;
}

/* Each entrant may read a copy of its own of the textures, and buffers are restored from one.
 * Large GPUs keep what both halves of the chip read in both halves of their L2 cache. */
static bool stays_cached(const struct trial *trial, size_t cases, const struct gpu *gpu)
{
    size_t copies = 2 + (trial->contests.count && trial->contests.items[0].flat);
    LIST_EACH (rival, &trial->rivals)
        copies += !rival->shadow_build || rival->build->stores;
    return !trial->entry->plan->cold &&
           cases * copies * trial->outcome->footprint_bytes <= gpu_info(gpu)->l2_bytes / 2;
}

bool measure_race(struct arena *arena, struct gpu *gpu, const struct entry *entries, size_t count,
                  uint64_t seed, struct outcome *outcomes, struct error *err)
{
    LIST(struct trial *) trials = {0};
    const struct trial *reference = NULL;
    struct race race = {.arena = arena, .gpu = gpu, .seed = seed};
    for (size_t i = 0; i < count; i++) {
        struct trial *trial = ARENA_NEW(arena, struct trial, 1);
        *trial =
            (struct trial){.entry = &entries[i], .outcome = &outcomes[i], .stage.arena = arena};
        if (!prepare(trial, gpu, err)) {
            if (err->kind == ERROR_FAULT)
                return false;
            outcomes[i].failure = memcpy(ARENA_NEW(arena, struct error, 1), err, sizeof *err);
            continue;
        }
        if (!timer_runs(gpu)) {
            outcome_find(
                &outcomes[i], "timer-unavailable", (struct about){0},
                "Another tool is attached and holds the GPU's timestamps. Every variant ran "
                "and was checked, but none was timed: for figures, run texcost on its own.");
            continue;
        }
        LIST_PUSH(arena, &trials, trial);
        LIST_EACH (entrant, &trial->entrants)
            LIST_PUSH(arena, &race.entrants, *entrant);
        reference = entries[i].is_baseline ? trial : reference;
    }
    if (!trials.count)
        return true;
    race.stays_cached = true;
    LIST_EACH (trial, &trials)
        race.stays_cached &= stays_cached(*trial, trials.count, gpu);
    size_t rounds = 0;
    double clock_mhz = NAN;
    race.one_by_one = !trial_begin(trials.items[0], "race", (struct about){0});
    if (!race_run(&race, &rounds, err) || !tools_measure_clock(gpu, &clock_mhz, err))
        return false;
    LIST_EACH (trial, &trials) {
        figures_from_race(*trial, reference, rounds, clock_mhz);
        if (!counting_run(*trial, err))
            return false;
    }
    return true;
}

/* A mistake in the user's own variant is one more that needs no GPU to find. */
static bool check_users_variants(struct workshop *workshop, struct error *err)
{
    build_list builds = {0};
    LIST_EACH (variant, &workshop->plan->variants)
        if (variant->source)
            build_add(workshop, &builds, METHOD_SOFTWARE, variant, workshop->replaced);
    if (!builds_make(workshop, builds, err))
        return false;
    LIST_EACH (build, &builds)
        if ((*build)->state == BUILD_FAILED)
            return error_set(err, ERROR_INPUT, "the variant %s does not compile:\n%s",
                             (*build)->variant->name, (*build)->reason);
    return true;
}

bool measure_dry(struct arena *arena, const struct plan *plan, struct outcome *outcome,
                 struct error *err)
{
    struct workshop workshop;
    if (!open_workshop(arena, plan, &workshop, outcome, err) ||
        !check_users_variants(&workshop, err))
        return false;
    binding_describe(plan, &workshop.subject, workshop.bindings, outcome);
    outcome_variant(outcome, "texture")->resources =
        subject_resources(&workshop.subject, workshop.baseline->job);
    return true;
}

bool measure_anticipate(struct arena *arena, const struct plan *plan, struct error *err)
{
    struct workshop workshop;
    struct outcome outcome;
    if (!open_workshop(arena, plan, &workshop, &outcome, err))
        return false;
    build_list builds = {0};
    build_add(&workshop, &builds, METHOD_PROBE, NULL, NULL);
    if (workshop.subject.fetches.count && needs_dummy(plan))
        contests_anticipate(&workshop, &builds);
    LIST_EACH (variant, &plan->variants)
        if (workshop.subject.fetches.count && strcmp(variant->name, "dummy") != 0)
            rival_plan(&workshop, variant, &builds);
    if (!builds_make(&workshop, builds, err))
        return false;
    LIST_EACH (build, &builds)
        if ((*build)->state == BUILD_FAILED)
            return error_set(err, ERROR_SYSTEM, "a variant does not compile:\n%s",
                             (*build)->reason);
    return true;
}
