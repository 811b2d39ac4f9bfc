#include "measure/build.h"

#include "measure/parts.h"

#include <string.h>

enum { REGISTERS_PER_MULTIPROCESSOR = 65536, PARTITIONS = 4, WARP = 32, REGISTER_STEP = 8 };
enum { REGISTERS_AT_FULL_OCCUPANCY = 32 };

struct pending_body {
    const char *source;
    const struct variant_plan *variant;
    struct job *job;
    struct body *body;
};

struct batch {
    struct workshop *workshop;
    LIST(struct pending_body *) bodies;
    job_list jobs;
};

bool workshop_open(struct arena *arena, const struct plan *plan, struct workshop *workshop,
                   struct outcome *outcome, struct error *err)
{
    *workshop = (struct workshop){.arena = arena, .plan = plan};
    struct subject *subject = &workshop->subject;
    if (!subject_find(arena, plan->program, subject_kernels(arena, plan, false), plan->sites,
                      subject, outcome, err) ||
        !(workshop->bindings = binding_guess(arena, plan, subject, err)))
        return false;
    binding_review_settings(plan, outcome);
    workshop->points = points_find(arena, &plan->program->module, subject->reach.functions);
    workshop->replaced = ARENA_NEW(arena, bool, subject->sites.count);
    for (size_t i = 0; i < subject->sites.count; i++)
        workshop->replaced[i] = !outcome->sites.items[i].kept;
    workshop->baseline = ARENA_NEW(arena, struct build, 1);
    return true;
}

size_t workshop_turn(const struct workshop *workshop, size_t fetch)
{
    return workshop->spreads ? fetch % SPREAD : 0;
}

struct build *build_add(struct workshop *workshop, build_list *builds, enum method method,
                        const struct variant_plan *variant, const bool *sites)
{
    struct build *build = ARENA_NEW(workshop->arena, struct build, 1);
    *build = (struct build){.method = method, .variant = variant, .sites = sites};
    LIST_PUSH(workshop->arena, builds, build);
    return build;
}

static void give_up(const struct workshop *workshop, struct build *build, enum build_state state,
                    size_t fetch, const char *reason)
{
    const struct subject *subject = &workshop->subject;
    if (build->state != BUILD_READY)
        return;
    build->state = state;
    build->reason = reason;
    build->site =
        fetch < subject->fetches.count ? subject->sites.items[subject->site_of[fetch]].name : NULL;
}

/* An instruction that never executes, and whose texture is in doubt, may stay as it is. */
static bool replaces(const struct workshop *workshop, struct build *build, size_t fetch)
{
    const struct binding *binding = &workshop->bindings[fetch];
    if (build->sites && !build->sites[workshop->subject.site_of[fetch]])
        return false;
    if (method_is_dummy(build->method) || build->method == METHOD_PROBE)
        return true;
    if (!build->variant || binding_has_one_format(workshop->plan, binding))
        return binding->textures.count > 0;
    if (!binding->idle)
        give_up(workshop, build, BUILD_UNSUPPORTED, fetch,
                "one instruction reads textures of different formats or modes");
    return false;
}

static struct pending_body *request_body(struct batch *batch, const struct build *build,
                                         size_t fetch, struct error *err)
{
    const struct workshop *workshop = batch->workshop;
    struct arena *arena = workshop->arena;
    const char *source =
        special_source(arena, &(struct special){build->method, workshop->plan, build->variant,
                                                &workshop->subject.fetches.items[fetch],
                                                &workshop->bindings[fetch], build->form});
    LIST_EACH (known, &batch->bodies)
        if ((*known)->variant == build->variant && strcmp((*known)->source, source) == 0)
            return *known;
    struct job *job = special_job(arena, workshop->plan->program, build->variant, source, err);
    if (!job)
        return NULL;
    struct pending_body *pending = ARENA_NEW(arena, struct pending_body, 1);
    *pending = (struct pending_body){source, build->variant, job, NULL};
    LIST_PUSH(arena, &batch->bodies, pending);
    LIST_PUSH(arena, &batch->jobs, job);
    return pending;
}

