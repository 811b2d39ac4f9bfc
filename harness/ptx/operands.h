/* The dummy's run-time operands, and keeping ptxas from making the dummy slow in ways that the
 * real fetch was not. */
#pragma once

#include "base/text.h"
#include "ptx/rewrite.h"

/* Code, for the start of a function, that puts into registers what its fetches' pastes keep there.
 * Left alone, ptxas loads a constant again wherever threads may have diverged, and such a load
 * takes as long as ten plain instructions. */
const char *operands_keep(struct arena *arena, const struct rewrite *rewrite,
                          const struct function *function);

/* Fills the registers in which a dummy's body finds its zeros and constants. */
void operands_pass(struct text *out, const struct rewrite *rewrite, const struct fetch *fetch,
                   struct paste paste);

/* Whether the functions index constant memory. ptxas may put such loads on the uniform path, whose
 * cache is small: how long they take there depends on how the warps take turns, up to sixfold. */
bool operands_indexes_constants(const struct module *module, struct reach reach);

/* Makes the function's indexed constant loads seem to vary by thread, so that they stay off it. */
void operands_vary_loads(struct edits *edits, const struct function *function);
