/* The first runs of a case: the user's kernel, then the probe on the real data. */
#include "measure/trial.h"

#include "base/process.h"
#include "gpu/tools.h"

static const double MOSTLY = 0.5;

static bool load_tools(const struct trial *trial, struct gpu *gpu, struct error *err)
{
    struct span cubin;
    return tools_loaded(gpu) || (special_assemble(trial->stage.arena, trial->entry->plan->program,
                                                  NULL, TOOLS_SOURCE, &cubin, err) &&
                                 tools_load(gpu, cubin, err));
}

static void add_up_sizes(const struct plan *plan, struct outcome *outcome)
{
    LIST_EACH (buffer, &plan->buffers)
        outcome->footprint_bytes += buffer->bytes;
    LIST_EACH (texture, &plan->textures) {
        outcome->texture_bytes += format_bytes(&texture->format);
        if (texture->format.memory == MEMORY_ARRAY)
            outcome->footprint_bytes += format_bytes(&texture->format);
    }
}

static bool run_baseline(struct trial *trial, struct gpu *gpu, struct error *err)
{
    struct stage *stage = &trial->stage;
    trial_announce(trial, "data");
    if (!scene_create(stage->arena, gpu, trial->entry->plan, &stage->scene, err))
        return false;
    add_up_sizes(trial->entry->plan, trial->outcome);
    trial_announce(trial, "texture");
    trial->baseline = trial_load(trial, stage->workshop.baseline, NULL, err);
    double started_s = process_clock_s();
    if (!trial->baseline || !entrant_try(trial->baseline, NULL, err))
        return false;
    trial->baseline->first_run_us = (process_clock_s() - started_s) * 1e6;
    trial->again = ARENA_NEW(stage->arena, struct entrant, 1);
    *trial->again = *trial->baseline;
    trial_enter(trial, trial->baseline, "texture");
    trial_enter(trial, trial->again, "texture");
    trial_describe(trial, "texture", trial->baseline);
    return trial_inspect(trial, "texture", err);
}

static bool settle_binding(struct trial *trial, size_t fetch, struct error *err)
{
    struct workshop *workshop = &trial->stage.workshop;
    const struct fetch_observation *seen = &trial->real->fetches[fetch];
    const struct site *site = &workshop->subject.sites.items[workshop->subject.site_of[fetch]];
    struct binding *binding = &workshop->bindings[fetch];
    size_t textures = workshop->plan->textures.count;
    binding->idle = !seen->executions;
    if (binding->idle)
        return true;
    if (seen->seen[textures])
        return error_set(err, ERROR_INPUT,
                         "%s at site %s reads through a handle that is none of the experiment's "
                         "textures: give it a tc.texture in `args` or `globals`",
                         site->function, site->name);
    *binding = (struct binding){.strays = seen->outside > 0};
    for (size_t i = 0; i < textures; i++) {
        if (!seen->seen[i])
            continue;
        if (!binding_check_fit(workshop->plan, &workshop->subject, fetch, i, err))
            return false;
        LIST_PUSH(workshop->arena, &binding->textures, i);
    }
    return true;
}

/* Such textures are meant to be read past their edges. */
static bool all_repeat(const struct workshop *workshop, const struct site *site)
{
    struct binding all = binding_of_site(workshop->arena, site, workshop->bindings);
    bool repeat = true;
    LIST_EACH (texture, &all.textures) {
        const struct texture_format *format = &workshop->plan->textures.items[*texture].format;
        repeat &=
            format->normalized && format->memory != MEMORY_LINEAR && format_asks_to_repeat(format);
    }
    return repeat;
}

