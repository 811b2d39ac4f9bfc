#include "capture/snapshot/code.h"

#include "base/demangle.h"
#include "capture/track/images.h"
#include "capture/track/kernels.h"
#include "ptx/edit.h"
#include "ptx/tokens.h"

/* The driver itself supplies these to any module. */
static bool is_system_call(struct span name)
{
    return span_is(name, "vprintf") || span_is(name, "malloc") || span_is(name, "free") ||
           span_is(name, "__assertfail");
}

static bool check_calls(struct record *record, const struct module *module, struct span body)
{
    LIST_EACH (declared, &module->functions) {
        if (declared->body.at || is_system_call(declared->name) ||
            module_find(module, declared->name))
            continue;
        struct span rest = body;
        for (struct span name; (name = token_next_name(&rest)).length;)
            if (span_compare(name, declared->name) == 0)
                return record_refuse(record, "relocatable", demangle_name(record->arena, name));
    }
    return true;
}

static bool is_debug(const struct module *module)
{
    struct span heading = span_between(module->target.at, span_end(module->text));
    return span_find(span_take_until(&heading, '\n'), "debug") != NULL;
}

/* The module without all that the kernel does not reach, which may not stand on its own. */
static struct span extract(struct arena *arena, const struct module *module, struct reach reach)
{
    struct edits edits = {.arena = arena};
    LIST_EACH (function, &module->functions) {
        /* A declaration goes with its definition. */
        const struct ptx_symbol *symbol = module_find(module, function->name);
        bool needed = symbol && symbol->function
                          ? reach.functions[symbol->function - module->functions.items]
                          : is_system_call(function->name);
        if (!needed)
            edits_replace(&edits, function->text, "");
    }
    LIST_EACH (alias, &module->aliases) {
        const struct ptx_symbol *symbol = module_find(module, alias->name);
        if (!symbol || !symbol->function ||
            !reach.functions[symbol->function - module->functions.items])
            edits_replace(&edits, alias->text, "");
    }
    LIST_EACH (variable, &module->variables)
        if (!reach.variables[variable - module->variables.items])
            edits_replace(&edits, variable->text, "");
    return edits_apply(&edits, module->text);
}

/* Relocatable code is no obstacle as long as the kernel needs nothing from another object. */
bool code_save(struct record *record, const struct module *module, struct reach reach)
{
    if (is_debug(module))
        return record_refuse(record, "debug", "");
    LIST_EACH (function, &module->functions)
        if (reach.functions[function - module->functions.items] &&
            !check_calls(record, module, function->body))
            return false;
    LIST_EACH (variable, &module->variables) {
        if (!reach.variables[variable - module->variables.items])
            continue;
        const char *name = demangle_name(record->arena, variable->name);
        if (span_ends(variable->type, "ref"))
            return record_refuse(record, "reference", name);
        if (variable->external && !span_is(variable->space, "shared"))
            return record_refuse(record, "relocatable", name);
    }
    return record_write(record, "kernel.ptx", 0, extract(record->arena, module, reach));
}

bool code_save_original(struct record *record, const struct kernel *kernel, const char **options)
{
    if (!kernel->image)
        return true;
    const struct unit *unit = NULL;
    const struct function *code = image_find(record->tracker, kernel->image, kernel->symbol,
                                             kernel_architecture(record->tracker), &unit);
    /* A debug build is not the code that ships, and nor are its options. */
    if (!code || is_debug(&unit->module))
        return true;
    *options = unit->assembler_options;
    struct reach reach = module_reach(record->arena, &unit->module, &code, 1);
    return record_write(record, "program.ptx", 0, extract(record->arena, &unit->module, reach));
}
