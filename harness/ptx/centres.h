/* Proves that a coordinate is a whole number and a half, which is a texel's centre. A filter reads
 * one texel there, so a change may leave the blending out with no test at run time. */
#pragma once

#include "ptx/flow.h"

/* Each is weaker than the next. */
enum centre {
    CENTRE_UNPROVEN,
    CENTRE_OR_NAN, /* it comes from a float that was rounded, which may have been NaN */
    CENTRE_PROVEN,
};

struct centres;

struct centres *centres_create(struct arena *arena, const struct module *module,
                               const struct function *function);

/* What holds for a register or a literal, wherever the function reads it. */
enum centre centres_of(const struct centres *centres, struct span operand);
