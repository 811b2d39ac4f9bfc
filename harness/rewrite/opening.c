#include "rewrite/opening.h"

#include "ptx/lanes.h"
#include "ptx/tokens.h"

static void rename_indices(struct edits *edits, const struct function *kernel)
{
    LIST_EACH (statement, &kernel->statements) {
        struct span rest = statement->operands;
        token_next_operand(&rest);
        struct span source = token_next_operand(&rest);
        int number = statement->kind == STATEMENT_INSTRUCTION ? lanes_index_number(source) : -1;
        if (number >= 0)
            edits_replace(edits, source, arena_format(edits->arena, "%%tc_index%d", number));
    }
}

void opening_add(struct edits *edits, const struct rewrite *rewrite)
{
    LIST_EACH (kernel, &rewrite->kernels) {
        const char *top = kernel->function->body.at;
        if (rewrite->kept_registers)
            edits_insert(edits, top,
                         arena_format(edits->arena, "\n.reg .b32 %%tc_kept<%zu>;\n",
                                      rewrite->kept_registers));
        if (kernel->opening)
            edits_insert(edits, top,
                         arena_format(edits->arena,
                                      "\n.reg .b32 %%tc_index<6>, %%tc_takes_loads;\n"
                                      "{\n{\n%.*s}\n$Ltc_done:\n}\n",
                                      SPAN_ARGS(kernel->opening->code)));
        if (kernel->maps_threads)
            rename_indices(edits, kernel->function);
    }
}
