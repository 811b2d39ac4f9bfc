#include "rewrite/body.h"

#include "base/text.h"
#include "ptx/parse.h"
#include "ptx/tokens.h"

#define PREFIX "tc%zu_"

/* Copies text, renaming what could collide with the user's module or with another body. */
static void add_renamed(struct text *out, const struct module *module, struct span text,
                        size_t number)
{
    const char *done = text.at;
    struct span rest = text;
    for (struct span name; (name = token_next_name(&rest)).length;) {
        bool is_own = module_find(module, name) || span_starts(name, "$L__") ||
                      span_starts(name, "__local_depot");
        if (!is_own)
            continue;
        text_add(out, span_between(done, name.at));
        text_format(out, PREFIX, number);
        done = name.at;
    }
    text_add(out, span_between(done, span_end(text)));
    text_add(out, span_of("\n"));
}

static void gather_definitions(struct arena *arena, const struct module *module,
                               const struct function *entry, size_t number, struct body *body)
{
    struct reach reach = module_reach(arena, module, &entry, 1);
    struct text out = {.arena = arena};
    LIST_EACH (variable, &module->variables)
        if (reach.variables[variable - module->variables.items])
            add_renamed(&out, module, variable->text, number);
    LIST_EACH (function, &module->functions) {
        const struct ptx_symbol *symbol = module_find(module, function->name);
        const struct function *definition = symbol ? symbol->function : NULL;
        if (!function->is_kernel &&
            (!definition || reach.functions[definition - module->functions.items])) {
            add_renamed(&out, module, function->text, number);
            body->helper_fetches += function_count_fetches(function);
        }
    }
    body->definitions = text_span(&out);
}

bool body_extract(struct arena *arena, struct span ptx, size_t number, struct body *body,
                  struct error *err)
{
    struct module module;
    if (!module_parse(arena, ptx, &module, err))
        return false;
    const struct ptx_symbol *entry = module_find(&module, span_of("texcost_body"));
    if (!entry || !entry->function)
        return error_set(err, ERROR_SYSTEM, "the variant's PTX has no body");
    struct text code = {.arena = arena};
    LIST_EACH (statement, &entry->function->statements) {
        if (statement->kind == STATEMENT_INSTRUCTION && token_is_mnemonic(statement->opcode, "ret"))
            text_format(&code, "%s%.*s bra $Ltc_done;\n", statement->guard.length ? "@" : "",
                        SPAN_ARGS(statement->guard));
        else if (statement->kind != STATEMENT_LOC)
            add_renamed(&code, &module, statement->text, number);
    }
    *body = (struct body){.version = module.version,
                          .code = text_span(&code),
                          .stores = module_find(&module, span_of("texcost_stores")),
                          .number = number,
                          .fetches = function_count_fetches(entry->function)};
    gather_definitions(arena, &module, entry->function, number, body);
    return true;
}

const char *body_symbol(struct arena *arena, const struct body *body, const char *name)
{
    return arena_format(arena, PREFIX "%s", body->number, name);
}
