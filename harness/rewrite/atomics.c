#include "rewrite/atomics.h"

#include "ptx/flow.h"

/* In place of the load comes -0, which changes no sum. The store then adds what it is given. */
void atomics_add(struct edits *edits, const struct rewrite *rewrite)
{
    LIST_EACH (each, &rewrite->atomics) {
        edits_replace(edits, each->load->text,
                      arena_format(edits->arena, "mov.b32 %.*s, 0x80000000;",
                                   SPAN_ARGS(flow_results(each->load))));
        edits_replace(edits, each->store->opcode, "red.global.add.f32");
    }
}
