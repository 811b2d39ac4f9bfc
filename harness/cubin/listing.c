/* The text looks like this. The two rows of digits number the columns from top to bottom.
 *
 *           .section  .text.blur,"ax",@progbits
 *                                        // |    GPR    | PRED |
 *                                        // |    000000 |      |
 *                                        // |  # 012345 | # 01 |
 *     .L_x_0:                            // |  3  :::   | 1 :  |
 *       [0010]  @P0 FADD R2, R2, R3 ;    // |  3  :xv   | 1 v  |
 *
 * The offset is really in a C comment. `v` is a read, `^` a write, and `x` both. */
#include "cubin/listing.h"

#include "cubin/encoding.h"
#include "cubin/opcodes.h"
#include "ptx/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct register_file {
    const char *heading, *prefix;
    size_t first, count;
} FILES[] = {
    {"GPR", "R", 0, FIRST_UNIFORM},
    {"UGPR", "UR", FIRST_UNIFORM, FIRST_PREDICATE - FIRST_UNIFORM},
    {"PRED", "P", FIRST_PREDICATE, FIRST_UNIFORM_PREDICATE - FIRST_PREDICATE},
    {"UPRED", "UP", FIRST_UNIFORM_PREDICATE, REGISTER_COUNT - FIRST_UNIFORM_PREDICATE},
};

struct label {
    struct span name;
    size_t instruction;
};

struct reader {
    struct arena *arena;
    span_list heading;  /* the rows of the table so far, up to the one with `#` */
    index_list columns; /* the register of each */
    LIST(struct label) labels;
    instruction_list instructions;
};

static size_t next_register(struct span *operands)
{
    for (struct span name; (name = token_next_name(operands)).length;) {
        for (size_t i = 0; i < COUNT_OF(FILES); i++) {
            struct span digits = span_skip(name, strlen(FILES[i].prefix));
            if (span_starts(name, FILES[i].prefix) && digits.length &&
                isdigit((unsigned char)*digits.at) && (size_t)span_integer(digits) < FILES[i].count)
                return FILES[i].first + (size_t)span_integer(digits);
        }
    }
    return NO_REGISTER;
}

static bool is_unlisted(size_t number)
{
    return number >= UNLISTED_UNIFORMS && number < FIRST_PREDICATE;
}

size_t listing_next_register(struct span *operands)
{
    size_t number = next_register(operands);
    return is_unlisted(number) ? UNLISTED_UNIFORMS : number;
}

static size_t register_of_column(span_list heading, size_t column)
{
    size_t number = 0;
    LIST_EACH (row, &heading)
        if (column < row->length && isdigit((unsigned char)row->at[column]))
            number = number % REGISTER_COUNT * 10 + (size_t)(row->at[column] - '0');
    struct span titles = heading.items[0], title = {0};
    while (titles.length && (size_t)(titles.at - heading.items[0].at) <= column)
        title = span_trim(span_take_until(&titles, '|'));
    for (size_t i = 0; i < COUNT_OF(FILES); i++)
        if (span_is(title, FILES[i].heading) && number < FILES[i].count)
            return is_unlisted(FILES[i].first + number) ? UNLISTED_UNIFORMS
                                                        : FILES[i].first + number;
    return NO_REGISTER;
}

static void read_heading(struct reader *reader, struct span row)
{
    LIST_PUSH(reader->arena, &reader->heading, row);
    for (size_t i = 0; span_find(row, "#") && i < row.length; i++)
        LIST_PUSH(reader->arena, &reader->columns,
                  isdigit((unsigned char)row.at[i]) ? register_of_column(reader->heading, i)
                                                    : NO_REGISTER);
}

/* False if a mark stands in a column that is no register's. */
static bool read_marks(struct reader *reader, struct span row, struct instruction *instruction)
{
    for (size_t i = 0; i < row.length; i++) {
        char mark = row.at[i];
        if (mark != 'v' && mark != '^' && mark != 'x')
            continue;
        if (i >= reader->columns.count || reader->columns.items[i] == NO_REGISTER)
            return false;
        if (mark != '^')
            LIST_PUSH(reader->arena, &instruction->reads, reader->columns.items[i]);
        if (mark != 'v')
            LIST_PUSH(reader->arena, &instruction->writes, reader->columns.items[i]);
    }
    return true;
}

static bool has(index_list registers, size_t wanted)
{
    LIST_EACH (each, &registers)
        if (*each == wanted)
            return true;
    return false;
}

static struct span last_operand(const struct instruction *instruction)
{
    struct span last = {0};
    for (struct span rest = instruction->operands; rest.length;)
        last = token_next_operand(&rest);
    return last;
}

/* From sm_100 on, the table leaves out the last register of a fetch of four channels. Such a fetch
 * ends without a mask of channels, and its first register operand takes the last two. */
static void add_fourth_channel(struct arena *arena, struct instruction *instruction)
{
    if (opcodes_find(instruction->opcode).action != ACTION_FETCH ||
        span_starts(last_operand(instruction), "0x") || token_has_part(instruction->opcode, "F16"))
        return;
    struct span rest = instruction->operands;
    size_t third = listing_next_register(&rest);
    if (third >= FIRST_PREDICATE)
        third = listing_next_register(&rest);
    if (third + 1 < FIRST_UNIFORM && !has(instruction->writes, third + 1))
        LIST_PUSH(arena, &instruction->writes, third + 1);
}

