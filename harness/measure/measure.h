/* Measuring cases: the order of the steps from plans to outcomes. docs/reference/method.md explains
 * them. */
#pragma once

#include "measure/request.h"

#include "judge/outcome.h"

/* Races the cases together, and gives an outcome for each. A case that fails says so in its
 * outcome. False means that the race itself failed, or that this process can launch no more. */
bool measure_race(struct arena *arena, struct gpu *gpu, const struct case_request *requests,
                  size_t count, uint64_t seed, struct outcome *outcomes, struct error *err);

/* All that can be learnt without a GPU. */
bool measure_dry(struct arena *arena, const struct plan *plan, struct outcome *outcome,
                 struct error *err);

/* Fills the compile cache with the builds that measuring will probably ask for. */
bool measure_anticipate(struct arena *arena, const struct plan *plan, bool will_tune,
                        struct error *err);
