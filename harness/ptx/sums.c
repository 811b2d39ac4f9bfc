#include "ptx/sums.h"

#include "ptx/tokens.h"

#include <math.h>
#include <string.h>

/* A sum of two registers doubles the work and the text, so it takes the depth to the next multiple
 * of FORK_DEPTH. */
enum { DEEPEST = 64, FORK_DEPTH = 16 };

/* Recurses no deeper than DEEPEST. */
static struct sum follow(struct arena *arena, const struct flow *flow, struct span operand,
                         int depth)
{
    static const char *const SUMS[] = {"add", "sub", "or", NULL};
    static const char *const PRODUCTS[] = {"fma", "mad", NULL};
    if (!operand.length)
        return (struct sum){"", 0};
    if (token_is_literal(operand)) {
        double value = token_float_value(operand);
        return (struct sum){"", isnan(value) ? (double)span_integer(operand) : value};
    }
    const struct sum itself = {span_copy(arena, operand), 0};
    const struct statement *writer = depth < DEEPEST ? flow_only_writer(flow, operand) : NULL;
    if (!writer || span_find(writer->operands, "{"))
        return itself;
    struct span opcode = writer->opcode, rest = writer->operands;
    token_next_operand(&rest);
    struct span a = token_next_operand(&rest), b = token_next_operand(&rest);
    if (token_is_mnemonic(opcode, "mov") || token_is_mnemonic(opcode, "cvt"))
        return follow(arena, flow, a, depth + 1);
    if (token_is_any_mnemonic(opcode, PRODUCTS)) {
        struct sum added = follow(arena, flow, token_next_operand(&rest), depth + 1);
        added.unknown =
            arena_format(arena, "(%.*s*%.*s+%s)", SPAN_ARGS(a), SPAN_ARGS(b), added.unknown);
        return added;
    }
    if (!token_is_any_mnemonic(opcode, SUMS))
        return itself;
    /* Compilers add to a number whose low bits are 0 with `or`. */
    depth = token_is_literal(b) ? depth + 1 : (depth / FORK_DEPTH + 1) * FORK_DEPTH;
    struct sum left = follow(arena, flow, a, depth), right = follow(arena, flow, b, depth);
    bool subtracts = token_is_mnemonic(opcode, "sub");
    left.number += subtracts ? -right.number : right.number;
    if (right.unknown[0]) {
        bool swaps = !subtracts && strcmp(left.unknown, right.unknown) > 0;
        left.unknown = arena_format(arena, "(%s%c%s)", swaps ? right.unknown : left.unknown,
                                    subtracts ? '-' : '+', swaps ? left.unknown : right.unknown);
    }
    return left;
}

struct sum sum_of(struct arena *arena, const struct flow *flow, struct span operand)
{
    return follow(arena, flow, operand, 0);
}
