#include "rewrite/registers.h"

#include "ptx/tokens.h"
#include "variants/block.h"

/* What a thread needs beside the values that it is made to hold. */
enum { REGISTERS_BESIDE_HELD = 6 };

/* A branch that is never taken, and has many values in flight at once. */
static const char *holding_code(struct arena *arena, const struct rewrite *rewrite, int registers)
{
    int held = registers - REGISTERS_BESIDE_HELD;
    const char *space = rewrite_space_name(rewrite);
    struct text out = {.arena = arena};
    text_format(&out,
                "\n{\n.reg .b32 %%tc_zero, %%tc_held<%d>; .reg .b64 %%tc_at; .reg .pred %%tc_p;\n"
                "ld.%s.b32 %%tc_zero, [" BLOCK_SYMBOL "+%zu];\n"
                "setp.eq.b32 %%tc_p, %%tc_zero, 0; @%%tc_p bra.uni $Ltc_start;\n"
                "ld.%s.b64 %%tc_at, [" BLOCK_SYMBOL "+%zu];\n",
                held, space, offsetof(struct tc_common, zero), space,
                offsetof(struct tc_common, cells));
    for (int i = 0; i < held; i++)
        text_format(&out, "ld.volatile.global.b32 %%tc_held%d, [%%tc_at+%d];\n", i, 8 * i);
    for (int i = 0; i < held; i++)
        text_format(&out, "st.volatile.global.b32 [%%tc_at+%d], %%tc_held%d;\n", 8 * i + 4, i);
    text_format(&out, "exit;\n$Ltc_start:\n}\n");
    return text_string(&out);
}

static void limit_registers(struct edits *edits, const struct function *function, int registers)
{
    const char *existing = span_find(function->directives, ".maxnreg");
    struct span old = {span_end(function->directives), 0};
    if (existing) {
        struct span rest = span_between(existing, old.at);
        token_next_word(&rest);
        old = span_between(existing, span_end(token_next_word(&rest)));
    }
    edits_replace(edits, old, arena_format(edits->arena, "\n.maxnreg %d\n", registers));
}

void registers_fix(struct edits *edits, const struct rewrite *rewrite)
{
    LIST_EACH (kernel, &rewrite->kernels) {
        if (kernel->most_registers)
            limit_registers(edits, kernel->function, kernel->most_registers);
        if (kernel->hold_registers)
            edits_insert(edits, kernel->function->body.at,
                         holding_code(edits->arena, rewrite, kernel->most_registers));
    }
}
