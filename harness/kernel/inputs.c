#include "kernel/inputs.h"

#include "ptx/flow.h"
#include "ptx/tokens.h"
#include "ptx/uses.h"

struct search {
    struct arena *arena;
    const struct module *module;
    const struct launch_plan *launch;
    bool *is_written; /* for each buffer */
};

static bool accesses_global(const struct statement *statement, const char *const *mnemonics)
{
    return statement->kind == STATEMENT_INSTRUCTION &&
           token_is_any_mnemonic(statement->opcode, mnemonics) &&
           token_has_part(statement->opcode, "global");
}

/* The buffers in which an access may lie. Empty unless its address comes from the arguments. */
static index_list buffers_of(const struct search *search, const struct function *function,
                             const struct flow *flow, const struct statement *access)
{
    index_list buffers = {0};
    use_list bases = uses_of_address(search->arena, search->module, function, flow, access);
    LIST_EACH (base, &bases) {
        if (base->extent != EXTENT_BUFFER || !span_is(base->variable->space, "param"))
            return (index_list){0};
        LIST_EACH (patch, &search->launch->args.patches)
            if (patch->kind == PATCH_BUFFER &&
                patch->offset == base->variable->offset + base->offset)
                LIST_PUSH(search->arena, &buffers, patch->index);
    }
    return buffers;
}

/* False if one of the function's stores may go anywhere. */
static bool mark_written(const struct search *search, const struct function *function)
{
    static const char *const STORES[] = {"st", "atom", "red", NULL};
    const struct flow *flow = flow_create(search->arena, search->module, function);
    LIST_EACH (statement, &function->statements) {
        if (!accesses_global(statement, STORES))
            continue;
        index_list buffers = buffers_of(search, function, flow, statement);
        if (!buffers.count)
            return false;
        LIST_EACH (buffer, &buffers)
            search->is_written[*buffer] = true;
    }
    return true;
}

static bool mark_all_written(const struct search *search, const struct plan *plan)
{
    struct uses uses = uses_find(search->arena, search->module, search->launch->kernel);
    bool is_known = !uses.stores_unfollowed;
    /* A plain number may point into a buffer that has a fixed address. */
    LIST_EACH (buffer, &plan->buffers)
        is_known &= !buffer->address;
    LIST_EACH (function, &search->module->functions)
        if (is_known && uses.reach.functions[function - search->module->functions.items])
            is_known = mark_written(search, function);
    return is_known;
}

const bool *inputs_find_loads(struct arena *arena, const struct plan *plan,
                              const struct launch_plan *launch)
{
    static const char *const LOADS[] = {"ld", NULL};
    const struct function *kernel = launch->kernel;
    bool *reads_input = ARENA_NEW(arena, bool, kernel->statements.count);
    struct search search = {arena, &plan->program->module, launch,
                            ARENA_NEW(arena, bool, plan->buffers.count)};
    if (!mark_all_written(&search, plan))
        return reads_input;
    const struct flow *flow = flow_create(arena, search.module, kernel);
    LIST_EACH (statement, &kernel->statements) {
        if (!accesses_global(statement, LOADS))
            continue;
        index_list buffers = buffers_of(&search, kernel, flow, statement);
        bool is_input = buffers.count > 0;
        LIST_EACH (buffer, &buffers)
            is_input &= !search.is_written[*buffer];
        reads_input[statement - kernel->statements.items] = is_input;
    }
    return reads_input;
}
