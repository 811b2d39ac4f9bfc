/* Measuring cases: the way from plans to outcomes. */
#pragma once

#include "measure/outcome.h"
#include "measure/plan.h"

/* A step that hung or faulted in an earlier process, and must not be tried again. */
struct skip {
    const char *step, *reason;
};

struct entry {
    const struct plan *plan;
    LIST(struct skip) skips;
    bool is_baseline; /* the others get their time's ratio to this one */

    /* Hears the name of each step before it runs, so that a fault can be laid at its door:
     * "compile", "data", "texture", "probe", "repeat", "dummy/search", a variant's name, "dummy:"
     * and a site's name, "race" and "counters". */
    void (*announce)(void *context, const char *step);
    /* Unless NULL, sees the buffers after one run of each variant. */
    bool (*inspect)(void *context, const char *variant, const gpu_address *buffers,
                    struct error *err);
    void *context;
};

/* Races the entries together, and gives an outcome for each. A case that fails says so in its
 * outcome. False means that the race itself failed, or that this process can launch no more. */
bool measure_race(struct arena *arena, struct gpu *gpu, const struct entry *entries, size_t count,
                  uint64_t seed, struct outcome *outcomes, struct error *err);

/* All that can be learnt without a GPU. */
bool measure_dry(struct arena *arena, const struct plan *plan, struct outcome *outcome,
                 struct error *err);

/* Fills the compile cache with the builds that measuring will probably ask for. */
bool measure_anticipate(struct arena *arena, const struct plan *plan, struct error *err);
