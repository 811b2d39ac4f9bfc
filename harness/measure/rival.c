/* The variants that stand for another way to fetch: gmem, cached, and users' own. */
#include "measure/storage.h"
#include "measure/trial.h"

#include <string.h>

struct rival rival_plan(struct workshop *workshop, const struct variant_plan *variant,
                        build_list *builds)
{
    struct rival rival = {.plan = variant};
    if (strcmp(variant->name, "cached") == 0) {
        rival.build = build_add(workshop, builds, METHOD_CACHED, NULL, workshop->replaced);
    } else {
        rival.build = build_add(workshop, builds, METHOD_SOFTWARE, variant, workshop->replaced);
        rival.shadow_build =
            build_add(workshop, builds, METHOD_SHADOW, variant, workshop->replaced);
    }
    return rival;
}

static bool check_values(struct trial *trial, const struct rival *rival, struct storage *storage,
                         bool *matches, struct error *err)
{
    struct outcome *outcome = trial->outcome;
    const struct subject *subject = &trial->stage.workshop.subject;
    const char *name = rival->plan->name;
    struct entrant *shadow = trial_load(trial, rival->shadow_build, NULL, err);
    struct shadow_report report;
    if (!shadow)
        return false;
    shadow->storage = storage;
    if (!probe_shadow(shadow, &trial->probe_memory, &report, err))
        return false;
    *matches = report.mismatches == 0;
    outcome_variant(outcome, name)->worst_error =
        *matches ? report.worst_error : fmax(report.worst_error, 1.0001);
    const char *detail =
        arena_format(outcome->arena,
                     "%llu of %llu fetches differ from the hardware's past the filter's precision",
                     (unsigned long long)report.mismatches, (unsigned long long)report.fetches);
    outcome_check(outcome, (struct about){NULL, name},
                  (struct check){.name = "values",
                                 .verdict = *matches ? CHECK_PASSED : CHECK_FAILED,
                                 .detail = detail});
    if (!*matches)
        outcome_find(
            outcome, "gmem-mismatch",
            (struct about){subject->sites.items[subject->site_of[report.worst_fetch]].name, name},
            "%s gets no time: %s, by up to %.3g times. %s", name, detail, report.worst_error,
            rival->plan->source
                ? "If it gives up precision on purpose, define TC_TOLERANCE in its file."
                : "Check that the kernel does not write the memory that it fetches from.");
    return true;
}

static bool enter(struct trial *trial, struct rival *rival, struct error *err)
{
    struct stage *stage = &trial->stage;
    const char *name = rival->plan->name;
    struct entrant *entrant = trial_load(trial, rival->build, NULL, err);
    if (!entrant ||
        (rival->build->stores && (!state_restore(&stage->state, entrant->view, err) ||
                                  !(entrant->storage = storage_create(stage, rival->build, err)))))
        return false;
    trial_describe(trial, name, entrant);
    bool matches = true;
    if (!rival->shadow_build)
        trial_check_occupancy(trial, entrant, (struct about){NULL, name});
    else if (!check_values(trial, rival, entrant->storage, &matches, err))
        return false;
    if (!matches)
        return true;
    trial_announce(trial, name);
    if (!entrant_set_block(entrant, &(struct block_values){0}, err) ||
        !entrant_try(entrant, NULL, err) || !trial_inspect(trial, name, err))
        return false;
    trial_enter(trial, rival->entrant = entrant, name);
    return true;
}

bool rival_enter(struct trial *trial, struct rival *rival, struct error *err)
{
    const char *name = rival->plan->name;
    const struct about about = {NULL, name};
    if (rival->build->state == BUILD_UNSUPPORTED) {
        outcome_find(trial->outcome, "unsupported-fetch", (struct about){rival->build->site, name},
                     "%s cannot replace the fetch at '%s', and gets no time: %s. To time it on the "
                     "other sites, `keep` this one.",
                     name, rival->build->site, rival->build->reason);
        return true;
    }
    if (!rival->shadow_build && !trial->contests.count) {
        error_set(err, ERROR_SYSTEM, "it reads the dummy's flat textures, and there are none");
        return trial_excuse(trial, about, err);
    }
    return !trial_begin(trial, name, about) || enter(trial, rival, err) ||
           trial_excuse(trial, about, err);
}
