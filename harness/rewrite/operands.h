/* The dummy's run-time operands, and keeping ptxas from making the dummy slow in ways that the
 * real fetch was not. */
#pragma once

#include "rewrite/rewrite.h"

/* A pass. At the start of each function, it puts into registers what the function's dummies keep
 * there. Left alone, ptxas loads a constant again wherever threads may have diverged, and such a
 * load takes as long as ten plain instructions. */
void operands_keep(struct edits *edits, const struct rewrite *rewrite);

/* Adds the code that fills the registers in which a dummy's body finds its zeros and constants. */
void operands_fill(struct text *out, const struct rewrite *rewrite, const struct fetch *fetch,
                   struct paste paste);

/* Whether the functions index constant memory. ptxas may put such loads on the uniform path, whose
 * cache is small: how long they take there depends on how the warps take turns, up to sixfold. */
bool operands_indexes_constants(const struct module *module, struct reach reach);

/* A pass, which needs operands_keep. It makes indexed constant loads seem to vary by thread, so
 * that they stay off the uniform path. */
void operands_vary_loads(struct edits *edits, const struct rewrite *rewrite);
