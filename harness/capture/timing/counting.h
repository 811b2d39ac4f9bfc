/* What a profile does for each launch, in a stream or in a graph. */
#pragma once

#include "capture/timing/seen.h"

/* Finds a launch's class. `kernel` is NULL if it was not identified, and then `symbol` names it. */
struct seen_launch counting_classify(struct tracker *tracker, struct kernel *kernel,
                                     const char *symbol, const struct launch *launch);

/* Notes what the launch reads and writes of textures. Its arguments are those of `launch`. */
void counting_note_textures(struct tracker *tracker, const struct seen_launch *known,
                            const struct launch *launch, bool is_counted);
