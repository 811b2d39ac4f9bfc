/* The pass that starts a kernel with a change's opening code (builds/change.h). If that maps the
 * threads anew, the kernel then reads its indices from there, as it does in source that starts with
 * TEXCOST_MAP_THREADS. It also declares the registers that bodies keep values in. */
#pragma once

#include "rewrite/rewrite.h"

void opening_add(struct edits *edits, const struct rewrite *rewrite);
