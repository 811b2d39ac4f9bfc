#include "ptx/points.h"

#include "base/text.h"
#include "ptx/flow.h"
#include "ptx/tokens.h"

#include "variants/block.h"

static const char *const JUMPS[] = {"bra", "brx", "ret", "exit", NULL};
static const char *const ATOMICS[] = {"atom", "red", "sured", NULL};
static const char *const ACCESSES[] = {"ld",   "ldu",   "st", "atom",     "red",      "suld",
                                       "sust", "sured", "cp", "ldmatrix", "stmatrix", NULL};

/* One for each register in brackets: an address, a surface's coordinates, or both ends of a copy.
 */
static void add_accesses(struct arena *arena, const struct flow *flow,
                         const struct statement *statement, size_t block, struct points *points)
{
    if (!token_is_any_mnemonic(statement->opcode, ACCESSES) ||
        token_has_part(statement->opcode, "param"))
        return;
    for (struct span rest = statement->operands; rest.length;) {
        span_take_until(&rest, '[');
        struct span place = span_take_until(&rest, ']');
        /* The compilers' own registers say how wide they are; the rest are left unwatched. */
        for (struct span name; (name = token_next_name(&place)).length;)
            if (span_starts(name, "%r"))
                LIST_PUSH(arena, &points->list,
                          (struct point){statement, block, .address = name,
                                         .follows_fetch = flow_follows_fetch(flow, name)});
    }
}

static bool is_approximation(struct span opcode)
{
    return (token_has_part(opcode, "approx") || token_has_part(opcode, "full")) &&
           !token_has_part(opcode, "ftz") && !token_is_mnemonic(opcode, "sin") &&
           !token_is_mnemonic(opcode, "cos");
}

static void add_slow_paths(struct arena *arena, const struct statement *statement,
                           struct points *points)
{
    static const char *const EXACT[] = {"div", "sqrt", "rcp", NULL};
    enum { SLOW_DIVISION = 35, SLOW_ROOT = 10 };
    struct span opcode = statement->opcode, operands = statement->operands;
    if (!token_is_any_mnemonic(opcode, EXACT) || !token_has_part(opcode, "rn") ||
        statement->guard.length)
        return;
    token_next_operand(&operands);
    while (operands.length) {
        struct span operand = token_next_operand(&operands);
        if (!token_is_literal(operand))
            LIST_PUSH(arena, &points->list,
                      (struct point){statement, points->list.count,
                                     token_is_mnemonic(opcode, "sqrt") ? SLOW_ROOT : SLOW_DIVISION,
                                     .slow_operand = operand});
    }
}

static void find_in_function(struct arena *arena, const struct module *module,
                             const struct function *function, struct points *points)
{
    struct arena *scratch = arena_create();
    const struct flow *flow = flow_create(scratch, module, function);
    size_t block = 0;
    bool starts_block = true, heads_loop = false;
    LIST_EACH (statement, &function->statements) {
        if (statement->kind == STATEMENT_LABEL) {
            starts_block = true;
            heads_loop |= flow_heads_loop(flow, statement);
        }
        if (statement->kind != STATEMENT_INSTRUCTION)
            continue;
        if (starts_block) {
            block = points->list.count;
            LIST_PUSH(arena, &points->list,
                      (struct point){statement, .block = block, .heads_loop = heads_loop});
            heads_loop = false;
        }
        points->list.items[block].instructions++;
        points->list.items[block].approximations += is_approximation(statement->opcode);
        add_accesses(arena, flow, statement, block, points);
        add_slow_paths(arena, statement, points);
        points->has_atomics |= token_is_any_mnemonic(statement->opcode, ATOMICS);
        starts_block = token_is_any_mnemonic(statement->opcode, JUMPS);
    }
    arena_destroy(scratch);
}

struct points points_find(struct arena *arena, const struct module *module, const bool *functions)
{
    struct points points = {0};
    LIST_EACH (function, &module->functions)
        if (functions[function - module->functions.items])
            find_in_function(arena, module, function, &points);
    return points;
}

