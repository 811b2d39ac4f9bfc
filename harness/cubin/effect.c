#include "cubin/effect.h"

#include "ptx/tokens.h"

#include <string.h>

enum { WORD_BYTES = 4, BANK_OF_PARAMS = 0, BANK_OF_ADDRESSES = 4 };

struct step {
    const struct instruction *instruction;
    struct run *run;
    struct surroundings *surroundings;
    uint8_t condition; /* its own, as in struct run */
    origins of_guard;
};

static uint8_t condition_of(size_t predicate, bool is_negated)
{
    return predicate >= FIRST_PREDICATE && predicate < REGISTER_COUNT
               ? (uint8_t)(1 + is_negated + 2 * (predicate - FIRST_PREDICATE))
               : 0;
}

static origins value_if(const struct run *run, uint8_t condition, size_t number)
{
    if (number >= REGISTER_COUNT)
        return 0;
    return condition && run->condition[number] == condition ? run->if_met[number]
                                                            : run->values.of[number];
}

static origins read_register(const struct step *step, size_t number)
{
    return value_if(step->run, step->condition, number);
}

/* Of the registers that it reads, from that number on. */
static origins read_from(const struct step *step, size_t first)
{
    origins all = 0;
    LIST_EACH (number, &step->instruction->reads)
        all |= *number >= first ? read_register(step, *number) : 0;
    return all;
}

static void write_register(const struct step *step, size_t number, origins value)
{
    const struct instruction *instruction = step->instruction;
    struct run *run = step->run;
    uint8_t opposite = condition_of(instruction->guard, !instruction->is_negated);
    value |= step->of_guard;
    if (number == UNLISTED_UNIFORMS) { /* the others of them keep what they had */
        run->values.of[number] |= value | INTO_ANYTHING;
    } else if (!instruction->is_guarded || (opposite && run->condition[number] == opposite)) {
        run->values.of[number] = value | (instruction->is_guarded ? run->if_met[number] : 0);
        run->condition[number] = 0;
    } else {
        run->values.of[number] |= value;
        run->condition[number] = step->condition;
        run->if_met[number] = value;
    }
}

static void write_all(const struct step *step, origins value)
{
    LIST_EACH (number, &step->instruction->writes)
        write_register(step, *number, value);
}

static void forget_conditions_on(struct run *run, size_t predicate)
{
    uint8_t if_true = condition_of(predicate, false), if_false = condition_of(predicate, true);
    for (size_t i = 0; if_true && i < REGISTER_COUNT; i++)
        if (run->condition[i] == if_true || run->condition[i] == if_false)
            run->condition[i] = 0;
}

/* Of the word that lies so far past the instruction's operand `c[bank][offset]`, if it has one. */
static origins constant_word(const struct step *step, size_t words_past)
{
    enum { BUFFER_BITS = 8 * sizeof(origins) - FIRST_BUFFER_BIT };
    struct span operands = step->instruction->operands;
    const char *start = span_find(operands, "c[0x");
    if (!start)
        return 0;
    struct span rest = span_between(start + strlen("c["), span_end(operands));
    long long bank = span_integer(rest);
    if (bank != BANK_OF_PARAMS)
        return bank == BANK_OF_ADDRESSES ? INTO_VARIABLES : 0;
    span_take_until(&rest, '[');
    if (!span_starts(rest, "0x") && !span_starts(rest, "RZ]") && !span_starts(rest, "URZ]"))
        return INTO_ANYTHING;
    size_t offset = (size_t)span_integer(rest) + words_past * WORD_BYTES;
    origins all = 0;
    LIST_EACH (pointer, &step->surroundings->pointers)
        if (offset - pointer->offset < sizeof(uint64_t))
            all |= (origins)1 << (FIRST_BUFFER_BIT + pointer->buffer % BUFFER_BITS);
    return all;
}

/* Two words from memory may be any pointer. */
static origins loaded_pointer(const struct step *step)
{
    return step->instruction->writes.count > 1 ? INTO_ANYTHING : 0;
}

static void load_constant(const struct step *step)
{
    const struct instruction *instruction = step->instruction;
    bool is_users = span_find(instruction->operands, "c[0x3]");
    for (size_t i = 0; i < instruction->writes.count; i++)
        write_register(step, instruction->writes.items[i],
                       is_users ? loaded_pointer(step) : constant_word(step, i));
}

