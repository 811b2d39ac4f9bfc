#include "rewrite/operands.h"

#include "ptx/register_table.h"
#include "ptx/tokens.h"
#include "variants/block.h"

static const size_t ZEROS[] = {offsetof(struct tc_common, zero),
                               offsetof(struct tc_common, second_zero)};

/* Mixed with the thread's number, a value is no longer one that ptxas can load again. By adding,
 * since a logical operation would be merged into each guard. */
static void keep_word(struct text *out, const struct rewrite *rewrite, size_t offset)
{
    const char *name = arena_format(out->arena, "%%tc_word%zu", offset);
    if (span_find(text_span(out), arena_format(out->arena, "%s;", name)))
        return;
    text_format(
        out, ".reg .b32 %s; ld.%s.b32 %s, [" BLOCK_SYMBOL "+%zu]; add.u32 %s, %s, %%tc_varying;\n",
        name, rewrite_space_name(rewrite), name, offset, name, name);
}

static const char *prologue(struct arena *arena, const struct rewrite *rewrite,
                            const struct function *function)
{
    struct text out = {.arena = arena};
    text_format(&out,
                "\n.reg .b32 %%tc_varying, %%tc_thread; mov.u32 %%tc_thread, %%tid.x;\n"
                "ld.%s.b32 %%tc_varying, [" BLOCK_SYMBOL "+%zu];\n"
                "mad.lo.u32 %%tc_varying, %%tc_varying, %%tc_thread, %%tc_varying;\n",
                rewrite_space_name(rewrite), ZEROS[0]);
    for (size_t i = 0; i < COUNT_OF(ZEROS); i++)
        keep_word(&out, rewrite, ZEROS[i]);
    LIST_EACH (fetch, rewrite->fetches) {
        struct paste paste = rewrite->pastes[fetch - rewrite->fetches->items];
        for (size_t channel = 0;
             fetch->function == function && paste.keeps_constants && channel < 4; channel++)
            if (fetch->used_outputs >> channel & 1)
                keep_word(&out, rewrite, paste.own + channel * sizeof(tc_u32));
    }
    return text_string(&out);
}

void operands_keep(struct edits *edits, const struct rewrite *rewrite)
{
    LIST_EACH (function, &rewrite->module->functions)
        if (rewrite_can_edit(rewrite, function))
            edits_insert(edits, function->body.at, prologue(edits->arena, rewrite, function));
}

static void pass_word(struct text *out, const struct rewrite *rewrite, const char *name,
                      size_t number, size_t offset, bool kept)
{
    if (kept && !rewrite->loads_operands)
        text_format(out, "mov.b32 %%tc_%s%zu, %%tc_word%zu;\n", name, number, offset);
    else
        text_format(out, "ld.%s.b32 %%tc_%s%zu, [" BLOCK_SYMBOL "+%zu];\n",
                    rewrite_space_name(rewrite), name, number, offset);
}

void operands_fill(struct text *out, const struct rewrite *rewrite, const struct fetch *fetch,
                   struct paste paste)
{
    text_format(out, ".reg .b32 %%tc_zero<2>, %%tc_constant<4>;\n");
    for (size_t i = 0; i < COUNT_OF(ZEROS); i++)
        pass_word(out, rewrite, "zero", i, ZEROS[i], fetch->in_loop);
    for (size_t channel = 0; channel < 4; channel++)
        if (fetch->used_outputs >> channel & 1)
            pass_word(out, rewrite, "constant", channel, paste.own + channel * sizeof(tc_u32),
                      paste.keeps_constants);
    if (!fetch->stays_in_loop)
        return;
    /* It would hoist the dummy, and the work after it, unless the constant seems to change. */
    text_format(out, "add.u32 %%tc_varying, %%tc_varying, %%tc_word%zu;\n", ZEROS[1]);
    for (size_t channel = 0; channel < 4; channel++)
        if (fetch->used_outputs >> channel & 1)
            text_format(out, "or.b32 %%tc_constant%zu, %%tc_constant%zu, %%tc_varying;\n", channel,
                        channel);
}

/* The 64-bit register through which a statement loads a constant or a parameter, if it does. */
static struct span constant_index(const struct register_table *registers,
                                  const struct statement *statement)
{
    struct span rest = statement->operands;
    span_take_until(&rest, '[');
    struct span name = token_next_name(&rest);
    bool indexed = statement->kind == STATEMENT_INSTRUCTION &&
                   token_is_mnemonic(statement->opcode, "ld") &&
                   (token_has_part(statement->opcode, "const") ||
                    token_has_part(statement->opcode, "param")) &&
                   register_table_bits(registers, name) == 64;
    return indexed ? name : (struct span){0};
}

/* A field of a struct is read through a register too, but one that only holds its address. */
static bool indexes_constants(struct arena *arena, const struct module *module,
                              const struct function *function)
{
    const struct register_table *registers = register_table_create(arena, function);
    const struct flow *flow = NULL;
    LIST_EACH (statement, &function->statements) {
        if (!constant_index(registers, statement).length)
            continue;
        flow = flow ? flow : flow_create(arena, module, function);
        struct span operands = statement->operands;
        if (!flow_is_free(flow, token_next_name(&operands)))
            return true;
    }
    return false;
}

bool operands_indexes_constants(const struct module *module, struct reach reach)
{
    struct arena *scratch = arena_create();
    bool found = false;
    LIST_EACH (function, &module->functions)
        found = found || (reach.functions[function - module->functions.items] &&
                          indexes_constants(scratch, module, function));
    arena_destroy(scratch);
    return found;
}

static void vary_loads(struct edits *edits, const struct function *function)
{
    const struct register_table *registers = register_table_create(edits->arena, function);
    LIST_EACH (statement, &function->statements) {
        struct span index = constant_index(registers, statement);
        if (!index.length)
            continue;
        edits_insert(edits, statement->text.at,
                     arena_format(edits->arena,
                                  "{ .reg .b64 %%tc_index; cvt.u64.u32 %%tc_index, %%tc_varying;\n"
                                  "add.s64 %%tc_index, %%tc_index, %.*s;\n",
                                  SPAN_ARGS(index)));
        edits_replace(edits, index, "%tc_index");
        edits_insert(edits, span_end(statement->text), "}");
    }
}

void operands_vary_loads(struct edits *edits, const struct rewrite *rewrite)
{
    LIST_EACH (function, &rewrite->module->functions)
        if (rewrite_can_edit(rewrite, function))
            vary_loads(edits, function);
}
