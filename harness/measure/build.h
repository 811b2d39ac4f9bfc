/* Machine code for each variant of a subject. Needs no GPU. */
#pragma once

#include "measure/special.h"
#include "ptx/rewrite.h"

enum build_state { BUILD_READY, BUILD_UNSUPPORTED, BUILD_FAILED };

struct build {
    enum method method;
    const struct variant_plan *variant;
    const bool *sites;    /* a flag for each site that it replaces; NULL for all */
    enum guard_form form; /* of a dummy */

    enum build_state state;
    const char *reason; /* if it is not ready */
    const char *site;   /* that the reason speaks of, or NULL */

    struct rewrite rewrite;
    bool stores; /* the variant keeps texels in a layout of its own */
    struct job *job;
};

typedef LIST(struct build *) build_list;

struct workshop {
    struct arena *arena;
    const struct plan *plan;
    struct subject subject;
    struct binding *bindings;
    struct points points;
    bool *replaced; /* a flag for each site that is not kept */
    struct build *baseline;
    bool spreads; /* neighbouring instructions get different constants */
};

/* Differences of equal constants are zero, which sends a gradient's square root and division down
 * their slow paths. Instructions then take turns among this many constants. */
enum { SPREAD = 5 };

/* Which of them an instruction takes. */
size_t workshop_turn(const struct workshop *workshop, size_t fetch);

/* Finds the sites and checks all that can be checked without a GPU. It builds nothing yet. */
bool workshop_open(struct arena *arena, const struct plan *plan, struct workshop *workshop,
                   struct outcome *outcome, struct error *err);

struct build *build_add(struct workshop *workshop, build_list *builds, enum method method,
                        const struct variant_plan *variant, const bool *sites);

/* Makes the builds side by side, and the baseline with them. Only the baseline's failure is an
 * error; another build's is in its state. */
bool builds_make(struct workshop *workshop, build_list builds, struct error *err);
