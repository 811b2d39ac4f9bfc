#include "measure/basis.h"

#include "judge/checks.h"

/* Slow paths that change the work by less than this only widen the interval. */
static const double SLOW_PATHS_MATTER = 0.03;

/* An ablation whose basis is not settled yet. */
struct candidate {
    struct ablation ablation;
    const char *flat_failure; /* why there is no flat run, or NULL */
    struct trace *trace;      /* NULL if the constants steer nothing */
};

typedef LIST(struct candidate) candidate_list;

static bool steers_path(const struct flat_run *run)
{
    return !run->seen || run->seen->runaway || run->steering.control || run->steering.accesses;
}

static bool steers_only_slow_paths(const struct flat_run *run)
{
    return !steers_path(run) && run->gap.slow_paths > SLOW_PATHS_MATTER;
}

static bool steers(const struct flat_run *run)
{
    return steers_path(run) || steers_only_slow_paths(run);
}

static struct ablation ablation_of(const struct measurement *measurement,
                                   struct ablation_plan *plan)
{
    if (plan->site == ALL_SITES)
        return (struct ablation){plan, STEP_DUMMY, .about = {NULL, "dummy"}};
    const char *site = measurement->outcome->sites.items[plan->site].site->name;
    return (struct ablation){plan, step_named(measurement->device.arena, "site", site),
                             .about = {site, "dummy"}};
}

/* A constant may send the kernel out of bounds, or hold it in a loop. A trace would not. */
static bool run_flat(struct measurement *measurement, struct candidate *candidate,
                     struct error *err)
{
    struct arena *arena = measurement->device.arena;
    struct ablation *ablation = &candidate->ablation;
    candidate->flat_failure =
        step_begin(&measurement->request->log, step_within(arena, "flat run", ablation->step));
    if (candidate->flat_failure)
        return true;
    if (!constants_compare(measurement, &measurement->probe, ablation->plan->sites,
                           &ablation->flat_run, err))
        return false;
    if (ablation->flat_run.seen->runaway)
        candidate->flat_failure =
            arena_format(arena,
                         "its constant holds a loop for over %d times as long as the real data "
                         "does, perhaps for ever",
                         RUNAWAY_FACTOR);
    return true;
}

/* Spread constants avoid most slow paths, at less cost than a tape. */
static bool try_spreading(struct measurement *measurement, struct ablation *whole,
                          struct error *err)
{
    struct flat_run *run = &whole->flat_run, spread = {0};
    if (!steers(run) || !constants_can_spread(measurement) ||
        !measurement_begin(measurement, STEP_SPREAD, (struct about){0}))
        return true;
    if (!flat_textures_make(measurement->flat_textures, true, err))
        return false;
    if (steers_path(run))
        return true;
    if (!constants_compare(measurement, &measurement->probe, whole->plan->sites, &spread, err))
        return false;
    if (steers(&spread))
        return flat_textures_make(measurement->flat_textures, false, err);
    *run = spread;
    return true;
}

/* Sparse data has a median of 0. A kernel that adds that to its buffers changes nothing, and so
 * would a dummy that had lost its work. Another constant is taken, unless it steers. */
static bool try_without_zeros(struct measurement *measurement, struct ablation *whole,
                              struct error *err)
{
    struct flat_textures *flat = measurement->flat_textures;
    struct flat_run other = {0};
    if (steers(&whole->flat_run) || whole->flat_run.changes ||
        !measurement_begin(measurement, STEP_NOT_ZERO, (struct about){0}) ||
        !flat_textures_swap_zeros(flat))
        return true;
    if (!flat_textures_make(flat, flat_textures_are_spread(flat), err) ||
        !constants_compare(measurement, &measurement->probe, whole->plan->sites, &other, err))
        return false;
    if (steers(&other) || !other.changes) {
        flat_textures_swap_zeros(flat);
        return flat_textures_make(flat, flat_textures_are_spread(flat), err);
    }
    whole->flat_run = other;
    flat_textures_report(flat, measurement->outcome);
    return true;
}

