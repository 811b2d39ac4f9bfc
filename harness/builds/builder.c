#include "builds/builder.h"

#include "builds/block_layout.h"
#include "builds/register_limits.h"
#include "builds/source.h"
#include "rewrite/borrow.h"
#include "rewrite/declare.h"
#include "rewrite/paste.h"
#include "rewrite/registers.h"

#include <string.h>

typedef LIST(struct build *) build_list;

/* A source that has kernels of its own. */
struct helper {
    const char *source;
    struct job *job;
};

typedef LIST(struct helper) helper_list;

struct builder {
    struct arena *arena;
    const struct workload *workload;
    struct build baseline;
    build_list requested; /* since the last builder_make */
    helper_list helpers;  /* likewise */
};

/* A body that some of a batch's builds need. */
struct pending_body {
    const char *source, *users_file;
    struct job *job;
    struct body *body;
};

/* The work of one call of builder_make. */
struct batch {
    const struct builder *builder;
    LIST(struct pending_body *) bodies;
    job_list jobs;
};

struct builder *builder_create(struct arena *arena, const struct workload *workload)
{
    struct builder *builder = ARENA_NEW(arena, struct builder, 1);
    *builder = (struct builder){arena, workload, .baseline.request.kind = &KINDS[KIND_TEXTURE]};
    return builder;
}

const struct build *builder_baseline(const struct builder *builder)
{
    return &builder->baseline;
}

const struct build *builder_request(struct builder *builder, struct build_request request)
{
    struct build *build = ARENA_NEW(builder->arena, struct build, 1);
    build->request = request;
    LIST_PUSH(builder->arena, &builder->requested, build);
    return build;
}

const struct job *builder_request_kernels(struct builder *builder, const char *source,
                                          struct error *err)
{
    LIST_EACH (helper, &builder->helpers)
        if (strcmp(helper->source, source) == 0)
            return helper->job;
    struct job *job =
        source_job(builder->arena, builder->workload->plan->program, NULL, source, err);
    if (job)
        LIST_PUSH(builder->arena, &builder->helpers, (struct helper){source, job});
    return job;
}

static void give_up(const struct builder *builder, struct build *build, enum build_state state,
                    size_t fetch, const char *reason)
{
    const struct kernel_code *code = &builder->workload->code;
    if (build->state != BUILD_READY)
        return;
    build->state = state;
    build->reason = reason;
    build->site = fetch < code->fetches.count ? code->sites.items[code->site_of[fetch]].name : NULL;
}

/* Anisotropic samples spread along a gradient, and only a small last level bounds how far. */
static bool leaves_its_tile(const struct plan *plan, const struct fetch *fetch,
                            const struct binding *binding)
{
    enum { LARGEST_LAST_LEVEL = 32 };
    bool leaves = false;
    LIST_EACH (texture, &binding->textures) {
        const struct texture_format *format = &plan->textures.items[*texture].format;
        int last = (int)fminf(format_level_clamp(format, 1), (float)format_level_count(format) - 1);
        for (int axis = 0; format->anisotropy && axis < 3; axis++)
            leaves |= format->size[axis] >> last > LARGEST_LAST_LEVEL;
    }
    return leaves && fetch->level_mode == LEVEL_GRADIENT;
}

/* Why a kind cannot stand in for an instruction, or NULL. Its body may still decline. */
static const char *obstacle(const struct workload *workload, const struct variant_kind *kind,
                            size_t fetch)
{
    const struct binding *binding = &workload->bindings[fetch];
    const struct fetch *instruction = &workload->code.fetches.items[fetch];
    if (kind->fetch && !binding_has_one_format(workload->plan, binding))
        return "one instruction reads textures of different formats or modes";
    if (kind->fetch && !binding_fits_shape(workload->plan, instruction, binding))
        return "the fetch is meant for a texture of another shape or memory";
    if (kind->figure == FIGURE_MISS_COST && leaves_its_tile(workload->plan, instruction, binding))
        return "without small mip levels, an anisotropic fetch cannot be kept within the cache";
    return NULL;
}

/* An edit of a line reaches all its instructions, so a change also rewrites one that never executes
 * if it is like one that does. Launches that differ only in which ones run then share a build. */
