/* Lays out a build's run-time block (variants/block.h). Nothing here depends on its contents, so a
 * build can be made before they are known. */
#pragma once

#include "measure/build.h"

/* Gives each pasted fetch its part of the block, and the block its size and space. */
void parts_lay_out(const struct workshop *workshop, struct build *build, struct paste *pastes);