static struct trace *add_trace(struct measurement *measurement, const struct ablation *ablation,
                               bool slow_paths, trace_list *traces)
{
    struct arena *arena = measurement->device.arena;
    struct trace *trace = ARENA_NEW(arena, struct trace, 1);
    *trace = (struct trace){
        .sites = ablation->plan->sites,
        .step = step_within(arena, slow_paths ? "trace with slow paths" : "trace", ablation->step),
        .slow_paths = slow_paths};
    LIST_PUSH(arena, traces, trace);
    return trace;
}

static bool is_traced(const struct trace *trace)
{
    return trace && trace->check.verdict == CHECK_PASSED;
}

/* Only a dummy that follows a trace shows whether its slow paths are the real run's. Where they are
 * not, a second trace records their operands too. */
static bool make_traces(struct measurement *measurement, struct builder *builder,
                        candidate_list candidates, struct error *err)
{
    trace_list first = {0}, second = {0};
    LIST_EACH (candidate, &candidates) {
        const struct flat_run *run = &candidate->ablation.flat_run;
        if (steers(run))
            candidate->trace =
                add_trace(measurement, &candidate->ablation, steers_only_slow_paths(run), &first);
    }
    if (!traces_make(measurement, builder, first, err))
        return false;
    struct trace **better = ARENA_NEW(measurement->device.arena, struct trace *, candidates.count);
    for (size_t i = 0; i < candidates.count; i++) {
        const struct trace *trace = candidates.items[i].trace;
        if (is_traced(trace) && !trace->slow_paths &&
            fabs(trace->run.gap.slow_paths) > SLOW_PATHS_MATTER)
            better[i] = add_trace(measurement, &candidates.items[i].ablation, true, &second);
    }
    if (!traces_make(measurement, builder, second, err))
        return false;
    for (size_t i = 0; i < candidates.count; i++) {
        if (!is_traced(better[i]))
            continue;
        trace_discard(measurement, candidates.items[i].trace);
        candidates.items[i].trace = better[i];
    }
    return true;
}

static void report_steering(struct outcome *outcome, const struct candidate *candidate)
{
    const struct flat_run *run = &candidate->ablation.flat_run;
    const struct about about = {candidate->ablation.about.site, NULL};
    /* Without a trace, the facts are those of its check, which say why. */
    bool lacks_trace = candidate->trace && !is_traced(candidate->trace);
    struct facts facts = lacks_trace ? candidate->trace->check.facts : FACTS(0);
    facts = facts_with(facts, "basis", lacks_trace ? "flat" : "traced");
    bool is_control = candidate->flat_failure || run->steering.control;
    if (is_control || steers_only_slow_paths(run))
        outcome_find(outcome, "value-dependent", about,
                     facts_with(facts, "steers", is_control ? "control" : "slow_paths"));
    if (run->steering.accesses)
        outcome_find(outcome, "address-dependent", about,
                     facts_with(facts, "steers", is_control ? "accesses_too" : "accesses"));
    else if (run->steering.replaced_fetches && !candidate->trace)
        outcome_find(outcome, "address-dependent", about,
                     facts_with(FACTS(0), "steers", "fetches"));
}

/* False if the ablation has no basis. */
static bool settle(struct measurement *measurement, struct candidate *candidate, struct error *err)
{
    struct outcome *outcome = measurement->outcome;
    struct ablation *ablation = &candidate->ablation;
    struct flat_run *run = &ablation->flat_run;
    struct trace *trace = candidate->trace;
    if (trace)
        outcome_check(outcome, ablation->about, trace->check);
    const char *why = trace ? trace->check.facts.reason : "none was tried";
    if (candidate->flat_failure && !is_traced(trace))
        return error_set(err, ERROR_SYSTEM, "%s, and there is no trace, since %s",
                         candidate->flat_failure, why ? why : "it failed its check");
    /* A site gets its own finding only if it lacks a trace while the whole cost has one. */
    if (!ablation->about.site || (trace && !is_traced(trace) && measurement->whole_tape))
        report_steering(outcome, candidate);
    ablation->probe = &measurement->probe;
    if (is_traced(trace)) {
        *run = trace->run;
        run->steering.replaced_fetches = false;
        ablation->probe = &trace->probe;
        ablation->tape = trace->tape;
        ablation->plan->tape = &trace->tape->format;
    } else if (trace) {
        ablation->plan->needs_flat = true;
        if (steers_only_slow_paths(run))
            run->steering = (struct steering){run->gap.slow_paths, .control = true};
        if (!ablation->about.site && run->steering.control)
            outcome->work_difference = run->gap.difference;
    }
    outcome_check(outcome, ablation->about, check_block_counts(run->steering));
    outcome_check(outcome, ablation->about, check_addresses(run->steering));
    return true;
}

