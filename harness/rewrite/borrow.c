#include "rewrite/borrow.h"

#include "ptx/edit.h"
#include "ptx/parse.h"
#include "ptx/tokens.h"

bool borrow_applies(const struct variable *variable)
{
    struct span name = variable->name;
    bool is_compilers = span_starts(name, "$") || span_starts(name, "__unnamed_") ||
                        span_starts(name, "__cudart_") || span_starts(name, "__const_$");
    bool is_fixed = is_compilers && variable->initialized && !variable_holds_addresses(variable);
    return span_is(variable->space, "global") && !is_fixed;
}

static bool is_borrowed(const struct module *original, struct span name)
{
    const struct ptx_symbol *symbol = module_find(original, name);
    return symbol && symbol->variable && borrow_applies(symbol->variable);
}

static void edit_statement(struct edits *edits, const struct module *original,
                           const struct statement *statement)
{
    int count = 0;
    struct span rest = statement->operands;
    for (struct span name; (name = token_next_name(&rest)).length;) {
        if (!is_borrowed(original, name))
            continue;
        const char *address = arena_format(edits->arena, "%%tc_borrowed%d", count++);
        edits_insert(edits, statement->text.at,
                     arena_format(edits->arena, "{ .reg .b64 %s; ld.const.u64 %s, [%.*s]; ",
                                  address, address, SPAN_ARGS(name)));
        edits_replace(edits, name, address);
        edits_insert(edits, span_end(statement->text), " }");
    }
}

bool borrow_variables(struct arena *arena, const struct module *original, struct span *ptx,
                      struct error *err)
{
    struct module module;
    struct edits edits = {.arena = arena};
    if (!module_parse(arena, *ptx, &module, err))
        return false;
    LIST_EACH (variable, &module.variables)
        if (is_borrowed(original, variable->name))
            edits_replace(&edits, variable->text,
                          arena_format(arena, ".visible .const .align 8 .u64 %.*s;",
                                       SPAN_ARGS(variable->name)));
    LIST_EACH (function, &module.functions)
        LIST_EACH (statement, &function->statements)
            if (statement->kind == STATEMENT_INSTRUCTION)
                edit_statement(&edits, original, statement);
    *ptx = edits_apply(&edits, module.text);
    return true;
}