/* The last brackets, since `desc[UR4]` may stand before them. */
static struct span address_of(const struct instruction *instruction, struct span *after)
{
    struct span address = {0};
    for (*after = instruction->operands; span_find(*after, "[");) {
        span_take_until(after, '[');
        address = span_take_until(after, ']');
    }
    return address;
}

static size_t address_registers(const struct instruction *instruction, enum space space,
                                struct span address)
{
    struct span opcode = instruction->opcode;
    if (space == SPACE_SURFACE && (token_has_part(opcode, "1D") || token_has_part(opcode, "2D")))
        return token_has_part(opcode, "1D") ? 1 : 2;
    if (space == SPACE_SURFACE)
        return 3;
    return space == SPACE_LOCAL || space == SPACE_SHARED || span_find(address, ".U32") ? 1 : 2;
}

/* Of all that a store or an atomic reads, apart from its data. */
static origins read_address(const struct step *step, enum space space)
{
    struct span after, address = address_of(step->instruction, &after);
    size_t count = address_registers(step->instruction, space, address);
    origins all = read_from(step, FIRST_UNIFORM);
    for (size_t first; (first = listing_next_register(&address)) != NO_REGISTER;)
        for (size_t i = 0; first < FIRST_UNIFORM && i < count; i++)
            all |= read_register(step, first + i);
    if (space == SPACE_SURFACE) {
        span_take_until(&after, ',');
        token_next_operand(&after);
        all |= read_register(step, listing_next_register(&after)); /* the handle */
    }
    return all;
}

/* The place of the first word of `[R1+0x10]`, or OTHER_LOCAL. */
static size_t frame_place(const struct step *step, struct span *after)
{
    enum { WIDEST_WORDS = 4 };
    struct span offset = address_of(step->instruction, after);
    bool is_fixed = step->surroundings->has_fixed_frame &&
                    span_is(span_take_until(&offset, '+'), "R1") &&
                    (!offset.length || span_starts(offset, "0x"));
    size_t word = (size_t)span_integer(offset) / WORD_BYTES;
    return is_fixed && word <= FRAME_WORDS - WIDEST_WORDS ? REGISTER_COUNT + word : OTHER_LOCAL;
}

static origins any_local(const struct step *step)
{
    origins all = 0;
    for (size_t place = REGISTER_COUNT; place < PLACE_COUNT; place++)
        all |= step->run->values.of[place];
    return all;
}

/* Spilled registers keep what is known of each. */
static void access_local(const struct step *step, enum action action)
{
    const struct instruction *instruction = step->instruction;
    struct span data, opcode = instruction->opcode;
    size_t first = frame_place(step, &data);
    origins *places = step->run->values.of;
    for (size_t i = 0; i < instruction->writes.count; i++)
        write_register(step, instruction->writes.items[i],
                       first + i >= OTHER_LOCAL ? any_local(step)
                                                : places[first + i] | places[OTHER_LOCAL]);
    if (action == ACTION_LOAD)
        return;
    size_t words = span_is(opcode, "STL.128") ? 4 : 1 + span_is(opcode, "STL.64");
    if (first == OTHER_LOCAL || (words == 1 && !span_is(opcode, "STL"))) {
        places[OTHER_LOCAL] |= read_from(step, 0);
        return;
    }
    size_t source = listing_next_register(&data);
    for (size_t i = 0; i < words; i++)
        places[first + i] =
            read_register(step, source + i) | (instruction->is_guarded ? places[first + i] : 0);
}

static enum steer access_memory(const struct step *step, struct operation operation)
{
    struct surroundings *around = step->surroundings;
    enum space space = operation.space;
    origins all = read_from(step, 0);
    origins address = operation.action == ACTION_LOAD ? all : read_address(step, space);
    if (address & FROM_FETCH)
        return STEER_ADDRESS;
    if (space == SPACE_CONSTANT)
        load_constant(step);
    if (space == SPACE_LOCAL)
        access_local(step, operation.action);
    if (space == SPACE_CONSTANT || space == SPACE_LOCAL)
        return STEER_NOTHING;