/* The table leaves out `PR`, which stands for the predicates in the mask of the last operand. */
static bool add_packed_predicates(struct arena *arena, struct instruction *instruction)
{
    bool reads = token_is_mnemonic(instruction->opcode, "P2R");
    if (!reads && !token_is_mnemonic(instruction->opcode, "R2P"))
        return true;
    struct span mask = last_operand(instruction);
    index_list *predicates = reads ? &instruction->reads : &instruction->writes;
    for (size_t i = 0; i < FIRST_UNIFORM_PREDICATE - FIRST_PREDICATE; i++)
        if ((unsigned long long)span_integer(mask) >> i & 1)
            LIST_PUSH(arena, predicates, FIRST_PREDICATE + i);
    return span_starts(mask, "0x");
}

/* An operand of up to four registers may reach those that the table leaves out. It is taken to read
 * them, and to write them too if it stands where a result does. */
static void add_unlisted_uniforms(struct arena *arena, struct instruction *instruction)
{
    size_t widest = token_has_part(instruction->opcode, "128") ? 4 : 2;
    struct span rest = instruction->operands;
    rest = span_take_until(&rest, '`');
    for (bool may_be_result = true; rest.length;) {
        struct span operand = token_next_operand(&rest);
        may_be_result &= !span_find(operand, "[");
        for (size_t named; (named = listing_next_register(&operand)) < FIRST_PREDICATE;) {
            if (named + widest > UNLISTED_UNIFORMS)
                LIST_PUSH(arena, &instruction->reads, UNLISTED_UNIFORMS);
            if (named + widest > UNLISTED_UNIFORMS && may_be_result)
                LIST_PUSH(arena, &instruction->writes, UNLISTED_UNIFORMS);
            may_be_result = false;
        }
    }
}

static struct instruction read_instruction(struct reader *reader, struct span text, struct span row)
{
    struct instruction instruction = {.text = text, .guard = NO_REGISTER};
    struct span rest = text;
    if (span_starts(rest, "@")) {
        struct span guard = token_next_word(&rest);
        instruction.is_guarded = true;
        instruction.is_negated = span_starts(guard, "@!");
        instruction.guard = listing_next_register(&guard);
    }
    instruction.opcode = token_next_word(&rest);
    instruction.operands = span_trim(rest);
    instruction.is_complete = row.length && read_marks(reader, row, &instruction) &&
                              add_packed_predicates(reader->arena, &instruction);
    add_fourth_channel(reader->arena, &instruction);
    add_unlisted_uniforms(reader->arena, &instruction);
    instruction.is_complete &=
        instruction.guard == NO_REGISTER || has(instruction.reads, instruction.guard);
    struct span names = span_take_until(&rest, '`');
    for (size_t named; (named = listing_next_register(&names)) != NO_REGISTER;)
        instruction.is_complete &= has(instruction.reads, named) || has(instruction.writes, named);
    return instruction;
}

/* False if an instruction is not where its offset says. */
static bool read_line(struct reader *reader, struct span line)
{
    const char *table = span_find(line, "// |");
    struct span row = table ? span_between(table, span_end(line)) : (struct span){0};
    struct span text = span_trim(table ? span_between(line.at, table) : line);
    if (!text.length && row.length && !reader->columns.count) {
        read_heading(reader, row);
    } else if (span_starts(text, "/*")) {
        size_t offset = reader->instructions.count * sizeof(struct encoded);
        if (!span_is(token_next_word(&text), arena_format(reader->arena, "/*%04zx*/", offset)))
            return false;
        LIST_PUSH(reader->arena, &reader->instructions,
                  read_instruction(reader, span_trim(span_take_until(&text, ';')), row));
    } else {
        struct span word = token_next_word(&text);
        if (span_ends(word, ":"))
            LIST_PUSH(reader->arena, &reader->labels,
                      (struct label){{word.at, word.length - 1}, reader->instructions.count});
    }
    return true;
}

static bool is_label_byte(char byte)
{
    return token_is_name_byte(byte) || byte == '.';
}

/* Labels stand as in "BRA `(.L_x_1)" and `BRX R2 (*"BRANCH_TARGETS .L_x_1,.L_x_2"*)`. */
static void find_targets(struct reader *reader, struct instruction *instruction)
{
    struct span rest = instruction->operands;
    for (span_take_until(&rest, '('); rest.length;) {
        struct label wanted = {.name = {rest.at, 0}};
        while (wanted.name.length < rest.length && is_label_byte(rest.at[wanted.name.length]))
            wanted.name.length++;
        rest = span_skip(rest, wanted.name.length + 1);
        const struct label *label = bsearch(&wanted, reader->labels.items, reader->labels.count,
                                            sizeof wanted, span_compare_first);
        if (label && label->instruction < reader->instructions.count) {
            LIST_PUSH(reader->arena, &instruction->targets, label->instruction);
            reader->instructions.items[label->instruction].has_label = true;
        } else if (span_starts(wanted.name, ".L")) {
            instruction->is_complete = false;
        }
    }
}

instruction_list listing_read(struct arena *arena, struct span text, const char *symbol)
{
    struct reader reader = {.arena = arena};
    const char *section = arena_format(arena, ".text.%s", symbol);
    bool is_inside = false;
    while (text.length) {
        struct span line = span_take_until(&text, '\n'), words = line;
        if (span_is(token_next_word(&words), ".section"))
            is_inside = span_is(token_next_word(&words), section);
        else if (is_inside && !read_line(&reader, line))
            return (instruction_list){0};
    }
    if (!reader.labels.count)
        return (instruction_list){0};
    LIST_SORT(&reader.labels, span_compare_first);
    LIST_EACH (instruction, &reader.instructions)
        find_targets(&reader, instruction);
    return reader.instructions;
}
