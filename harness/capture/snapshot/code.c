#include "capture/snapshot/code.h"

#include "base/demangle.h"
#include "capture/track/code_search.h"
#include "capture/track/kernels.h"
#include "ptx/edit.h"
#include "ptx/link.h"
#include "ptx/needs.h"
#include "ptx/tokens.h"

/* Gives the reach of the joined module's table too, which no code names but ptxas must see. */
static struct reach reach_with_table(struct arena *arena, const struct module *module,
                                     const struct function *kernel)
{
    kernel_list roots = {0};
    LIST_PUSH(arena, &roots, kernel);
    const struct ptx_symbol *table = module_find(module, span_of(LINK_TABLE));
    struct span names = table ? variable_initializer(table->variable) : (struct span){0};
    for (struct span name; (name = token_next_name(&names)).length;)
        LIST_PUSH(arena, &roots, module_find(module, name)->function);
    struct reach reach = module_reach(arena, module, roots.items, roots.count);
    if (table)
        reach.variables[table->variable - module->variables.items] = true;
    return reach;
}

/* The module without all that the kernel does not reach, which may not stand on its own. */
static struct span extract(struct arena *arena, const struct module *module,
                           const struct function *kernel)
{
    struct reach reach = reach_with_table(arena, module, kernel);
    struct edits edits = {.arena = arena};
    LIST_EACH (function, &module->functions) {
        /* A declaration goes with its definition. */
        const struct ptx_symbol *symbol = module_find(module, function->name);
        bool needed = symbol && symbol->function
                          ? reach.functions[symbol->function - module->functions.items]
                          : needs_is_system_call(function->name);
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

static bool save_ptx(struct record *record, const struct kernel *kernel)
{
    const struct module *module = &kernel->unit->module;
    if (module_is_debug(module))
        return record_refuse(record, "debug", "");
    struct reach reach = module_reach(record->arena, module, &kernel->code, 1);
    struct needs needs = needs_find(module, reach);
    struct span missing = needs.function.length ? needs.function : needs.variable;
    LIST_EACH (variable, &module->variables)
        if (reach.variables[variable - module->variables.items] && span_ends(variable->type, "ref"))
            return record_refuse(record, "reference", demangle_name(record->arena, variable->name));
    if (missing.length)
        return record_refuse(record, "relocatable", demangle_name(record->arena, missing));
    return record_write(record, "kernel.ptx", extract(record->arena, module, kernel->code));
}

static bool save_machine_code(struct record *record, const struct kernel *kernel)
{
    struct found_ptx other = code_search_ptx(
        record->arena, record->tracker, kernel->image, kernel->symbol,
        (struct ptx_choice){kernel_architecture(record->tracker), .takes_unfit = true});
    const struct module *module = other.code ? &other.unit->module : NULL;
    bool is_usable = module && !other.lacks && !module_is_debug(module);
    FACT_ADD(&record->facts, cubin, .lacks = other.lacks,
             .target = is_usable ? span_copy(record->arena, module->target) : NULL,
             .stored = is_usable ? span_copy(record->arena,
                                             uses_find(record->arena, module, other.code).stored)
                                 : NULL,
             .lto = kernel->image->has_lto,
             .options = is_usable ? other.unit->assembler_options : NULL);
    return record_write(record, "kernel.cubin", kernel->unit->cubin->image) &&
           (!is_usable ||
            record_write(record, "kernel.ptx", extract(record->arena, module, other.code)));
}

bool code_save(struct record *record, const struct kernel *kernel)
{
    return kernel->unit->cubin ? save_machine_code(record, kernel) : save_ptx(record, kernel);
}

bool code_save_original(struct record *record, const struct kernel *kernel, const char **options)
{
    if (!kernel->image)
        return true;
    struct found_ptx own =
        code_search_ptx(record->arena, record->tracker, kernel->image, kernel->symbol,
                        (struct ptx_choice){.architecture = kernel_architecture(record->tracker)});
    /* A debug build is not the code that ships, and nor are its options. */
    if (!own.code || module_is_debug(&own.unit->module))
        return true;
    *options = own.unit->assembler_options;
    return record_write(record, "program.ptx", extract(record->arena, &own.unit->module, own.code));
}

bool code_fills_in(const struct unit *unit, const struct variable *variable)
{
    for (size_t i = 0; unit->cubin && i < unit->cubin->variables.count; i++)
        if (span_is(variable->name, unit->cubin->variables.items[i].symbol))
            return unit->cubin->variables.items[i].holds_addresses;
    struct span names = variable_initializer(variable);
    for (struct span name; (name = token_next_name(&names)).length;) {
        const struct ptx_symbol *symbol = module_find(&unit->module, name);
        if (symbol && symbol->function)
            return true;
    }
    return false;
}