/* True if there is anything to replace. */
static bool count_fetches(struct trial *trial)
{
    struct outcome *outcome = trial->outcome;
    double all = 0, replaceable = 0;
    LIST_EACH (site, &outcome->sites) {
        double outside = 0;
        site->fetches = 0;
        LIST_EACH (fetch, &site->site->fetches) {
            site->fetches += (double)trial->real->fetches[*fetch].executions;
            outside += (double)trial->real->fetches[*fetch].outside;
        }
        all += site->fetches;
        replaceable += site->kept ? 0 : site->fetches;
        site->outside = site->fetches > 0 ? outside / site->fetches : NAN;
        struct about about = {site->site->name, NULL};
        if (site->fetches == 0 && site->site->claimed)
            outcome_find(
                outcome, "dead-site", about,
                "'%s' never executes in this launch, so it has no cost. If it should, check "
                "the arguments.",
                site->site->name);
        if (site->outside > MOSTLY && !all_repeat(&trial->stage.workshop, site->site))
            outcome_find(
                outcome, "mostly-outside", about,
                "Most fetches of '%s' fall outside its texture, where they are cheap, so its "
                "cost probably reads low. Check the texture's size, `normalized` and the "
                "arguments.",
                site->site->name);
    }
    if (replaceable == 0)
        outcome_find(outcome, "no-fetch", (struct about){0}, "%s",
                     all > 0
                         ? "Every site that executes has keep = true, so there is no cost to give."
                         : "No fetch executes in this launch, so there is no cost to give. Check "
                           "the arguments that decide whether the kernel reaches one.");
    return replaceable > 0;
}

/* The probe is a second run on the same data, with a very different order of threads. */
static bool run_probe(struct trial *trial, const struct build *build, struct error *err)
{
    struct state *state = &trial->stage.state;
    struct state_difference ignored;
    return state_save(state, trial->baseline->view, err) &&
           (trial->probe = trial_load(trial, build, NULL, err)) &&
           probe_allocate(&trial->stage, &trial->probe_memory, err) &&
           (trial->real =
                probe_observe(trial->probe, &trial->probe_memory, (struct probe_run){0}, err)) &&
           state_compare(state, trial->probe->view, true, &ignored, err);
}

/* Restoring between the warm-up and the timed run disturbs the cache, and is needless if a run on
 * its own output does the same work and writes the same. Atomics accumulate, and may overrun. */
static bool try_repeating(struct trial *trial, struct error *err)
{
    struct stage *stage = &trial->stage;
    const struct workshop *workshop = &stage->workshop;
    bool changes_globals = false;
    LIST_EACH (region, &stage->state.regions)
        changes_globals |= region->dirty && region->constant;
    if (workshop->points.has_atomics || workshop->plan->cold || changes_globals ||
        !trial_begin(trial, "repeat", (struct about){0}))
        return true;
    struct state_difference difference;
    const struct observation *again = NULL;
    if (!state_save(&stage->state, trial->probe->view, err) ||
        !(again =
              probe_observe(trial->probe, &trial->probe_memory,
                            (struct probe_run){.real = trial->real, .carries_on = true}, err)) ||
        !state_compare(&stage->state, trial->probe->view, false, &difference, err))
        return false;
    stage->repeatable =
        !difference.steady && !difference.unsteady &&
        guard_same_work(&workshop->points, workshop->subject.fetches.count, trial->real, again);
    return true;
}

bool trial_observe(struct trial *trial, struct gpu *gpu, struct error *err)
{
    struct workshop *workshop = &trial->stage.workshop;
    const struct about probe = {NULL, "probe"};
    build_list builds = {0};
    const struct build *build = build_add(workshop, &builds, METHOD_PROBE, NULL, NULL);
    if (!builds_make(workshop, builds, err) || !load_tools(trial, gpu, err) ||
        !run_baseline(trial, gpu, err))
        return false;
    if (!trial_begin(trial, "probe", probe))
        return true;
    if (!run_probe(trial, build, err)) {
        trial->real = NULL;
        return trial_excuse(trial, probe, err);
    }
    for (size_t i = 0; i < workshop->subject.fetches.count; i++)
        if (!settle_binding(trial, i, err))
            return false;
    if (!try_repeating(trial, err))
        return false;
    bool replaceable = workshop->subject.fetches.count && count_fetches(trial);
    binding_describe(workshop->plan, &workshop->subject, workshop->bindings, trial->outcome);
    if (!replaceable)
        trial->real = NULL;
    return true;
}
