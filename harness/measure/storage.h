/* The copies of textures that a user's variant keeps in a layout of its own (variants/store.cu). */
#pragma once

#include "measure/entrant.h"

/* One for each of the plan's textures, filled; empty for those that the build does not read. */
struct storage *storage_create(struct stage *stage, const struct build *build, struct error *err);

/* With `only_written`, leaves out the textures that no launch changes. */
bool storage_fill(const struct stage *stage, const struct storage *storage, bool only_written,
                  struct error *err);
