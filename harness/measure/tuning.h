/* The harness's side of `texcost tune`: it tells what a case's launch needs of its textures, and
 * builds, checks and races the changes that it is given. Lua chooses them. */
#pragma once

#include "builds/builder.h"
#include "case/contents.h"
#include "case/copies.h"
#include "kernel/fetch_lines.h"
#include "measure/measurement.h"

struct tuning {
    struct measurement *measurement;
    struct builder *builder;
    uint64_t seed;
    const struct statistics *statistics;

    const uint32_t *usage;        /* for each site, a bit for each axis that is ever off a centre */
    const fetch_line_list *lines; /* for each site */
    const bool *gives_bits;       /* for each fetch: the kernel takes its result for an integer */
    const struct texture_contents *textures;
    struct output_error noise; /* between two runs with the real fetches */
};

/* After the case's own race. Leaves `usage` NULL, with a finding, if it cannot be tuned. */
bool tuning_start(struct tuning *tuning, struct error *err);

struct change_outcome {
    const char *failure; /* if this is set, nothing below is */
    struct estimate ratio, time_us;
    struct shadow_report values;
    struct output_error error;
    struct resources resources;
    struct copies copies;
};

/* Gives an outcome for each change. They are built together, and then each races the user's kernel
 * alone, so that only one has storage at a time. NULL if nothing more can be measured. */
const struct change_outcome *tuning_try(struct tuning *tuning, change_list changes,
                                        struct error *err);
