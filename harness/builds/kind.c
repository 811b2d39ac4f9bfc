#include "builds/kind.h"

#include "rewrite/ask_once.h"
#include "rewrite/atomics.h"
#include "rewrite/counting.h"
#include "rewrite/opening.h"
#include "rewrite/operands.h"
#include "rewrite/paste.h"
#include "rewrite/tape_follow.h"
#include "rewrite/tape_record.h"

#include <string.h>

const struct variant_kind KINDS[] = {
    /* The user's own code, untouched. */
    [KIND_TEXTURE] = {.name = "texture", .offered = true, .timed = true},

    [KIND_DUMMY] = {.name = "dummy",
                    .body = "dummy.cu",
                    .passes = {operands_keep, tape_follow, paste_dummies},
                    .offered = true,
                    .timed = true,
                    .check = VARIANT_CHECK_OCCUPANCY,
                    .guards = 1},

    [KIND_GMEM] = {.name = "gmem",
                   .body = "software.cu",
                   .fetch = "gmem.cu",
                   .passes = {opening_add, paste_bodies, atomics_add, ask_once_add},
                   .offered = true,
                   .timed = true,
                   .check = VARIANT_CHECK_VALUES},

    [KIND_CACHED] = {.name = "cached",
                     .body = "cached.cu",
                     .passes = {tape_follow, paste_bodies},
                     .offered = true,
                     .timed = true,
                     .check = VARIANT_CHECK_OCCUPANCY,
                     .figure = FIGURE_MISS_COST,
                     .reads_flat = true},

    /* Shows what the dummy's guard costs. */
    [KIND_DOUBLED_GUARD] = {.name = "doubled guard",
                            .body = "dummy.cu",
                            .passes = {operands_keep, tape_follow, paste_dummies},
                            .timed = true,
                            .check = VARIANT_CHECK_OCCUPANCY,
                            .guards = 2},

    /* Shows what following a tape costs. */
    [KIND_DOUBLED_TAPE] = {.name = "doubled tape",
                           .body = "dummy.cu",
                           .passes = {operands_keep, tape_follow_twice, paste_dummies},
                           .timed = true,
                           .check = VARIANT_CHECK_OCCUPANCY,
                           .guards = 1},

    /* Shows what the tape costs the user's kernel, with its real fetches. */
    [KIND_TAPED_KERNEL] = {.name = "taped kernel",
                           .passes = {tape_follow},
                           .timed = true,
                           .check = VARIANT_CHECK_OCCUPANCY},

    [KIND_FLAT] = {.name = "flat",
                   .body = "flat.cu",
                   .passes = {paste_bodies},
                   .timed = true,
                   .check = VARIANT_CHECK_OCCUPANCY,
                   .reads_flat = true,
                   .clamps_index = true},

    [KIND_PROBE] = {.name = "probe",
                    .body = "probe.cu",
                    .passes = {tape_follow, counting_add, paste_bodies},
                    .finds_texture = true,
                    .clamps_index = true},

    /* Compares a software fetch with the hardware's. */
    [KIND_SHADOW] = {.name = "shadow",
                     .body = "shadow.cu",
                     .fetch = "gmem.cu",
                     .passes = {opening_add, paste_bodies}},

    /* The same for a change that `try` puts into a running program. */
    [KIND_IN_PROGRAM] = {.name = "in program",
                         .body = "in_program.cu",
                         .fetch = "gmem.cu",
                         .passes = {opening_add, paste_bodies}},

    /* Kernels of their own, never pasted, that fill a software variant's storage. */
    [KIND_STORE] = {.name = "store", .body = "store.cu", .fetch = "gmem.cu"},

    /* Sees what a launch's coordinates allow a change to leave out. */
    [KIND_USAGE] = {.name = "usage",
                    .body = "usage.cu",
                    .passes = {paste_bodies},
                    .finds_texture = true},

    /* These keep the real fetches, and make a trace (measure/trace.c). */
    [KIND_SURVEY] = {.name = "survey", .passes = {tape_record_survey}},
    [KIND_RECORDER] = {.name = "recorder", .passes = {tape_record_write}},
    [KIND_TAPE_CHECK] = {.name = "tape check", .passes = {tape_follow_checking}},

    {.name = NULL},
};

const struct variant_kind *kind_of(const struct variant_plan *variant)
{
    if (variant->source)
        return &KINDS[KIND_GMEM];
    for (const struct variant_kind *kind = KINDS; kind->name; kind++)
        if (kind->offered && strcmp(kind->name, variant->name) == 0)
            return kind;
    return NULL;
}

bool kinds_need_dummy(const struct plan *plan)
{
    LIST_EACH (variant, &plan->variants)
        if (kind_of(variant)->guards || kind_of(variant)->reads_flat)
            return true;
    return false;
}

const struct guard_form GUARD_FORMS[GUARD_FORM_COUNT] = {
    {.shape = "mirrored", .float_shape = "mirrored"},
    {.shape = "forward", .float_shape = "forward", .loads_operands = true},
    {.shape = "mirrored", .float_shape = "floating"},
    {.shape = "mirrored", .float_shape = "mirrored", .pass = operands_vary_loads},
};
