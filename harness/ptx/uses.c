#include "ptx/uses.h"

#include "ptx/tokens.h"

/* Follows operands of one function back, whatever the control flow. */
struct trail {
    struct arena *arena;
    const struct module *module;
    const struct function *function;
    const struct flow *flow;
    use_list *found;
    bool is_surface;
    span_list handles, addresses; /* the registers met so far */
};

static bool is_one_of(const struct statement *statement, const char *const *mnemonics)
{
    return statement->kind == STATEMENT_INSTRUCTION &&
           token_is_any_mnemonic(statement->opcode, mnemonics);
}
#define IS(statement, ...) is_one_of(statement, (const char *const[]){__VA_ARGS__, NULL})

/* The operands after the first, if the first holds the register. */
static struct span sources_of(const struct statement *statement, struct span name)
{
    struct span operands = statement->operands, results = token_next_operand(&operands);
    if (statement->kind == STATEMENT_INSTRUCTION && !span_starts(results, "["))
        for (struct span result; (result = token_next_name(&results)).length;)
            if (span_compare(result, name) == 0)
                return operands;
    return (struct span){0};
}

static void add(struct trail *trail, enum extent extent, const struct variable *variable,
                size_t offset)
{
    LIST_PUSH(trail->arena, trail->found,
              (struct handle_use){extent, variable, offset, trail->is_surface});
}

static bool add_fixed(struct trail *trail, enum extent extent, struct span name)
{
    struct origin origin = flow_origin(trail->flow, name);
    if (origin.global && !span_is(origin.global->space, "shared")) {
        add(trail, extent, origin.global, origin.offset);
        return true;
    }
    if (origin.kernel)
        LIST_EACH (param, &origin.kernel->params)
            if (origin.offset - param->offset < param->bytes)
                add(trail, extent, param, origin.offset - param->offset);
    return origin.kernel != NULL;
}

static const struct variable *variable_named(const struct trail *trail, struct span name)
{
    LIST_EACH (param, &trail->function->params)
        if (trail->function->is_kernel && span_compare(param->name, name) == 0)
            return param;
    const struct ptx_symbol *symbol = module_find(trail->module, name);
    return symbol && symbol->variable && !span_is(symbol->variable->space, "shared")
               ? symbol->variable
               : NULL;
}

/* Follows the first name in an instruction's brackets: its handle, or its address's base. */
static void follow_bracket(struct trail *trail, const struct statement *statement,
                           void (*follow)(struct trail *trail, struct span name))
{
    struct span operands = statement->operands;
    span_take_until(&operands, '[');
    struct span name = token_next_name(&operands);
    if (name.length)
        follow(trail, name);
}

/* An address is a base plus indices. Only sums and masks are followed, as a product is never the
 * base. */
static void follow_address(struct trail *trail, struct span name)
{
    if (!span_list_add_once(trail->arena, &trail->addresses, name) ||
        add_fixed(trail, EXTENT_BUFFER, name))
        return;
    if (name.at[0] != '%') {
        const struct variable *variable = variable_named(trail, name);
        add(trail, variable ? EXTENT_VARIABLE : EXTENT_ANY, variable, 0);
        return;
    }
    LIST_EACH (statement, &trail->function->statements) {
        struct span sources = sources_of(statement, name);
        if (sources.length && IS(statement, "ld"))
            add(trail, EXTENT_ANY, NULL, 0);
        else if (IS(statement, "mov", "cvta", "add", "sub", "selp", "mad") ||
                 (IS(statement, "and", "or") && token_has_part(statement->opcode, "b64")))
            for (struct span source; (source = token_next_name(&sources)).length;)
                follow_address(trail, source);
    }
}

static void follow_handle(struct trail *trail, struct span name)
{
    if (!span_list_add_once(trail->arena, &trail->handles, name) ||
        add_fixed(trail, EXTENT_WORD, name))
        return;
    if (span_find(name, ".")) /* the elements of vectors are not followed */
        add(trail, EXTENT_ANY, NULL, 0);
    LIST_EACH (statement, &trail->function->statements) {
        struct span sources = sources_of(statement, name);
        if (!sources.length)
            continue;
        if (IS(statement, "ld", "ldu")) {
            follow_bracket(trail, statement, follow_address);
        } else if (IS(statement, "mov", "selp") && !span_find(statement->operands, "{")) {
            for (int i = 0; i < 2; i++) {
                struct span source = token_next_operand(&sources);
                if (source.length && !token_is_literal(source))
                    follow_handle(trail, source);
            }
        } else {
            add(trail, EXTENT_ANY, NULL, 0);
        }
    }
}