static bool is_like_one_that_runs(const struct workload *workload, size_t fetch)
{
    const struct kernel_code *code = &workload->code;
    LIST_EACH (other, &code->sites.items[code->site_of[fetch]].fetches)
        if (!workload->bindings[*other].idle &&
            span_compare(code->fetches.items[*other].statement->opcode,
                         code->fetches.items[fetch].statement->opcode) == 0 &&
            binding_same_textures(workload->bindings[*other].textures,
                                  workload->bindings[fetch].textures))
            return true;
    return false;
}

/* An instruction that never executes, and whose texture is in doubt, may stay as it is. */
static bool replaces(const struct builder *builder, struct build *build, size_t fetch)
{
    const struct binding *binding = &builder->workload->bindings[fetch];
    const struct build_request *request = &build->request;
    if (!request->kind->body ||
        (request->change && binding->idle && !is_like_one_that_runs(builder->workload, fetch)) ||
        (request->sites && !request->sites[builder->workload->code.site_of[fetch]]))
        return false;
    if (request->kind->guards || request->kind->finds_texture)
        return true;
    const char *reason = obstacle(builder->workload, request->kind, fetch);
    if (!reason)
        return binding->textures.count > 0;
    if (!binding->idle)
        give_up(builder, build, BUILD_UNSUPPORTED, fetch, reason);
    return false;
}

