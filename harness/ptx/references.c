#include "ptx/references.h"

#include "ptx/edit.h"
#include "ptx/tokens.h"

bool references_is(const struct variable *variable)
{
    return span_is(variable->type, "texref") || span_is(variable->type, "surfref");
}

static void lower_use(struct edits *edits, const struct module *module,
                      const struct statement *statement)
{
    struct span rest = statement->operands;
    for (struct span name; (name = token_next_name(&rest)).length;) {
        const struct ptx_symbol *symbol = module_find(module, name);
        if (!symbol || !symbol->variable || !references_is(symbol->variable))
            continue;
        const char *handle = arena_format(edits->arena, "%%tc_reference%zu", edits->list.count);
        edits_insert(edits, statement->text.at,
                     arena_format(edits->arena, ".reg .b64 %s; ld.const.u64 %s, [%.*s]; ", handle,
                                  handle, SPAN_ARGS(name)));
        edits_replace(edits, name, handle);
    }
}

struct span references_lower(struct arena *arena, const struct module *module)
{
    struct edits edits = {.arena = arena};
    LIST_EACH (variable, &module->variables)
        if (references_is(variable))
            edits_replace(&edits, variable->text,
                          arena_format(arena, ".visible .const .align 8 .u64 %.*s;",
                                       SPAN_ARGS(variable->name)));
    LIST_EACH (function, &module->functions)
        LIST_EACH (statement, &function->statements)
            if (statement->kind == STATEMENT_INSTRUCTION)
                lower_use(&edits, module, statement);
    return edits_apply(&edits, module->text);
}