static bool joins_halves(const struct statement *statement)
{
    struct span sources = statement->operands;
    token_next_operand(&sources);
    return token_has_part(statement->opcode, "b64") &&
           (IS(statement, "bfi") || (IS(statement, "mov") && span_find(sources, "{")) ||
            (IS(statement, "shl") && span_ends(span_trim(sources), " 32")));
}

static void note_memory(struct uses *uses, const struct statement *statement, bool *mixed)
{
    struct span opcode = statement->opcode, type = token_last_part(opcode);
    if (token_has_part(opcode, "param") || token_has_part(opcode, "const") ||
        token_has_part(opcode, "shared") || token_has_part(opcode, "local"))
        return;
    if (IS(statement, "ld", "ldu")) {
        uses->loads_words |= span_ends(type, "64") && !span_is(type, "f64");
        return;
    }
    *mixed |= uses->stored.length && span_compare(uses->stored, type) != 0;
    uses->stored = *mixed ? (struct span){0} : type;
}

/* Through a generic address, in bulk, or in a function whose code is elsewhere. */
static bool stores_unfollowed(const struct statement *statement)
{
    struct span opcode = statement->opcode;
    if (IS(statement, "cp", "multimem", "discard", "tensormap") ||
        span_starts(opcode, "wmma.store"))
        return !span_starts(opcode, "cp.async.c") && !span_starts(opcode, "cp.async.wait");
    if (IS(statement, "call"))
        return span_find(statement->operands, "cudaLaunchDevice") ||
               span_find(statement->operands, "cudaCDP2");
    return IS(statement, "st", "atom", "red") && !token_has_part(opcode, "global") &&
           !token_has_part(opcode, "param") && !token_has_part(opcode, "local") &&
           !span_find(opcode, ".shared");
}

struct uses uses_find(struct arena *arena, const struct module *module,
                      const struct function *kernel)
{
    struct uses uses = {.reach = module_reach(arena, module, &kernel, 1)};
    bool mixed = false;
    LIST_EACH (function, &module->functions) {
        if (!uses.reach.functions[function - module->functions.items])
            continue;
        struct trail textures = {.arena = arena,
                                 .module = module,
                                 .function = function,
                                 .flow = flow_create(arena, module, function),
                                 .found = &uses.handles};
        struct trail surfaces = textures, accesses = textures;
        accesses.found = &uses.addresses;
        surfaces.is_surface = true;
        LIST_EACH (statement, &function->statements) {
            if (statement_is_fetch(statement) || IS(statement, "txq"))
                follow_bracket(&textures, statement, follow_handle);
            else if (IS(statement, "suld", "sust", "sured", "suq"))
                follow_bracket(&surfaces, statement, follow_handle);
            else if (IS(statement, "ld", "ldu", "st", "atom", "red")) {
                note_memory(&uses, statement, &mixed);
                if (token_has_part(statement->opcode, "global"))
                    follow_bracket(&accesses, statement, follow_address);
            }
            uses.loads_words |= joins_halves(statement);
            uses.stores_unfollowed |= stores_unfollowed(statement);
        }
    }
    return uses;
}

use_list uses_of_address(struct arena *arena, const struct module *module,
                         const struct function *function, const struct flow *flow,
                         const struct statement *access)
{
    use_list bases = {0};
    struct trail trail = {arena, module, function, flow, .found = &bases};
    follow_bracket(&trail, access, follow_address);
    return bases;
}

struct uses uses_assume_any(struct arena *arena, const struct module *module,
                            const struct function *kernel)
{
    struct uses uses = {.reach = module_reach(arena, module, &kernel, 1), .loads_words = true};
    LIST_PUSH(arena, &uses.handles, (struct handle_use){.extent = EXTENT_ANY});
    LIST_PUSH(arena, &uses.handles, (struct handle_use){.extent = EXTENT_ANY, .is_surface = true});
    return uses;
}
