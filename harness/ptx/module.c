#include "ptx/module.h"

#include "ptx/tokens.h"

#include <stdlib.h>
#include <string.h>

bool statement_is_fetch(const struct statement *statement)
{
    return statement->kind == STATEMENT_INSTRUCTION &&
           (token_is_mnemonic(statement->opcode, "tex") ||
            token_is_mnemonic(statement->opcode, "tld4"));
}

size_t function_count_fetches(const struct function *function)
{
    size_t count = 0;
    LIST_EACH (statement, &function->statements)
        count += statement_is_fetch(statement);
    return count;
}

const struct ptx_symbol *module_find(const struct module *module, struct span name)
{
    if (!module->symbols.count)
        return NULL;
    return bsearch(&name, module->symbols.items, module->symbols.count, sizeof(struct ptx_symbol),
                   span_compare_first);
}

long long module_version(struct span version)
{
    enum { LARGEST_PART = 99 };
    long long major = span_integer(span_take_until(&version, '.')), minor = span_integer(version);
    bool is_sane = major >= 0 && major <= LARGEST_PART && minor >= 0 && minor <= LARGEST_PART;
    return is_sane ? 100 * major + minor : 0;
}

long long module_target(const struct module *module)
{
    return span_integer(span_skip(module->target, strlen("sm_")));
}

bool module_is_debug(const struct module *module)
{
    struct span heading = span_between(module->target.at, span_end(module->text));
    return span_find(span_take_until(&heading, '\n'), "debug") != NULL;
}

int module_line(const struct module *module, const char *at)
{
    int line = 1;
    for (const char *byte = module->text.at; (byte = memchr(byte, '\n', (size_t)(at - byte)));
         byte++)
        line++;
    return line;
}

bool function_directive(const struct function *function, const char *name, long long values[3])
{
    const char *found = span_find(function->directives, name);
    if (!found)
        return false;
    struct span rest = span_between(found + strlen(name), span_end(function->directives));
    rest = span_take_until(&rest, '.');
    for (int i = 0; i < 3; i++) {
        struct span word = token_next_word(&rest);
        values[i] = word.length ? span_integer(word) : 1;
    }
    return true;
}

/* Flags what `text` names, and queues the text of each thing that is new. */
static void follow(struct arena *arena, const struct module *module, struct span text,
                   struct reach reach, span_list *pending)
{
    for (struct span name; (name = token_next_name(&text)).length;) {
        bool is_register = name.at[0] == '%' && !module->has_percent_symbols;
        const struct ptx_symbol *symbol = is_register ? NULL : module_find(module, name);
        if (!symbol || (symbol->function && symbol->function->is_kernel))
            continue;
        bool *flag = symbol->function
                         ? &reach.functions[symbol->function - module->functions.items]
                         : &reach.variables[symbol->variable - module->variables.items];
        if (!*flag)
            LIST_PUSH(arena, pending,
                      symbol->function ? symbol->function->body : symbol->variable->text);
        *flag = true;
    }
}

bool function_calls_pointer(const struct function *function)
{
    return span_find(function->body, ".callprototype") != NULL;
}

struct span variable_initializer(const struct variable *variable)
{
    struct span initializer = variable->text;
    span_take_until(&initializer, '=');
    return initializer;
}

bool variable_holds_addresses(const struct variable *variable)
{
    return !token_is_literal(variable_initializer(variable));
}

/* Only a `mov` can take a function's address. */
struct span statement_moved_name(const struct statement *statement)
{
    struct span operands = statement->operands;
    if (statement->kind != STATEMENT_INSTRUCTION || !token_is_mnemonic(statement->opcode, "mov"))
        return (struct span){0};
    token_next_operand(&operands);
    return token_next_name(&operands);
}

/* A call through a pointer may reach any function whose address a variable holds, or that any code
 * takes: another kernel may have stored it. */
static void follow_pointers(struct arena *arena, const struct module *module, struct reach reach,
                            span_list *pending)
{
    LIST_EACH (variable, &module->variables)
        follow(arena, module, variable_initializer(variable), reach, pending);
    LIST_EACH (function, &module->functions) {
        LIST_EACH (statement, &function->statements) {
            struct span name = statement_moved_name(statement);
            const struct ptx_symbol *symbol = name.length ? module_find(module, name) : NULL;
            if (symbol && symbol->function)
                follow(arena, module, name, reach, pending);
        }
    }
}

bool module_has_pointer_targets(struct arena *arena, const struct module *module)
{
    struct reach reach = {ARENA_NEW(arena, bool, module->functions.count),
                          ARENA_NEW(arena, bool, module->variables.count)};
    follow_pointers(arena, module, reach, &(span_list){0});
    return memchr(reach.functions, true, module->functions.count) != NULL;
}

struct reach module_reach(struct arena *arena, const struct module *module,
                          const struct function *const *kernels, size_t count)
{
    struct reach reach = {ARENA_NEW(arena, bool, module->functions.count),
                          ARENA_NEW(arena, bool, module->variables.count)};
    span_list pending = {0};
    for (size_t i = 0; i < count; i++) {
        reach.functions[kernels[i] - module->functions.items] = true;
        LIST_PUSH(arena, &pending, kernels[i]->body);
    }
    bool calls_pointers = false;
    for (size_t i = 0; i < pending.count; i++) {
        if (!calls_pointers && span_find(pending.items[i], ".callprototype")) {
            calls_pointers = true;
            follow_pointers(arena, module, reach, &pending);
        }
        follow(arena, module, pending.items[i], reach, &pending);
    }
    return reach;
}

size_t module_constant_bytes(const struct module *module, struct reach reach)
{
    size_t bytes = 0;
    LIST_EACH (variable, &module->variables)
        if (reach.variables[variable - module->variables.items] &&
            span_is(variable->space, "const"))
            bytes += variable->bytes;
    return bytes;
}
