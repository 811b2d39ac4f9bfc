#include "builds/machine_dummy.h"

#include "base/demangle.h"
#include "builds/kind.h"
#include "builds/overwrite.h"
#include "compile/disassemble.h"
#include "cubin/encoding.h"
#include "cubin/follow.h"

static const char *const STEERED[] = {
    [STEER_BRANCH] = "a branch",
    [STEER_SLOW_PATH] = "the branch to the slow path of a division or a square root",
    [STEER_PREDICATE] = "whether a costly instruction runs",
    [STEER_ADDRESS] = "an address",
    [STEER_HANDLE] = "which texture is read",
    [STEER_WAIT] = "what threads wait for",
};

static bool read_launch(struct arena *arena, const struct program *program,
                        const struct launch_plan *launch, struct followed_launch *followed,
                        struct error *err)
{
    const struct cubin_function *kernel = cubin_kernel(program->cubin, launch->kernel->name);
    LIST_EACH (patch, &launch->args.patches)
        if (patch->kind == PATCH_BUFFER)
            LIST_PUSH(arena, &followed->pointers,
                      (struct pointer_param){kernel->params_start + patch->offset, patch->index});
    return disassemble_kernel(arena, program->toolkit, program->cubin, kernel, &followed->code,
                              err);
}

static bool indexes_constants(instruction_list code)
{
    LIST_EACH (instruction, &code) {
        struct span index = instruction->operands;
        span_take_until(&index, '[');
        if (opcodes_find(instruction->opcode).space == SPACE_CONSTANT &&
            listing_next_register(&index) != NO_REGISTER)
            return true;
    }
    return false;
}

/* False, with a clause in *err, unless overwriting the fetches leaves all other work as it is. */
static bool check_work(struct arena *arena, const struct plan *plan, struct machine_dummy *dummy,
                       struct error *err)
{
    LIST(struct followed_launch) launches = {0};
    LIST_EACH (launch, &plan->launches) {
        if (launch->setup)
            continue;
        struct followed_launch *followed = LIST_ADD(arena, &launches);
        if (!read_launch(arena, plan->program, launch, followed, err))
            return false;
        dummy->indexes_constants |= indexes_constants(followed->code);
    }
    struct steered steered = follow_values(launches.items, launches.count);
    if (!launches.count || steered.steer == STEER_NOTHING)
        return true;
    const struct launch_plan *timed = plan->launches.items + plan->launches.count - launches.count;
    const char *location =
        arena_format(arena, "`%.*s`, at 0x%zx in %s",
                     SPAN_ARGS(launches.items[steered.launch].code.items[steered.instruction].text),
                     steered.instruction * sizeof(struct encoded),
                     demangle_name(arena, timed[steered.launch].kernel->name));
    if (steered.steer == STEER_UNKNOWN)
        return error_set(err, ERROR_INPUT, "texcost cannot follow the fetched values past %s",
                         location);
    return error_set(err, ERROR_INPUT,
                     "fetched values may decide %s (%s), so without its fetches the kernel may do "
                     "other work",
                     STEERED[steered.steer], location);
}

static bool overwrite(struct arena *arena, const struct program *program, struct span *patched,
                      struct error *err)
{
    const struct cubin *cubin = program->cubin;
    const char *arch = arena_format(arena, "sm_%d", cubin->arch);
    struct overwritten overwritten = overwrite_fetches(arena, cubin->image, arch);
    if (overwritten.refusal)
        return error_set(err, ERROR_INPUT, "%s", overwritten.refusal);
    int gpu = program_arch_number(program);
    if (cubin->is_translatable && cubin->arch != gpu && cubin_runs_on(cubin, gpu))
        return error_set(err, ERROR_INPUT,
                         "it is for %s, and the driver may make other code of it for %s", arch,
                         program->arch);
    *patched = overwritten.cubin;
    return true;
}

struct machine_dummy machine_dummy_make(struct arena *arena, const struct workload *workload,
                                        struct outcome *outcome)
{
    struct machine_dummy dummy = {0};
    struct error err;
    if (!kinds_need_dummy(workload->plan) || kernel_code_machine_fetches(&workload->code) == 0)
        return dummy;
    /* A probe would refuse a handle that is no texture's. Of that, this much can be seen. */
    if (!workload->plan->textures.count)
        error_set(&err, ERROR_INPUT, "the launch has no tc.texture for the kernel to fetch from");
    else if (overwrite(arena, workload->plan->program, &dummy.cubin, &err) &&
             check_work(arena, workload->plan, &dummy, &err))
        return dummy;
    outcome_find(outcome, "no-cost", (struct about){0},
                 FACTS(.cause = "refused", .reason = err.text));
    return (struct machine_dummy){0};
}