/* A variant declines a fetch through a static_assert. Gives its message, or NULL. */
static const char *refusal(struct arena *arena, const char *log)
{
    static const char PHRASE[] = "static assertion failed with \"";
    const char *found = strstr(log, PHRASE);
    if (!found)
        return NULL;
    found += strlen(PHRASE);
    return arena_copy(arena, found, strcspn(found, "\"\n"));
}

static const struct body *take_body(const struct workshop *workshop, struct build *build,
                                    size_t fetch, struct pending_body *pending, size_t number)
{
    struct arena *arena = workshop->arena;
    struct error err;
    if (pending->body)
        return pending->body;
    if (!pending->job->succeeded) {
        const char *declined = refusal(arena, pending->job->log);
        if (!declined)
            give_up(workshop, build, BUILD_FAILED, SIZE_MAX, pending->job->log);
        else if (!workshop->bindings[fetch].idle)
            give_up(workshop, build, BUILD_UNSUPPORTED, fetch, declined);
        return NULL;
    }
    struct body *body = ARENA_NEW(arena, struct body, 1);
    if (body_extract(arena, pending->job->output, number, body, &err))
        return pending->body = body;
    give_up(workshop, build, BUILD_FAILED, SIZE_MAX, span_copy(arena, span_of(err.text)));
    return NULL;
}

static void paste_bodies(const struct batch *batch, struct build *build,
                         struct pending_body *const *wanted)
{
    const struct workshop *workshop = batch->workshop;
    const struct subject *subject = &workshop->subject;
    struct paste *pastes = ARENA_NEW(workshop->arena, struct paste, subject->fetches.count);
    size_t number = 0; /* counted within the build, so that its text never depends on the batch */
    for (size_t i = 0; i < subject->fetches.count; i++) {
        if (!wanted[i])
            continue;
        number += !wanted[i]->body;
        pastes[i].body = take_body(workshop, build, i, wanted[i], number);
        build->stores |= pastes[i].body && pastes[i].body->stores;
    }
    LIST_EACH (pending, &batch->bodies)
        (*pending)->body = NULL;
    build->rewrite =
        (struct rewrite){.module = &subject->program->module,
                         .functions = subject->reach.functions,
                         .fetches = &subject->fetches,
                         .pastes = pastes,
                         .guards = method_is_dummy(build->method),
                         .keeps_nothing = build->form == GUARD_LOADED,
                         .varies_loads = build->form == GUARD_VARIED,
                         .points = build->method == METHOD_PROBE ? &workshop->points : NULL};
    LIST_EACH (kernel, &subject->kernels)
        LIST_PUSH(workshop->arena, &build->rewrite.kernels,
                  (struct rewritten_kernel){.function = *kernel});
    parts_lay_out(workshop, build, pastes);
}

static struct job *assembly_of(const struct workshop *workshop, struct span ptx,
                               kernel_list kernels)
{
    span_list names = {0};
    LIST_EACH (kernel, &kernels)
        LIST_PUSH(workshop->arena, &names, (*kernel)->name);
    return program_assemble_job(workshop->arena, workshop->plan->program, ptx, names);
}

static bool assemble(const struct workshop *workshop, build_list builds, struct error *err)
{
    struct arena *arena = workshop->arena;
    job_list jobs = {0};
    LIST_EACH (each, &builds) {
        struct span ptx;
        struct error failure;
        if ((*each)->state != BUILD_READY)
            continue;
        if (rewrite_apply(arena, &(*each)->rewrite, &ptx, &failure))
            LIST_PUSH(arena, &jobs,
                      (*each)->job = assembly_of(workshop, ptx, workshop->subject.kernels));
        else
            give_up(workshop, *each, BUILD_FAILED, SIZE_MAX,
                    span_copy(arena, span_of(failure.text)));
    }
    if (!jobs_run(arena, workshop->plan->program->toolkit, jobs, err))
        return false;
    LIST_EACH (each, &builds)
        if ((*each)->state == BUILD_READY && !(*each)->job->succeeded)
            give_up(workshop, *each, BUILD_FAILED, SIZE_MAX,
                    assemble_complaint(arena, (*each)->job));
    return true;
}

