#include "ptx/needs.h"

#include "ptx/tokens.h"

#include <string.h>

bool needs_is_system_call(struct span name)
{
    return span_is(name, "vprintf") || span_is(name, "malloc") || span_is(name, "free") ||
           span_is(name, "__assertfail");
}

static void add_calls(struct needs *needs, const struct module *module, struct span text)
{
    if (!text.at)
        return;
    LIST_EACH (declared, &module->functions) {
        if (declared->body.at || needs_is_system_call(declared->name) ||
            module_find(module, declared->name) ||
            !memmem(text.at, text.length, declared->name.at, declared->name.length))
            continue;
        struct span rest = text;
        for (struct span name; !needs->function.length && (name = token_next_name(&rest)).length;)
            if (span_compare(name, declared->name) == 0)
                needs->function = name;
    }
}

struct needs needs_find(const struct module *module, struct reach reach)
{
    struct needs needs = {0};
    LIST_EACH (function, &module->functions) {
        if (!reach.functions[function - module->functions.items])
            continue;
        add_calls(&needs, module, function->body);
        needs.calls_pointer |= function_calls_pointer(function);
        needs.has_weak |= !function->is_kernel && span_starts(function->text, ".weak");
    }
    LIST_EACH (variable, &module->variables) {
        if (!reach.variables[variable - module->variables.items])
            continue;
        add_calls(&needs, module, variable_initializer(variable));
        needs.has_weak |= span_starts(variable->text, ".weak");
        /* Dynamic shared memory is declared so. */
        if (variable->external && !span_is(variable->space, "shared"))
            needs.variable = variable->name;
    }
    return needs;
}
