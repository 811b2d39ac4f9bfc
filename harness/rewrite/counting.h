/* The probe's pass: a counter at each of the rewrite's points. */
#pragma once

#include "rewrite/rewrite.h"

/* The run-time block must be in global memory. */
void counting_add(struct edits *edits, const struct rewrite *rewrite);

/* PTX that puts the number of the warp's cell of any counter in a 32-bit register, as tc::counter
 * of variants/operands.cuh finds it. ptxas sees that the lanes share the cell, and adds up their
 * parts before one of them goes to memory. */
const char *counting_find_cell(struct arena *arena, const char *result);
