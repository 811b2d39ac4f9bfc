/* Each labelled instruction has the union of the values that reach it, which grows until nothing
 * changes. A function is followed afresh for each call, since a division's slow path is shared by
 * callers whose values have nothing to do with each other. */
#include "cubin/follow.h"

#include "ptx/tokens.h"

#include <string.h>

enum { STACK_POINTER = 1, DEEPEST_CALLS = 8, MOST_STEPS = 5000000 };

/* A branch to a slow path stands at most this many instructions before the call. */
enum { SLOW_PATH_REACH = 12 };

struct kernel {
    instruction_list code;
    struct operation *operations; /* for each instruction */
    struct surroundings surroundings;
    size_t steps;
    struct steered found;
};

/* One call of a function, or the kernel's own code. */
struct call {
    struct arena *arena;
    int depth;
    struct values **at; /* for each instruction; NULL until a jump reaches it */
    bool *is_pending;
    struct values *returned; /* NULL until a return is reached */
};

static bool stop(struct kernel *kernel, enum steer steer, size_t instruction)
{
    kernel->found = (struct steered){steer, .instruction = instruction};
    return false;
}

/* True if *into grew. */
static bool merge(struct arena *arena, struct values **into, const struct values *values)
{
    bool grew = !*into;
    if (grew)
        *into = ARENA_NEW(arena, struct values, 1);
    for (size_t i = 0; i < PLACE_COUNT; i++) {
        grew |= (values->of[i] & ~(*into)->of[i]) != 0;
        (*into)->of[i] |= values->of[i];
    }
    return grew;
}

static void reach(struct call *call, size_t instruction, const struct values *values)
{
    call->is_pending[instruction] |= merge(call->arena, &call->at[instruction], values);
}

static bool leads_to_slow_path(const struct kernel *kernel, size_t branch)
{
    for (size_t i = branch; i < kernel->code.count && i <= branch + SLOW_PATH_REACH; i++)
        if (kernel->operations[i].action == ACTION_CALL)
            return span_find(kernel->code.items[i].operands, "$__cuda_");
    return false;
}

/* ptxas also writes some plain jumps as calls, of a label that is no function's. */
static bool calls_function(const struct instruction *instruction, enum action action)
{
    return action == ACTION_CALL && !span_find(instruction->operands, "`(.L");
}

static bool can_be_followed(const struct call *call, const struct instruction *instruction,
                            enum action action)
{
    if (action == ACTION_RETURN)
        return call->depth > 0;
    if (action == ACTION_CALL)
        return span_starts(instruction->operands, "`(") && instruction->targets.count == 1 &&
               call->depth < DEEPEST_CALLS;
    return action != ACTION_JUMP || instruction->targets.count;
}

/* These recurse, to a depth of DEEPEST_CALLS. All return false once they have found something. */
static bool follow_call(struct kernel *kernel, struct call *caller, size_t entry,
                        const struct values *values, size_t return_to);

/* Passes the values on to where a jump, a call or a return leads. */
static bool branch(struct kernel *kernel, struct call *call, size_t index, const struct run *run)
{
    const struct instruction *instruction = &kernel->code.items[index];
    enum action action = kernel->operations[index].action;
    if (!can_be_followed(call, instruction, action))
        return stop(kernel, STEER_UNKNOWN, index);
    struct values taken = effect_values_if_taken(instruction, run);
    if (calls_function(instruction, action))
        return follow_call(kernel, call, instruction->targets.items[0], &taken, index + 1);
    if (action == ACTION_RETURN)
        merge(call->arena, &call->returned, &taken);
    else
        LIST_EACH (target, &instruction->targets)
            reach(call, *target, &taken);
    return true;
}

/* Only a jump that is nothing but its label is sure to be taken. */
static bool may_go_on(const struct instruction *instruction, enum action action)
{
    if (instruction->is_guarded || action < ACTION_JUMP)
        return true;
    if (action == ACTION_JUMP && token_is_mnemonic(instruction->opcode, "BRA"))
        return !span_is(instruction->opcode, "BRA") || !span_starts(instruction->operands, "`");
    bool reads_predicate = false;
    LIST_EACH (number, &instruction->reads)
        reads_predicate |= *number >= FIRST_PREDICATE;
    return action != ACTION_CALL && reads_predicate;
}

