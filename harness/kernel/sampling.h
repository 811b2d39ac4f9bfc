/* What can be said of a plan's textures from their sampling settings alone. */
#pragma once

#include "judge/outcome.h"
#include "kernel/plan.h"

/* Finds the settings that the hardware ignores, and clamps that hide levels. */
void sampling_review(const struct plan *plan, struct outcome *outcome);
