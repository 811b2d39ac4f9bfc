/* Which of a kernel's loads read its inputs: buffers to which the launch has no way to store. */
#pragma once

#include "kernel/plan.h"

/* A flag for each statement of the launch's kernel. When in doubt, none is set. */
const bool *inputs_find_loads(struct arena *arena, const struct plan *plan,
                              const struct launch_plan *launch);