    bool is_unknown = !address || address & INTO_ANYTHING;
    bool is_anywhere = space == SPACE_GENERIC && is_unknown;
    bool in_shared = space == SPACE_SHARED || is_anywhere;
    origins in_global = is_unknown ? ~(origins)INTO_SURFACES : address;
    if (space == SPACE_SHARED || space == SPACE_SURFACE)
        in_global = space == SPACE_SURFACE ? INTO_SURFACES : 0;
    if (around->is_only_launch && token_has_part(step->instruction->opcode, "CONSTANT"))
        in_global = 0;
    if (operation.action != ACTION_LOAD && all & FROM_FETCH) {
        around->in_shared |= in_shared;
        around->in_global |= in_global;
        step->run->values.of[OTHER_LOCAL] |= is_anywhere ? FROM_FETCH : 0;
    }
    bool is_fetched = (in_shared && around->in_shared) || in_global & around->in_global ||
                      (is_anywhere && any_local(step) & FROM_FETCH);
    around->in_shared |= space == SPACE_GLOBAL_TO_SHARED && is_fetched;
    write_all(step, (is_fetched ? FROM_FETCH : 0) | loaded_pointer(step));
    return STEER_NOTHING;
}

/* Coordinates may be fetched values: that fetch is overwritten too. With `.B` the handle is among
 * them, at a place that depends on the form. */
static enum steer fetch(const struct step *step)
{
    bool is_among_coordinates = token_has_part(step->instruction->opcode, "B");
    if (read_from(step, is_among_coordinates ? 0 : FIRST_UNIFORM) & FROM_FETCH)
        return STEER_HANDLE;
    write_all(step, FROM_FETCH);
    return STEER_NOTHING;
}

/* One instruction under a predicate is a selection. One that goes on from another's result is what
 * ptxas makes of a short branch. */
static bool continues_steered_work(const struct step *step)
{
    LIST_EACH (number, &step->instruction->reads)
        if (step->of_guard && step->run->condition[*number] == step->condition)
            return true;
    return false;
}

static enum steer act(const struct step *step, struct operation operation)
{
    origins all = read_from(step, 0);
    switch (operation.action) {
    case ACTION_COMPUTE:
    case ACTION_MOVE:
        if (continues_steered_work(step))
            return STEER_BRANCH;
        write_all(step, operation.action == ACTION_MOVE ? all | constant_word(step, 0)
                                                        : all & FROM_FETCH);
        return STEER_NOTHING;
    case ACTION_JUMP:
    case ACTION_EXIT:
        return (all | step->of_guard) & FROM_FETCH ? STEER_BRANCH : STEER_NOTHING;
    case ACTION_CALL: /* The table shows it as reading and writing all that the callee may. */
    case ACTION_RETURN: {
        struct span operands = step->instruction->operands;
        struct span target = span_take_until(&operands, '`');
        origins of_target = read_register(step, listing_next_register(&target));
        return (of_target | step->of_guard) & FROM_FETCH ? STEER_BRANCH : STEER_NOTHING;
    }
    case ACTION_UNKNOWN:
        return STEER_UNKNOWN;
    default:
        break;
    }
    if (step->of_guard)
        return STEER_PREDICATE;
    if (operation.space != SPACE_NONE)
        return access_memory(step, operation);
    if (operation.action == ACTION_FETCH)
        return fetch(step);
    write_all(step, all);
    return operation.action == ACTION_WAIT && all & FROM_FETCH ? STEER_WAIT : STEER_NOTHING;
}

enum steer effect_apply(const struct instruction *instruction, struct operation operation,
                        struct run *run, struct surroundings *surroundings)
{
    /* A kernel that reads a clock may do other work when it runs faster. */
    if (!instruction->is_complete || span_find(instruction->operands, "SR_CLOCK") ||
        span_find(instruction->operands, "SR_GLOBALTIMER"))
        return STEER_UNKNOWN;
    struct step step = {instruction, run, surroundings,
                        condition_of(instruction->guard, instruction->is_negated),
                        value_if(run, 0, instruction->guard) & FROM_FETCH};
    enum steer steer = act(&step, operation);
    for (size_t i = 0; operation.action != ACTION_CALL && i < instruction->writes.count; i++)
        forget_conditions_on(run, instruction->writes.items[i]);
    return steer;
}

struct values effect_values_if_taken(const struct instruction *instruction, const struct run *run)
{
    struct values values = run->values;
    uint8_t condition = condition_of(instruction->guard, instruction->is_negated);
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        values.of[i] = value_if(run, condition, i);
    return values;
}
