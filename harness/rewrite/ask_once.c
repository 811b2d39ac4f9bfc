#include "rewrite/ask_once.h"

#include "variants/header/table.h"

const char *ask_once_register(struct arena *arena, const struct fetch *fetch,
                              const struct body *body, struct span name)
{
    return arena_format(arena, "%%tc_asked%zu_%zu_%.*s", fetch->origin.offset, body->number,
                        SPAN_ARGS(name));
}

static const char *lookup_code(struct arena *arena, const struct fetch *fetch,
                               const struct body *body, const char *table)
{
    enum { WORDS = sizeof(struct tc_entry) / 4 };
    const struct variable *param = flow_origin_param(fetch->origin);
    const char *words = ask_once_register(arena, fetch, body, span_of(table));
    struct text code = {.arena = arena};
    text_format(
        &code,
        ".reg .b32 %s<%d>;\n"
        "{\n.reg .b64 %%tc_handle, %%tc_entry, %%tc_key; .reg .b32 %%tc_slot;\n"
        ".reg .pred %%tc_absent; ld.param.b64 %%tc_handle, [%.*s+%zu];\n"
        "cvt.u32.u64 %%tc_slot, %%tc_handle; rem.u32 %%tc_slot, %%tc_slot, %d;\n"
        "mov.u64 %%tc_entry, %s; mad.wide.u32 %%tc_entry, %%tc_slot, %zu, %%tc_entry;\n"
        "ld.const.b64 %%tc_key, [%%tc_entry]; not.b64 %%tc_key, %%tc_key;\n"
        "setp.ne.b64 %%tc_absent, %%tc_key, %%tc_handle; @%%tc_absent bra $Ltc_as_before;\n",
        words, WORDS, SPAN_ARGS(param->name), fetch->origin.offset - param->offset, TABLE_SLOTS,
        body_symbol(arena, body, table), sizeof(struct tc_entry));
    for (int word = 0; word < WORDS; word++)
        text_format(&code, "ld.const.b32 %s%d, [%%tc_entry+%d];\n", words, word, 4 * word);
    text_format(&code, "}\n");
    return text_string(&code);
}

/* The declarations before it, shared memory among them, serve both copies. */
static const char *start_of_code(const struct function *kernel)
{
    const struct statement *first = kernel->statements.items;
    while (span_starts(first->text, "."))
        first++;
    return first->text.at;
}

static const char *lookups_of(struct arena *arena, const struct rewrite *rewrite,
                              const struct function *kernel)
{
    struct text lookups = {.arena = arena};
    LIST_EACH (fetch, rewrite->fetches) {
        const struct paste *paste = &rewrite->pastes[fetch - rewrite->fetches->items];
        for (size_t i = 0; fetch->function == kernel && i < paste->asked_tables.count; i++) {
            const char *lookup =
                lookup_code(arena, fetch, paste->body, paste->asked_tables.items[i]);
            if (!span_find(text_span(&lookups), lookup))
                text_add(&lookups, span_of(lookup));
        }
    }
    return text_string(&lookups);
}

/* The vote shows ptxas that a warp stays together, so that it may keep using uniform registers.
 * Each copy sets %tc_takes_loads to a literal, so that the other path is dropped from it. */
static const char SPLIT[] = "{\n.reg .pred %tc_loads; setp.ne.u32 %tc_loads, %tc_takes_loads, 0;\n"
                            "vote.sync.any.pred %tc_loads, %tc_loads, 0xffffffff;\n"
                            "@%tc_loads bra $Ltc_by_loads;\n}\nmov.u32 %tc_takes_loads, 0;\n";
#define BY_LOADS "\nret;\n$Ltc_by_loads:\nmov.u32 %%tc_takes_loads, 1;\n{\n%s\n}"

void ask_once_add(struct edits *edits, const struct rewrite *rewrite)
{
    struct arena *arena = edits->arena;
    LIST_EACH (kernel, &rewrite->kernels) {
        const struct function *function = kernel->function;
        if (!rewrite_asks_once(rewrite, function))
            continue;
        struct span code = span_between(start_of_code(function), span_end(function->body));
        const char *by_loads =
            kernel->splits ? arena_format(arena, BY_LOADS, edits_apply(edits, code).at) : "";
        edits_insert(edits, code.at, lookups_of(arena, rewrite, function));
        edits_insert(edits, code.at, kernel->splits ? SPLIT : "");
        struct span fallback = rewrite->omits_fallback ? span_of("ret;") : code;
        edits_insert(edits, span_end(code),
                     arena_format(arena, "%s\nret;\n$Ltc_as_before:\n{\n%.*s\n}\n", by_loads,
                                  SPAN_ARGS(fallback)));
    }
}
