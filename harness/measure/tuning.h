/* The harness's side of `texcost tune`: it tells what a case's launch needs of its textures, and
 * screens, races and checks the changes that it is given. Lua chooses them. */
#pragma once

#include "builds/builder.h"
#include "case/contents.h"
#include "case/copies.h"
#include "kernel/fetch_lines.h"
#include "measure/screen.h"
#include "ptx/sums.h"

struct fetch_facts {
    bool gives_bits;           /* the kernel takes its result for an integer */
    struct sum coordinates[4]; /* x, y, z and the layer */
};

struct tuning {
    struct measurement *measurement;
    struct builder *builder;
    uint64_t seed;
    const struct statistics *statistics;
    struct output_scale *scales;
    const struct runner *saved; /* changes are compared with its outputs, which the state keeps */
    struct screen *screen;      /* NULL until a change is screened */

    double kernel_us;             /* of one run */
    const uint32_t *usage;        /* for each site, a bit for each axis that is ever off a centre */
    const fetch_line_list *lines; /* for each site */
    const struct fetch_facts *facts;        /* for each fetch */
    const accumulation_list *accumulations; /* for each kernel */
    const struct texture_contents *textures;
    struct output_error noise; /* between two runs with the real fetches */
};

/* Adds what tuning_start builds to the next builder_make, only to have it in the compile cache. */
void tuning_anticipate(struct builder *builder);

/* After the case's own race, if it has one. Leaves `usage` NULL, with a finding, if it cannot be
 * tuned. */
bool tuning_start(struct tuning *tuning, struct error *err);

enum trial {
    TRIAL_SCREEN, /* a rough time, and the error of the outputs */
    TRIAL_RACE,   /* the time with its interval, that error, and the time to convert */
    TRIAL_CHECK,  /* every fetch against the hardware's */
};

/* Each trial sets only some of the figures. */
struct change_outcome {
    const char *failure; /* if this or the next is set, nothing below is */
    bool is_late;        /* the deadline had passed, so it was not tried */
    double rough_ratio, share_of_blocks;
    double share_of_fetches; /* of those that its sites execute; under 1 with most_instructions */
    struct estimate ratio, time_us;
    struct shadow_report values;
    struct output_error error;
    struct resources resources;
    struct copies copies;
};

/* Gives an outcome for each change. They are built together, and then tried one by one, so that
 * only one has storage at a time. None is started after `deadline_s`, which is a time of
 * process_clock_s. NULL if nothing more can be measured. */
const struct change_outcome *tuning_try(struct tuning *tuning, change_list changes,
                                        enum trial trial, double deadline_s, struct error *err);
