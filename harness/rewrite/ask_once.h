/* The pass that does to PTX what TEXCOST_ASK_ONCE does to a kernel's source. The kernel starts by
 * looking its textures up in the change's tables. If all are there, it runs with bodies that do not
 * ask again; if not, it runs a second copy of its code, with the real fetches. A kernel that splits
 * its warps between two paths gets a third copy, so that no fetch asks which path it is on. That
 * copy has the edits of the other passes, so this one comes last. */
#pragma once

#include "rewrite/rewrite.h"

void ask_once_add(struct edits *edits, const struct rewrite *rewrite);