/* How many warps the registers of one of a multiprocessor's partitions can hold. */
static long warps_that_fit(long registers)
{
    long allotted = (registers + REGISTER_STEP - 1) / REGISTER_STEP * REGISTER_STEP;
    if (allotted < REGISTERS_AT_FULL_OCCUPANCY)
        allotted = REGISTERS_AT_FULL_OCCUPANCY;
    return REGISTERS_PER_MULTIPROCESSOR / PARTITIONS / WARP / allotted;
}

static long warps_needed(const struct plan *plan, const struct function *kernel)
{
    long most = 1;
    LIST_EACH (launch, &plan->launches) {
        long warps =
            (gpu_block_threads(&launch->shape) + PARTITIONS * WARP - 1) / (PARTITIONS * WARP);
        if (launch->kernel == kernel && warps > most)
            most = warps;
    }
    return most;
}

/* A variant that stands for the user's kernel must have its occupancy. Any other need only fit
 * its launch. True if the build has to be assembled again. */
static bool settle_registers(const struct workshop *workshop, struct build *build)
{
    bool levels = !build->variant && build->method != METHOD_PROBE;
    bool again = false;
    LIST_EACH (kernel, &build->rewrite.kernels) {
        long own = assemble_resources(build->job, kernel->function->name).registers;
        long baseline =
            assemble_resources(workshop->baseline->job, kernel->function->name).registers;
        long needed = warps_needed(workshop->plan, kernel->function);
        if (levels && warps_that_fit(own) != warps_that_fit(baseline)) {
            build->rewrite.keeps_nothing |= own > baseline + REGISTER_STEP / 2;
            kernel->hold_registers = baseline > REGISTERS_AT_FULL_OCCUPANCY;
            kernel->most_registers =
                kernel->hold_registers ? (int)baseline : REGISTERS_AT_FULL_OCCUPANCY;
        } else if (warps_that_fit(own) < needed) {
            kernel->most_registers = (int)(REGISTERS_PER_MULTIPROCESSOR / PARTITIONS / WARP /
                                           needed / REGISTER_STEP * REGISTER_STEP);
        }
        again |= kernel->most_registers > 0;
    }
    return again;
}

static bool compile_bodies(struct batch *batch, build_list builds, struct error *err)
{
    const struct workshop *workshop = batch->workshop;
    size_t fetches = workshop->subject.fetches.count;
    struct pending_body **wanted =
        ARENA_NEW(workshop->arena, struct pending_body *, builds.count * fetches);
    for (size_t b = 0; b < builds.count; b++)
        for (size_t i = 0; i < fetches; i++)
            if (replaces(workshop, builds.items[b], i) &&
                !(wanted[b * fetches + i] = request_body(batch, builds.items[b], i, err)))
                return false;
    if (!jobs_run(workshop->arena, workshop->plan->program->toolkit, batch->jobs, err))
        return false;
    for (size_t b = 0; b < builds.count; b++)
        paste_bodies(batch, builds.items[b], &wanted[b * fetches]);
    return true;
}

bool builds_make(struct workshop *workshop, build_list builds, struct error *err)
{
    struct arena *arena = workshop->arena;
    const struct program *program = workshop->plan->program;
    struct batch batch = {.workshop = workshop};
    struct build *baseline = workshop->baseline;
    if (!baseline->job) {
        baseline->job = assembly_of(workshop, program->module.text,
                                    subject_kernels(arena, workshop->plan, true));
        LIST_PUSH(arena, &batch.jobs, baseline->job);
    }
    if (!compile_bodies(&batch, builds, err))
        return false;
    if (!baseline->job->succeeded)
        return assemble_fail(arena, baseline->job, program->sources.files.items[0].path, err);
    if (!assemble(workshop, builds, err))
        return false;
    build_list again = {0};
    LIST_EACH (each, &builds)
        if ((*each)->state == BUILD_READY && settle_registers(workshop, *each))
            LIST_PUSH(arena, &again, *each);
    return assemble(workshop, again, err);
}
