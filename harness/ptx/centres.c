#include "ptx/centres.h"

#include "ptx/tokens.h"

#include <math.h>
#include <string.h>

/* What a register may hold, as a set. It is empty until an instruction is seen to write it. */
enum { WHOLE = 1, HALF = 2, OTHER = 4, MAYBE_NAN = 8 };

/* Past 2^23 a float cannot hold the half, and HALF then stands for a whole number. That lies far
 * outside every texture, where blending changes nothing. So that it stays there, only a literal up
 * to this size may be added: it would take over 100,000 such steps to come back. */
static const double LONGEST_STEP = 64;

struct centres {
    const struct flow *flow;
    unsigned char *sets; /* by the number of a name; the last is for names that have none */
};

static unsigned set_of(const struct centres *centres, struct span operand)
{
    if (!token_is_literal(operand))
        return centres->sets[flow_name_number(centres->flow, operand)];
    double value = token_float_value(operand), fraction = value - floor(value);
    return fraction == 0 ? WHOLE : fraction == 0.5 ? HALF : OTHER;
}

/* Of a + b and of a - b. */
static unsigned set_of_sum(const struct centres *centres, struct span a, struct span b)
{
    unsigned first = set_of(centres, a), second = set_of(centres, b);
    unsigned sum = (first | second) & (OTHER | MAYBE_NAN);
    bool is_step =
        fabs(token_float_value(a)) <= LONGEST_STEP || fabs(token_float_value(b)) <= LONGEST_STEP;
    if (first & second & WHOLE)
        sum |= WHOLE;
    if (first & second & HALF)
        sum |= OTHER;
    if ((first & WHOLE && second & HALF) || (first & HALF && second & WHOLE))
        sum |= is_step ? HALF : OTHER;
    return sum;
}

static unsigned set_of_conversion(struct span opcode, unsigned source)
{
    static const char *const FROM_INTEGERS[] = {"cvt.rn.f32.s", "cvt.rn.f32.u", "cvt.rn.f64.s",
                                                "cvt.rn.f64.u"};
    static const char *const TO_WHOLE[] = {"rni", "rzi", "rmi", "rpi"};
    for (size_t i = 0; i < COUNT_OF(FROM_INTEGERS); i++)
        if (span_starts(opcode, FROM_INTEGERS[i]))
            return WHOLE;
    for (size_t i = 0; i < COUNT_OF(TO_WHOLE); i++)
        if (token_has_part(opcode, TO_WHOLE[i]))
            return span_ends(opcode, ".f32.f32") || span_ends(opcode, ".f64.f64")
                       ? WHOLE | MAYBE_NAN
                       : OTHER;
    return span_ends(opcode, ".f32.f64") || span_ends(opcode, ".f64.f32") ? source : OTHER;
}

static unsigned set_of_result(const struct centres *centres, const struct statement *statement)
{
    struct span opcode = statement->opcode, rest = statement->operands;
    struct span result = token_next_operand(&rest);
    struct span a = token_next_operand(&rest), b = token_next_operand(&rest);
    bool is_float = span_ends(opcode, ".f32") || span_ends(opcode, ".f64");
    if (span_starts(result, "{") || token_has_part(opcode, "sat"))
        return OTHER;
    if (token_is_mnemonic(opcode, "mov") || (is_float && token_is_mnemonic(opcode, "neg")))
        return set_of(centres, a);
    if (token_is_mnemonic(opcode, "selp") ||
        (is_float && (token_is_mnemonic(opcode, "min") || token_is_mnemonic(opcode, "max")) &&
         !rest.length))
        return set_of(centres, a) | set_of(centres, b);
    if (is_float && (token_is_mnemonic(opcode, "add") || token_is_mnemonic(opcode, "sub")))
        return set_of_sum(centres, a, b);
    return token_is_mnemonic(opcode, "cvt") ? set_of_conversion(opcode, set_of(centres, a)) : OTHER;
}

/* Applies every instruction once, whatever the control flow. True if some set grew. */
static bool spread(struct centres *centres, const struct function *function, bool is_first)
{
    bool grew = false;
    LIST_EACH (statement, &function->statements) {
        if (statement->kind != STATEMENT_INSTRUCTION)
            continue;
        unsigned found = set_of_result(centres, statement);
        struct span results = flow_results(statement);
        for (struct span name; (name = token_next_name(&results)).length;) {
            unsigned char *set = &centres->sets[flow_name_number(centres->flow, name)];
            grew |= (found & ~*set) != 0;
            *set = is_first ? 0 : (unsigned char)(*set | found);
        }
    }
    return grew;
}

struct centres *centres_create(struct arena *arena, const struct module *module,
                               const struct function *function)
{
    struct centres *centres = ARENA_NEW(arena, struct centres, 1);
    centres->flow = flow_create(arena, module, function);
    size_t count = flow_name_count(centres->flow) + 1;
    /* The first pass empties the sets of the names that are written. The others may hold anything.
     */
    centres->sets = memset(ARENA_NEW(arena, unsigned char, count), OTHER, count);
    spread(centres, function, true);
    while (spread(centres, function, false))
        continue;
    return centres;
}

enum centre centres_of(const struct centres *centres, struct span operand)
{
    unsigned set = operand.length ? set_of(centres, operand) : OTHER;
    return set == HALF                 ? CENTRE_PROVEN
           : set == (HALF | MAYBE_NAN) ? CENTRE_OR_NAN
                                       : CENTRE_UNPROVEN;
}
