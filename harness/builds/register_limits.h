/* How many registers a variant may take. One that stands for the user's kernel must have its
 * occupancy. Any other need only fit its launch. */
#pragma once

#include "builds/build.h"

/* Compares what ptxas gave the two builds, and sets limits in the variant's rewrite. True if there
 * are any, so that it must be assembled again. */
bool register_limits_choose(const struct plan *plan, const struct build *baseline,
                            struct build *variant);