static struct pending_body *request_body(struct batch *batch, const char *users_file,
                                         const char *source, struct error *err)
{
    const struct builder *builder = batch->builder;
    struct arena *arena = builder->arena;
    LIST_EACH (known, &batch->bodies)
        if ((*known)->users_file == users_file && strcmp((*known)->source, source) == 0)
            return *known;
    struct job *job = source_job(arena, builder->workload->plan->program, users_file, source, err);
    if (!job)
        return NULL;
    struct pending_body *pending = ARENA_NEW(arena, struct pending_body, 1);
    *pending = (struct pending_body){source, users_file, job, NULL};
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

static const struct body *take_body(const struct builder *builder, struct build *build,
                                    size_t fetch, struct pending_body *pending, size_t number)
{
    struct arena *arena = builder->arena;
    struct error err;
    if (pending->body)
        return pending->body;
    if (!pending->job->succeeded) {
        const char *declined = refusal(arena, pending->job->log);
        if (!declined)
            give_up(builder, build, BUILD_FAILED, SIZE_MAX, pending->job->log);
        else if (!builder->workload->bindings[fetch].idle)
            give_up(builder, build, BUILD_UNSUPPORTED, fetch, declined);
        return NULL;
    }
    struct body *body = ARENA_NEW(arena, struct body, 1);
    if (body_extract(arena, pending->job->output, number, body, &err))
        return pending->body = body;
    give_up(builder, build, BUILD_FAILED, SIZE_MAX, span_copy(arena, span_of(err.text)));
    return NULL;
}

/* A check needs no opening, since a fetch's value is the same in any lane. */
static const struct change_opening *opening_of(const struct build *build,
                                               const struct function *kernel)
{
    const struct change *change = build->request.kind->timed ? build->request.change : NULL;
    for (size_t i = 0; change && i < change->openings.count; i++)
        if (span_is(kernel->name, change->openings.items[i].kernel))
            return &change->openings.items[i];
    return NULL;
}

static size_t count_kept_registers(const struct change *change)
{
    for (size_t i = change ? change->parts.count : 0; i > 0; i--)
        if (change->parts.items[i - 1].merge)
            return i * CHANGE_KEPT_REGISTERS;
    return 0;
}

static string_list asked_tables(const struct builder *builder, const struct build *build,
                                size_t fetch)
{
    const struct kernel_code *code = &builder->workload->code;
    const struct change *change = build->request.change;
    const struct change_part *part = change_part_at(change, code->site_of[fetch]);
    string_list tables = {0};
    if (part && part->asks_once && build->request.kind->timed &&
        !change_is_second(change, code, fetch))
        LIST_EACH (copy, &part->copies)
            LIST_PUSH(builder->arena, &tables, copy->table);
    return tables;
}

static void start_rewrite(const struct builder *builder, struct build *build,
                          const struct paste *pastes)
{
    static rewrite_pass *const COMMON_PASSES[] = {declare_block, declare_helpers, registers_fix};
    const struct kernel_code *code = &builder->workload->code;
    const struct variant_kind *kind = build->request.kind;
    const struct guard_form *form = build->request.form;
    struct rewrite *rewrite = &build->rewrite;
    *rewrite = (struct rewrite){.module = &code->program->module,
                                .functions = code->reach.functions,
                                .fetches = &code->fetches,
                                .pastes = pastes,
                                .points = &builder->workload->points,
                                .tape = build->request.tape,
                                .loads_operands = form && form->loads_operands,
                                .kept_registers = count_kept_registers(build->request.change)};
    if (build->request.change) {
        rewrite->atomics = build->request.change->atomics;
        rewrite->omits_fallback = build->request.change->omits_fallback;
    }
    LIST_EACH (kernel, &code->kernels)
        LIST_PUSH(builder->arena, &rewrite->kernels,
                  (struct rewritten_kernel){.function = *kernel});
    for (size_t i = 0; i < COUNT_OF(COMMON_PASSES); i++)
        LIST_PUSH(builder->arena, &rewrite->passes, COMMON_PASSES[i]);
    for (size_t i = 0; i < MOST_KIND_PASSES && kind->passes[i]; i++)
        LIST_PUSH(builder->arena, &rewrite->passes, kind->passes[i]);
    if (form && form->pass)
        LIST_PUSH(builder->arena, &rewrite->passes, form->pass);
}

/* `wanted` has a body or NULL for each fetch, and after those for each kernel's opening. */
static void assign_bodies(const struct batch *batch, struct build *build,
                          struct pending_body *const *wanted)
{
    const struct builder *builder = batch->builder;
    const struct kernel_code *code = &builder->workload->code;
    struct paste *pastes = ARENA_NEW(builder->arena, struct paste, code->fetches.count);
    size_t number = 0; /* counted within the build, so that its text never depends on the batch */
    for (size_t i = 0; i < code->fetches.count; i++) {
        if (!wanted[i])
            continue;
        number += !wanted[i]->body;
        pastes[i].body = take_body(builder, build, i, wanted[i], number);
        if (pastes[i].body)
            pastes[i].asked_tables = asked_tables(builder, build, i);
        build->stores |= pastes[i].body && pastes[i].body->stores;
    }
    start_rewrite(builder, build, pastes);
    LIST_EACH (kernel, &build->rewrite.kernels) {
        const struct change_opening *opening = opening_of(build, kernel->function);
        if (!opening)
            continue;
        size_t place = code->fetches.count + (size_t)(kernel - build->rewrite.kernels.items);
        kernel->opening = take_body(builder, build, 0, wanted[place], ++number);
        kernel->maps_threads = opening->maps_threads;
        kernel->splits = opening->splits;
    }
    LIST_EACH (pending, &batch->bodies)
        (*pending)->body = NULL;
    /* A function cannot see the kernel's registers. */
    if (!build->request.kind->timed && !build->rewrite.kept_registers)
        paste_choose_calls(&code->fetches, pastes);
    block_layout_choose(builder->arena, builder->workload, build, pastes);
}

static struct job *assembly_of(const struct builder *builder, struct span ptx, kernel_list kernels)
{
    span_list names = {0};
    LIST_EACH (kernel, &kernels)
        LIST_PUSH(builder->arena, &names, (*kernel)->name);
    return program_assemble_job(builder->arena, builder->workload->plan->program, ptx, names);
}

/* The label tells a reader of the PTX what it is, and the tests' stand-in for the driver too. */
static struct span labelled(struct arena *arena, const struct build *build, struct span ptx)
{
    return span_of(
        arena_format(arena, "%.*s// kind: %s\n", SPAN_ARGS(ptx), build->request.kind->name));
}

static bool write_ptx(struct arena *arena, struct build *build, struct span *ptx, struct error *err)
{
    const struct change *change = build->request.change;
    if (!change || !change->ptx || !build->request.kind->timed)
        return rewrite_apply(arena, &build->rewrite, ptx, err);
    *ptx = span_of(change->ptx);
    return true;
}

/* `jobs` are others to run at the same time. */
static bool assemble(const struct builder *builder, build_list builds, job_list jobs,
                     struct error *err)
{
    struct arena *arena = builder->arena;
    LIST_EACH (each, &builds) {
        struct span ptx;
        struct error failure;
        if ((*each)->state != BUILD_READY)
            continue;
        const struct sample *sample = (*each)->request.sample;
        if (write_ptx(arena, *each, &ptx, &failure) &&
            (!sample || sample_apply(arena, sample, &ptx, &failure)) &&
            (!(*each)->request.is_for_program ||
             borrow_variables(arena, (*each)->rewrite.module, &ptx, &failure)))
            LIST_PUSH(arena, &jobs,
                      (*each)->job = assembly_of(builder, labelled(arena, *each, ptx),
                                                 builder->workload->code.kernels));
        else
            give_up(builder, *each, BUILD_FAILED, SIZE_MAX,
                    span_copy(arena, span_of(failure.text)));
    }
    if (!jobs_run(arena, builder->workload->plan->program->toolkit, jobs, err))
        return false;
    LIST_EACH (each, &builds)
        if ((*each)->state == BUILD_READY && !(*each)->job->succeeded)
            give_up(builder, *each, BUILD_FAILED, SIZE_MAX,
                    assemble_complaint(arena, (*each)->job));
    return true;
}

static bool request_bodies(struct batch *batch, struct build *build, struct pending_body **wanted,
                           struct error *err)
{
    const struct change *change = build->request.change;
    const struct workload *workload = batch->builder->workload;
    const struct kernel_code *code = &workload->code;
    size_t left = change && change->most_instructions ? change->most_instructions : SIZE_MAX;
    for (size_t i = 0; left && i < code->fetches.count; i++) {
        if (!replaces(batch->builder, build, i))
            continue;
        const char *source = source_of_body(batch->builder->arena, workload, &build->request, i);
        wanted[i] =
            request_body(batch, build_users_file(&build->request, code->site_of[i]), source, err);
        if (!wanted[i])
            return false;
        left--;
    }
    for (size_t i = 0; i < code->kernels.count; i++) {
        const struct change_opening *opening = opening_of(build, code->kernels.items[i]);
        if (opening &&
            !(wanted[code->fetches.count + i] = request_body(batch, NULL, opening->source, err)))
            return false;
    }
    return true;
}

static bool compile_bodies(struct batch *batch, build_list builds, struct error *err)
{
    const struct builder *builder = batch->builder;
    size_t places = builder->workload->code.fetches.count + builder->workload->code.kernels.count;
    struct pending_body **wanted =
        ARENA_NEW(builder->arena, struct pending_body *, builds.count * places);
    for (size_t b = 0; b < builds.count; b++)
        if (!request_bodies(batch, builds.items[b], &wanted[b * places], err))
            return false;
    if (!jobs_run(builder->arena, builder->workload->plan->program->toolkit, batch->jobs, err))
        return false;
    for (size_t b = 0; b < builds.count; b++)
        assign_bodies(batch, builds.items[b], &wanted[b * places]);
    return true;
}

bool builder_make(struct builder *builder, struct error *err)
{
    build_list builds = builder->requested;
    helper_list helpers = builder->helpers;
    builder->requested = (build_list){0};
    builder->helpers = (helper_list){0};
    struct arena *arena = builder->arena;
    const struct program *program = builder->workload->plan->program;
    struct batch batch = {.builder = builder};
    struct build *baseline = &builder->baseline;
    if (!baseline->job && program->cubin) {
        baseline->job = ARENA_NEW(arena, struct job, 1);
        *baseline->job = (struct job){.succeeded = true, .output = program->cubin->image};
    } else if (!baseline->job) {
        baseline->job = assembly_of(builder, program->module.text,
                                    kernel_code_launched(arena, builder->workload->plan, true));
        LIST_PUSH(arena, &batch.jobs, baseline->job);
    }
    LIST_EACH (helper, &helpers)
        LIST_PUSH(arena, &batch.jobs, helper->job);
    if (!compile_bodies(&batch, builds, err))
        return false;
    if (!baseline->job->succeeded)
        return assemble_fail(arena, baseline->job, program->sources.files.items[0].path, err);
    job_list others = {0};
    LIST_EACH (helper, &helpers)
        if (source_next_job(arena, program, helper->job))
            LIST_PUSH(arena, &others, helper->job);
    if (!assemble(builder, builds, others, err))
        return false;
    build_list again = {0};
    /* A change gets no limit, since the user's own build of it would have none. */
    LIST_EACH (each, &builds)
        if ((*each)->state == BUILD_READY &&
            !((*each)->request.change && (*each)->request.kind->timed) &&
            register_limits_choose(builder->workload->plan, baseline, *each))
            LIST_PUSH(arena, &again, *each);
    return assemble(builder, again, (job_list){0}, err);
}