static bool follow_run(struct kernel *kernel, struct call *call, size_t index)
{
    struct run run = {.values = *call->at[index]};
    for (;; index++) {
        const struct instruction *instruction = &kernel->code.items[index];
        enum action action = kernel->operations[index].action;
        enum steer steer =
            effect_apply(instruction, kernel->operations[index], &run, &kernel->surroundings);
        if (steer == STEER_BRANCH && leads_to_slow_path(kernel, index))
            steer = STEER_SLOW_PATH;
        if (steer != STEER_NOTHING)
            return stop(kernel, steer, index);
        bool goes_on = may_go_on(instruction, action);
        bool is_last = index + 1 == kernel->code.count;
        if (++kernel->steps > MOST_STEPS || (is_last && (goes_on || action == ACTION_CALL)))
            return stop(kernel, STEER_UNKNOWN, index);
        /* The label of a BSSY is only where threads will meet again. */
        bool branches = action >= ACTION_JUMP || token_is_mnemonic(instruction->opcode, "WARPSYNC");
        if (branches && !branch(kernel, call, index, &run))
            return false;
        if (!goes_on)
            return true;
        if (instruction[1].has_label) {
            reach(call, index + 1, &run.values);
            return true;
        }
    }
}

static bool follow_call(struct kernel *kernel, struct call *caller, size_t entry,
                        const struct values *values, size_t return_to)
{
    size_t count = kernel->code.count;
    struct arena *arena = arena_create();
    struct call call = {arena, caller ? caller->depth + 1 : 0,
                        ARENA_NEW(arena, struct values *, count), ARENA_NEW(arena, bool, count),
                        NULL};
    reach(&call, entry, values);
    bool ok = true;
    for (const bool *next; ok && (next = memchr(call.is_pending, true, count));) {
        size_t index = (size_t)(next - call.is_pending);
        call.is_pending[index] = false;
        ok = follow_run(kernel, &call, index);
    }
    if (caller && call.returned)
        reach(caller, return_to, call.returned);
    arena_destroy(arena);
    return ok;
}

static bool has_fixed_frame(const struct kernel *kernel)
{
    bool may_set_it = true;
    for (size_t i = 0; i < kernel->code.count; i++) {
        const struct instruction *instruction = &kernel->code.items[i];
        struct operation operation = kernel->operations[i];
        may_set_it &= !instruction->has_label && operation.space != SPACE_LOCAL;
        LIST_EACH (written, &instruction->writes)
            if (*written == STACK_POINTER && !may_set_it && operation.action != ACTION_CALL)
                return false;
    }
    return true;
}

static struct kernel prepare(struct arena *arena, const struct followed_launch *launch, bool alone)
{
    struct kernel kernel = {launch->code,
                            .operations = ARENA_NEW(arena, struct operation, launch->code.count)};
    for (size_t i = 0; i < kernel.code.count; i++)
        kernel.operations[i] = opcodes_find(kernel.code.items[i].opcode);
    kernel.surroundings =
        (struct surroundings){launch->pointers, has_fixed_frame(&kernel), .is_only_launch = alone};
    return kernel;
}

struct steered follow_values(const struct followed_launch *launches, size_t count)
{
    static const struct values AT_START;
    struct arena *arena = arena_create();
    struct steered found = {.steer = STEER_NOTHING};
    origins in_global = 0;
    for (size_t i = 0; i < count && found.steer == STEER_NOTHING; i++) {
        struct kernel kernel = prepare(arena, &launches[i], count == 1);
        struct surroundings *now = &kernel.surroundings, before;
        now->in_global = in_global;
        do
            before = *now;
        while (follow_call(&kernel, NULL, 0, &AT_START, 0) &&
               (now->in_shared != before.in_shared || now->in_global != before.in_global));
        in_global = now->in_global;
        found = kernel.found;
        found.launch = i;
    }
    arena_destroy(arena);
    return found;
}