/* Each thread finds its own cell in every counter, so that counting needs no cooperation. */
static const char *prologue(struct arena *arena)
{
    return arena_format(
        arena,
        "\n.reg .b64 %%tc_cells; .reg .b32 %%tc_a, %%tc_b, %%tc_limit; .reg .pred %%tc_p;\n"
        "mov.u32 %%tc_a, %%tid.x; shr.u32 %%tc_a, %%tc_a, 5;\n"
        "mov.u32 %%tc_b, %%ctaid.x; add.u32 %%tc_a, %%tc_a, %%tc_b;\n"
        "mov.u32 %%tc_b, %%ctaid.y; add.u32 %%tc_a, %%tc_a, %%tc_b;\n"
        "mov.u32 %%tc_b, %%ctaid.z; add.u32 %%tc_a, %%tc_a, %%tc_b;\n"
        "mov.u32 %%tc_b, %%laneid; mad.lo.u32 %%tc_a, %%tc_a, 32, %%tc_b;\n"
        "and.b32 %%tc_a, %%tc_a, %d;\n"
        "ld.global.nc.u64 %%tc_cells, [texcost_block+%zu];\n"
        "mad.wide.u32 %%tc_cells, %%tc_a, 4, %%tc_cells;\n"
        "ld.global.nc.u32 %%tc_limit, [texcost_block+%zu];\n",
        TC_CELLS - 1, offsetof(struct tc_common, cells), offsetof(struct tc_common, loop_limit));
}

static const char *counting(struct arena *arena, const struct point *point, size_t number)
{
    size_t offset = number * TC_CELLS * sizeof(tc_u32);
    struct span guard = point->statement->guard;
    if (point->address.length) /* squared, so that different addresses rarely have equal sums */
        return arena_format(arena,
                            "cvt.u32.u%d %%tc_a, %.*s; mul.hi.u32 %%tc_b, %%tc_a, 0x9E3779B1;\n"
                            "mad.lo.u32 %%tc_a, %%tc_b, %%tc_b, %%tc_a;\n"
                            "%s%.*s red.global.add.u32 [%%tc_cells+%zu], %%tc_a;\n",
                            span_starts(point->address, "%rd") ? 64 : 32, SPAN_ARGS(point->address),
                            guard.length ? "@" : "", SPAN_ARGS(guard), offset);
    const char *warp = arena_format(
        arena,
        "activemask.b32 %%tc_a; mov.u32 %%tc_b, %%lanemask_lt; and.b32 %%tc_a, %%tc_a, %%tc_b;\n"
        "setp.eq.u32 %%tc_p, %%tc_a, 0; selp.u32 %%tc_a, 1, 0, %%tc_p;\n"
        "red.global.add.u32 [%%tc_cells+-%zu], %%tc_a;\n",
        offset + TC_CELLS * sizeof(tc_u32));
    if (point->heads_loop) /* a constant can hold a loop for ever: leave, and let the count tell */
        return arena_format(arena,
                            "%satom.global.add.u32 %%tc_a, [%%tc_cells+%zu], 1;\n"
                            "setp.gt.u32 %%tc_p, %%tc_a, %%tc_limit; @%%tc_p exit;\n",
                            warp, offset);
    return arena_format(arena, "%sred.global.add.u32 [%%tc_cells+%zu], 1;\n", warp, offset);
}

static const char *if_near_zero(struct arena *arena, const struct point *point, const char *code)
{
    bool wide = token_has_part(point->statement->opcode, "f64");
    const char *type = wide ? "f64" : "f32";
    return arena_format(
        arena,
        "{ .reg .%s %%tc_size; abs.%s %%tc_size, %.*s;\n"
        "setp.ge.%s %%tc_p, %%tc_size, %s; @%%tc_p bra $Ltc_fast;\n%s$Ltc_fast: }\n",
        type, type, SPAN_ARGS(point->slow_operand), type,
        wide ? "0d0360000000000000" : "0f0D000000", code);
}

void points_instrument(struct edits *edits, const struct module *module, const bool *functions,
                       const struct points *points)
{
    const char *start = prologue(edits->arena);
    LIST_EACH (function, &module->functions)
        if (functions[function - module->functions.items])
            edits_insert(edits, function->body.at, start);
    LIST_EACH (point, &points->list) {
        const char *code = counting(edits->arena, point, (size_t)(point - points->list.items));
        edits_insert(edits, point->statement->text.at,
                     point->slow_operand.length ? if_near_zero(edits->arena, point, code) : code);
    }
}
