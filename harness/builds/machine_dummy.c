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

/* Where a function's instructions start, in the list of all that a kernel may run. */
struct placed {
    const char *symbol;
    size_t first;
};

typedef LIST(struct placed) placed_list;

/* A call of a separately linked function names it, as in "CALL.ABS.NOINC `(_Z6streakyff)". */
static void link_calls(struct arena *arena, instruction_list code, placed_list functions)
{
    LIST_EACH (function, &functions) {
        const char *operand = arena_format(arena, "`(%s)", function->symbol);
        LIST_EACH (call, &code) {
            if (span_starts(call->opcode, "CALL.ABS") && span_is(call->operands, operand) &&
                !call->targets.count) {
                LIST_PUSH(arena, &call->targets, function->first);
                code.items[function->first].has_label = true;
            }
        }
    }
}

/* The kernel's instructions, and after them those of each separately linked function. */
static bool read_code(struct arena *arena, const struct program *program,
                      const struct cubin_function *kernel, instruction_list *code,
                      placed_list *functions, struct error *err)
{
    index_list reached = cubin_reach(arena, program->cubin, kernel);
    /* Following stops at such a call, so all that it may lead to need not be read. */
    LIST_EACH (index, &reached)
        if (program->cubin->functions.items[*index].calls_pointers)
            reached.count = 1;
    LIST_EACH (index, &reached) {
        const struct cubin_function *function = &program->cubin->functions.items[*index];
        instruction_list own;
        if (!disassemble_kernel(arena, program->toolkit, program->cubin, function, &own, err))
            return false;
        size_t first = code->count;
        LIST_PUSH(arena, functions, (struct placed){function->symbol, first});
        LIST_EACH (instruction, &own) {
            LIST_EACH (target, &instruction->targets)
                *target += first;
            LIST_PUSH(arena, code, *instruction);
        }
    }
    link_calls(arena, *code, *functions);
    return true;
}

static const char *describe(struct arena *arena, instruction_list code, placed_list functions,
                            size_t instruction)
{
    const struct placed *owner = functions.items + functions.count - 1;
    while (owner->first > instruction)
        owner--;
    return arena_format(arena, "`%.*s`, at 0x%zx in %s", SPAN_ARGS(code.items[instruction].text),
                        (instruction - owner->first) * sizeof(struct encoded),
                        demangle_name(arena, span_of(owner->symbol)));
}

static bool read_launch(struct arena *arena, const struct program *program,
                        const struct launch_plan *launch, struct followed_launch *followed,
                        placed_list *functions, struct error *err)
{
    const struct cubin_function *kernel = cubin_kernel(program->cubin, launch->kernel->name);
    LIST_EACH (patch, &launch->args.patches)
        if (patch->kind == PATCH_BUFFER)
            LIST_PUSH(arena, &followed->pointers,
                      (struct pointer_param){kernel->params_start + patch->offset, patch->index});
    return read_code(arena, program, kernel, &followed->code, functions, err);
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

static bool has_handle_loop(struct arena *arena, const struct cubin *cubin, struct span kernel)
{
    index_list reached = cubin_reach(arena, cubin, cubin_kernel(cubin, kernel));
    LIST_EACH (index, &reached)
        if (overwrite_leaves_handle_loop(cubin->functions.items[*index].code))
            return true;
    return false;
}

/* False, with a clause in *err, unless overwriting the fetches leaves all other work as it is. */
static bool check_work(struct arena *arena, const struct plan *plan, struct machine_dummy *dummy,
                       struct error *err)
{
    LIST(struct followed_launch) launches = {0};
    placed_list *functions = ARENA_NEW(arena, placed_list, plan->launches.count);
    LIST_EACH (launch, &plan->launches) {
        if (launch->setup)
            continue;
        struct followed_launch *followed = LIST_ADD(arena, &launches);
        if (!read_launch(arena, plan->program, launch, followed, &functions[launches.count - 1],
                         err))
            return false;
        dummy->indexes_constants |= indexes_constants(followed->code);
        dummy->has_handle_loop |=
            has_handle_loop(arena, plan->program->cubin, launch->kernel->name);
    }
    if (plan->is_unsteered)
        return true;
    struct steered steered = follow_values(launches.items, launches.count);
    if (!launches.count || steered.steer == STEER_NOTHING)
        return true;
    const char *location = describe(arena, launches.items[steered.launch].code,
                                    functions[steered.launch], steered.instruction);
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
    /* With no probe to check the handles, only a launch that has no texture at all is caught. */
    if (!workload->plan->textures.count)
        error_set(&err, ERROR_INPUT, "the launch has no tc.texture for the kernel to fetch from");
    else if (overwrite(arena, workload->plan->program, &dummy.cubin, &err) &&
             check_work(arena, workload->plan, &dummy, &err))
        return dummy;
    outcome_find(outcome, "no-cost", (struct about){0},
                 FACTS(.cause = "refused", .reason = err.text));
    return (struct machine_dummy){0};
}
