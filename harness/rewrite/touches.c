#include "rewrite/touches.h"

#include "ptx/edit.h"
#include "ptx/register_table.h"
#include "ptx/tokens.h"

/* Each moves a few aligned bytes, which cannot cross from one chunk into the next. */
static const char *const ACCESSES[] = {"ld", "ldu", "st", "atom", "red", "cp", NULL};

/* What these have in brackets is a handle, shared memory, or an address that is not read. */
static const char *const HARMLESS[] = {"tex",      "tld4",     "txq",      "suld",      "sust",
                                       "sured",    "suq",      "prefetch", "prefetchu", "mbarrier",
                                       "ldmatrix", "stmatrix", NULL};

static bool may_be_global(struct span opcode)
{
    static const char *const SPACES[] = {".shared", ".local", ".const", ".param"};
    bool names_another = false;
    for (size_t i = 0; i < COUNT_OF(SPACES); i++)
        names_another |= span_find(opcode, SPACES[i]) != NULL;
    return token_has_part(opcode, "global") || !names_another;
}

/* `address` is what stands in the brackets: a register, and perhaps a plus and a number. */
static const char *marking_code(struct arena *arena, struct span guard, struct span address)
{
    struct span base = span_trim(span_take_until(&address, '+'));
    struct span offset = span_trim(address).length ? address : span_of("0");
    return arena_format(arena,
                        "{ .reg .b64 %%tc_chunk, %%tc_marks; add.s64 %%tc_chunk, %.*s, %.*s;\n"
                        "shr.u64 %%tc_chunk, %%tc_chunk, %d; and.b64 %%tc_chunk, %%tc_chunk, %d;\n"
                        "ld.global.nc.u64 %%tc_marks, [" TOUCH_SYMBOL "];\n"
                        "add.s64 %%tc_marks, %%tc_marks, %%tc_chunk;\n"
                        "%s%.*s st.global.u8 [%%tc_marks], 1; }\n",
                        SPAN_ARGS(base), SPAN_ARGS(offset), TOUCH_CHUNK_BITS, TOUCH_CHUNKS - 1,
                        guard.length ? "@" : "", SPAN_ARGS(guard));
}

static bool mark_statement(struct edits *edits, const struct module *module,
                           const struct register_table *registers,
                           const struct statement *statement)
{
    struct span opcode = statement->opcode;
    if (statement->kind != STATEMENT_INSTRUCTION || !span_find(statement->operands, "[") ||
        token_is_any_mnemonic(opcode, HARMLESS) || !may_be_global(opcode))
        return true;
    if (!token_is_any_mnemonic(opcode, ACCESSES) || token_has_part(opcode, "bulk"))
        return false;
    for (struct span rest = statement->operands; rest.length;) {
        span_take_until(&rest, '[');
        struct span address = span_take_until(&rest, ']'), names = address;
        struct span base = token_next_register(&names);
        int bits = register_table_bits(registers, base); /* fewer than 64 address shared memory */
        if (base.length && !bits && !module_find(module, base))
            return false;
        if (bits == 64)
            edits_insert(edits, statement->text.at,
                         marking_code(edits->arena, statement->guard, address));
    }
    return true;
}

struct span touches_mark(struct arena *arena, const struct module *module)
{
    struct edits edits = {.arena = arena};
    if (module->functions.count)
        edits_insert(&edits, module->functions.items[0].text.at,
                     ".visible .global .align 8 .u64 " TOUCH_SYMBOL ";\n");
    LIST_EACH (function, &module->functions) {
        const struct register_table *registers = register_table_create(arena, function);
        LIST_EACH (statement, &function->statements)
            if (!mark_statement(&edits, module, registers, statement))
                return (struct span){0};
    }
    return edits_apply(&edits, module->text);
}
