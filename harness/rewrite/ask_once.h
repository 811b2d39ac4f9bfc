/* The pass that does to PTX what TEXCOST_ASK_ONCE does to a kernel's source. The kernel starts by
 * looking its textures up in the change's tables. If all are there, it runs with bodies that do not
 * ask again; if not, it runs a second copy of its code, with the real fetches. A kernel that splits
 * its warps between two paths gets a third copy, so that no fetch asks which path it is on. That
 * copy has the edits of the other passes, so this one comes last.
 *
 * The second copy never runs in a trial, but more than doubles the time that ptxas takes over a
 * long kernel. A build that only screens a change may omit it. */
#pragma once

#include "rewrite/rewrite.h"

/* The lookup leaves the texture's entry in registers. A body names one by this mark, its table and
 * the number of the word. */
#define ASKED_MARK "TC_ASKED_"

/* The register that a fetch's body means by what follows that mark. */
const char *ask_once_register(struct arena *arena, const struct fetch *fetch,
                              const struct body *body, struct span name);

void ask_once_add(struct edits *edits, const struct rewrite *rewrite);
