/* The pass that does to PTX what TEXCOST_ATOMIC does to a line of source (ptx/accumulations.h). */
#pragma once

#include "rewrite/rewrite.h"

void atomics_add(struct edits *edits, const struct rewrite *rewrite);
