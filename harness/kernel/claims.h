/* The lines to which a user has given names: by marks in the source, or by an experiment's `at`. */
#pragma once

#include "judge/outcome.h"
#include "kernel/plan.h"

struct claims {
    claim_list list;
    string_list paths; /* for each */
};

bool claims_add_marks(struct arena *arena, const struct program *program, struct claims *claims,
                      struct error *err);

/* For a setting that has a `file`. */
bool claims_add_range(struct arena *arena, const struct program *program, struct claims *claims,
                      const struct site_setting *setting, struct error *err);

/* After sites_find: adds the finding `dead-site` for each that no fetch of the kernels reaches. */
bool claims_find_dead(const struct program *program, kernel_list kernels,
                      const struct claims *claims, struct outcome *outcome, struct error *err);