/* Whether the run with all sites flat stands for a site's own. It does if it went just as the real
 * one did, and the PTX has no way from this site's values to anything that they could steer. */
static bool cannot_steer(struct measurement *measurement, const struct ablation *whole,
                         const bool *sites)
{
    return !whole->tape && !whole->plan->needs_flat && !whole->flat_run.steering.any &&
           !trace_may_steer(measurement, sites);
}

static bool start_site(struct measurement *measurement, const struct ablation *whole,
                       struct candidate *candidate, struct error *err)
{
    struct ablation *ablation = &candidate->ablation;
    ablation->plan->is_lean = race_seems_long(measurement->baseline);
    if (!ablation->plan->is_lean || !cannot_steer(measurement, whole, ablation->plan->sites))
        return run_flat(measurement, candidate, err);
    ablation->flat_run = whole->flat_run;
    ablation->flat_run.gap = (struct work_gap){.scale = 1};
    return true;
}

/* The flat textures are made with the ablation for all the sites, which comes first. */
static bool start(struct measurement *measurement, ablation_list settled,
                  struct candidate *candidate, struct error *err)
{
    if (candidate->ablation.plan->site != ALL_SITES)
        return start_site(measurement, &settled.items[0], candidate, err);
    return constants_create(measurement, err) && run_flat(measurement, candidate, err) &&
           try_spreading(measurement, &candidate->ablation, err) &&
           try_without_zeros(measurement, &candidate->ablation, err);
}

static bool settle_together(struct measurement *measurement, struct builder *builder,
                            struct ablation_plan *plans, size_t count, ablation_list *ablations,
                            struct error *err)
{
    struct arena *arena = measurement->device.arena;
    candidate_list candidates = {0};
    for (size_t i = 0; i < count; i++) {
        struct candidate candidate = {.ablation = ablation_of(measurement, &plans[i])};
        if (!measurement_begin(measurement, candidate.ablation.step, candidate.ablation.about))
            continue;
        if (start(measurement, *ablations, &candidate, err))
            LIST_PUSH(arena, &candidates, candidate);
        else if (!measurement_note_failure(measurement, candidate.ablation.about, err))
            return false;
    }
    if (!make_traces(measurement, builder, candidates, err))
        return false;
    LIST_EACH (candidate, &candidates) {
        if (settle(measurement, candidate, err)) {
            candidate->ablation.plan->dropped = false;
            LIST_PUSH(arena, ablations, candidate->ablation);
        } else if (!measurement_note_failure(measurement, candidate->ablation.about, err)) {
            return false;
        }
    }
    return true;
}

bool basis_settle(struct measurement *measurement, struct builder *builder, struct build_plan *plan,
                  ablation_list *ablations, struct error *err)
{
    struct ablation_plan *whole = plan->ablations.items;
    LIST_EACH (each, &plan->ablations)
        each->dropped = true;
    if (whole && !settle_together(measurement, builder, whole, 1, ablations, err))
        return false;
    if (!whole || !ablations->count) {
        measurement->flat_textures = NULL;
        return true;
    }
    /* A flat run that is raced must not take more cache than the real one. */
    if (whole->needs_flat && !flat_textures_make(measurement->flat_textures, false, err))
        return false;
    plan->spreads = flat_textures_are_spread(measurement->flat_textures);
    measurement->whole_tape = ablations->items[0].tape;
    return settle_together(measurement, builder, whole + 1, plan->ablations.count - 1, ablations,
                           err);
}
