#include "measure/trial.h"

#include <string.h>

void trial_announce(const struct trial *trial, const char *step)
{
    trial->entry->announce(trial->entry->context, step);
}

static void find_failure(struct trial *trial, struct about about, const char *reason)
{
    const char *variant = about.variant;
    const char *advice = "The other variants stand.";
    if (strcmp(variant, "dummy") == 0)
        advice = "There is no cost without it. If fetched values steer the kernel, give the site a "
                 "constant that it can live with (`value`), or leave the site alone (`keep`).";
    if (strcmp(variant, "probe") == 0)
        advice = "No variant can be checked without it, so only the kernel itself is timed.";
    outcome_find(trial->outcome, "variant-failed", about, "%s%s%s failed: %.*s. %s", variant,
                 about.site ? " for site " : "", about.site ? about.site : "",
                 SPAN_ARGS(span_trim(span_of(reason))), advice);
}

bool trial_begin(struct trial *trial, const char *step, struct about about)
{
    LIST_EACH (skip, &trial->entry->skips) {
        if (strcmp(skip->step, step) != 0)
            continue;
        if (about.variant)
            find_failure(trial, about, skip->reason);
        return false;
    }
    trial_announce(trial, step);
    return true;
}

bool trial_excuse(struct trial *trial, struct about about, const struct error *err)
{
    if (err->kind == ERROR_FAULT)
        return false;
    find_failure(trial, about, err->text);
    return true;
}

struct entrant *trial_load(struct trial *trial, const struct build *build,
                           const struct block_values *values, struct error *err)
{
    if (build->state != BUILD_READY) {
        error_set(err, ERROR_SYSTEM, "it did not compile:\n%.1500s", build->reason);
        return NULL;
    }
    struct entrant *entrant = entrant_load(&trial->stage, build, err);
    return entrant && (!values || entrant_set_block(entrant, values, err)) ? entrant : NULL;
}

void trial_enter(struct trial *trial, struct entrant *entrant, const char *step)
{
    entrant->baseline = trial->baseline;
    entrant->trial = trial;
    entrant->step = step;
    LIST_PUSH(trial->stage.arena, &trial->entrants, entrant);
}

bool trial_inspect(const struct trial *trial, const char *variant, struct error *err)
{
    const struct entry *entry = trial->entry;
    if (!entry->inspect)
        return true;
    return entry->inspect(entry->context, variant, trial->stage.scene.buffers, err);
}

void trial_describe(struct trial *trial, const char *variant, const struct entrant *entrant)
{
    struct variant_outcome *described = outcome_variant(trial->outcome, variant);
    described->resources = subject_resources(&trial->stage.workshop.subject, entrant->build->job);
    described->occupancy = entrant_occupancy(entrant);
}

long trial_added_spills(const struct trial *trial, const struct entrant *entrant)
{
    const struct subject *subject = &trial->stage.workshop.subject;
    return subject_resources(subject, entrant->build->job).spill_bytes -
           subject_resources(subject, trial->baseline->build->job).spill_bytes;
}

void trial_check_occupancy(struct trial *trial, const struct entrant *entrant, struct about about)
{
    long spills = trial_added_spills(trial, entrant);
    struct check check = {"occupancy", CHECK_FAILED, about, NULL};
    if (!entrant_is_level(entrant, trial->baseline))
        check.detail = arena_format(
            trial->outcome->arena, "its occupancy is %.0f%%, and the kernel's %.0f%%",
            100 * entrant_occupancy(entrant), 100 * entrant_occupancy(trial->baseline));
    else if (spills > 0)
        check.detail = arena_format(trial->outcome->arena,
                                    "at the kernel's occupancy it spills %ld more bytes", spills);
    else
        check = (struct check){"occupancy", CHECK_PASSED, about,
                               spills < 0 ? "as many blocks are resident; it spills less, so the "
                                            "cost includes the spills that the fetches cause"
                                          : "as many blocks are resident as for the kernel itself"};
    outcome_check(trial->outcome, about, check);
    if (check.verdict == CHECK_FAILED)
        outcome_find(trial->outcome, "occupancy-changed", about,
                     "%s could not be levelled: %s. Its time differs for that reason too, so take "
                     "its figure as rough. __launch_bounds__ on the kernel may pin both.",
                     about.variant, check.detail);
}

double trial_median_us(const struct trial *trial, const struct entrant *entrant)
{
    return stats_median(entrant->samples_us, trial->outcome->rounds).value;
}

bool trial_wants(const struct plan *plan, const char *name)
{
    LIST_EACH (variant, &plan->variants)
        if (strcmp(variant->name, name) == 0)
            return true;
    return false;
}
