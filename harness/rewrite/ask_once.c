#include "rewrite/ask_once.h"

#include "variants/header/table.h"

static const char *lookup_code(struct arena *arena, const struct fetch *fetch, const char *table)
{
    const struct variable *param = flow_origin_param(fetch->origin);
    return arena_format(
        arena,
        "{\n.reg .b64 %%tc_handle, %%tc_key; .reg .b32 %%tc_slot; .reg .pred %%tc_absent;\n"
        "ld.param.b64 %%tc_handle, [%.*s+%zu];\n"
        "cvt.u32.u64 %%tc_slot, %%tc_handle; rem.u32 %%tc_slot, %%tc_slot, %d;\n"
        "mov.u64 %%tc_key, %s; mad.wide.u32 %%tc_key, %%tc_slot, %zu, %%tc_key;\n"
        "ld.const.b64 %%tc_key, [%%tc_key]; not.b64 %%tc_key, %%tc_key;\n"
        "setp.ne.b64 %%tc_absent, %%tc_key, %%tc_handle; @%%tc_absent bra $Ltc_as_before;\n}\n",
        SPAN_ARGS(param->name), fetch->origin.offset - param->offset, TABLE_SLOTS, table,
        sizeof(struct tc_entry));
}

/* The declarations before it, shared memory among them, serve both copies. */
static const char *start_of_code(const struct function *kernel)
{
    const struct statement *first = kernel->statements.items;
    while (span_starts(first->text, "."))
        first++;
    return first->text.at;
}

void ask_once_add(struct edits *edits, const struct rewrite *rewrite)
{
    LIST_EACH (kernel, &rewrite->kernels) {
        const struct function *function = kernel->function;
        if (!rewrite_asks_once(rewrite, function))
            continue;
        struct text lookups = {.arena = edits->arena};
        LIST_EACH (fetch, rewrite->fetches) {
            const struct paste *paste = &rewrite->pastes[fetch - rewrite->fetches->items];
            if (fetch->function != function || !paste->is_asked_once)
                continue;
            const char *lookup = lookup_code(edits->arena, fetch, paste->body->table);
            if (!span_find(text_span(&lookups), lookup))
                text_add(&lookups, span_of(lookup));
        }
        struct span code = span_between(start_of_code(function), span_end(function->body));
        edits_insert(edits, code.at, text_string(&lookups));
        edits_insert(
            edits, span_end(code),
            arena_format(edits->arena, "\nret;\n$Ltc_as_before:\n{\n%.*s\n}\n", SPAN_ARGS(code)));
    }
}
