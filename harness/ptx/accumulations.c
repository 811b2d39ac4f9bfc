#include "ptx/accumulations.h"

#include "ptx/flow.h"
#include "ptx/lines.h"
#include "ptx/tokens.h"

struct search {
    const struct flow *flow;
    size_t *mentions; /* how many each name has, by its number in the flow */
};

static struct span operand_of(const struct statement *statement, int number)
{
    struct span rest = statement->operands, operand = {0};
    for (int i = 0; i <= number; i++)
        operand = token_next_operand(&rest);
    return operand;
}

/* The instruction that writes a register, if just one other reads it. */
static const struct statement *source_of(const struct search *search, struct span name)
{
    const struct statement *writer = flow_only_writer(search->flow, name);
    return writer && search->mentions[flow_name_number(search->flow, name)] == 2 ? writer : NULL;
}

/* For newer GPUs, the compiler may move floats as bits. */
static bool is_access(const struct statement *statement, const char *floats, const char *bits)
{
    return statement && statement->kind == STATEMENT_INSTRUCTION && !statement->guard.length &&
           (span_is(statement->opcode, floats) || span_is(statement->opcode, bits));
}

/* Whether it writes no memory, orders none, goes on to the next statement, and leaves a register
 * alone. */
static bool is_harmless(const struct statement *statement, struct span kept)
{
    static const char *const HARMLESS[] = {
        "add", "sub",  "mul",  "mad", "fma", "div", "neg", "abs", "min",  "max",   "cvt", "cvta",
        "mov", "selp", "setp", "shl", "shr", "and", "or",  "rcp", "sqrt", "rsqrt", "tex", NULL};
    if (statement->kind != STATEMENT_INSTRUCTION)
        return statement->kind == STATEMENT_LOC;
    struct span results = flow_results(statement);
    for (struct span name; (name = token_next_name(&results)).length;)
        if (span_compare(name, kept) == 0)
            return false;
    return token_is_any_mnemonic(statement->opcode, HARMLESS) ||
           span_starts(statement->opcode, "ld.global.") ||
           span_starts(statement->opcode, "ld.param.") ||
           span_starts(statement->opcode, "ld.const.");
}

static bool loads_for(const struct statement *load, const struct statement *store)
{
    struct span address = operand_of(store, 0);
    if (!is_access(load, "ld.global.f32", "ld.global.b32") ||
        span_compare(operand_of(load, 1), address) != 0)
        return false;
    struct span base = token_next_name(&address);
    for (const struct statement *each = load + 1; each < store; each++)
        if (!is_harmless(each, base))
            return false;
    return true;
}

/* The load whose value a store writes back with something added, or NULL. */
static const struct statement *load_of(const struct search *search, const struct statement *store)
{
    const struct statement *sum = source_of(search, operand_of(store, 1));
    bool is_fused = sum && token_is_mnemonic(sum->opcode, "fma");
    if (!sum || sum > store || !(is_fused || token_is_mnemonic(sum->opcode, "add")) ||
        !span_is(token_last_part(sum->opcode), "f32") || token_has_part(sum->opcode, "sat"))
        return NULL;
    for (int term = is_fused ? 3 : 1; term <= (is_fused ? 3 : 2); term++) {
        const struct statement *load = source_of(search, operand_of(sum, term));
        if (load && load < sum && loads_for(load, store))
            return load;
    }
    return NULL;
}

accumulation_list accumulations_find(struct arena *arena, const struct module *module,
                                     const struct function *function)
{
    struct arena *scratch = arena_create();
    struct search search = {flow_create(scratch, module, function), NULL};
    search.mentions = ARENA_NEW(scratch, size_t, flow_name_count(search.flow) + 1);
    LIST_EACH (statement, &function->statements) {
        struct span rest = statement->operands;
        for (struct span name;
             statement->kind == STATEMENT_INSTRUCTION && (name = token_next_name(&rest)).length;)
            search.mentions[flow_name_number(search.flow, name)]++;
    }
    accumulation_list found = {0};
    const struct statement *loc = NULL, *first_loc = NULL;
    LIST_EACH (statement, &function->statements) {
        loc = statement->kind == STATEMENT_LOC ? statement : loc;
        first_loc = first_loc ? first_loc : loc;
        if (!loc || !is_access(statement, "st.global.f32", "st.global.b32") ||
            span_find(loc->operands, "inlined_at") ||
            lines_position(loc).file != lines_position(first_loc).file)
            continue;
        const struct statement *load = load_of(&search, statement);
        if (load)
            LIST_PUSH(arena, &found,
                      (struct accumulation){load, statement, lines_position(loc).line});
    }
    arena_destroy(scratch);
    return found;
}
