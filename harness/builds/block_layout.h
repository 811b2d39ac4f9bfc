/* Lays out a build's run-time block (variants/block.h). Nothing here depends on the block's
 * contents, so a build can be made before they are known. */
#pragma once

#include "builds/build.h"
#include "kernel/workload.h"

/* Gives each pasted fetch its part of the block, and the build's rewrite the size and space. */
void block_layout_choose(struct arena *arena, const struct workload *workload, struct build *build,
                         struct paste *pastes);
