/* Reads a coordinate as something unknown plus a number, to see which fetches lie a whole texel
 * apart. It is a guess that ignores rounding and control flow: it chooses what `tune` tries, and
 * the code of such a change tests the coordinates as it runs. */
#pragma once

#include "ptx/flow.h"

struct sum {
    const char *unknown; /* equal texts stand for equal values; empty for a literal */
    double number;
};

struct sum sum_of(struct arena *arena, const struct flow *flow, struct span operand);
