/* A kernel's instructions, read from what `nvdisasm -c -plr -lrm narrow` prints. Its table of life
 * ranges tells which registers each instruction reads and writes, and so how wide operands are. */
#pragma once

#include "base/span.h"

/* Registers of all four kinds are numbered in one range. RZ, PT and their like are left out. */
enum {
    FIRST_UNIFORM = 256,
    /* nvdisasm's table ends at UR62, though there are more from sm_100 on. This is all of those. */
    UNLISTED_UNIFORMS = FIRST_UNIFORM + 63,
    FIRST_PREDICATE = 512,
    FIRST_UNIFORM_PREDICATE = 520,
    REGISTER_COUNT = 528,
    NO_REGISTER = REGISTER_COUNT,
};

struct instruction {
    struct span text; /* from its guard to its last operand */
    struct span opcode, operands;
    bool is_guarded, is_negated;
    size_t guard; /* NO_REGISTER for `@!PT` too */
    index_list reads, writes;
    index_list targets; /* the instructions whose labels it names */
    bool has_label;
    bool is_complete; /* each register that it names is among its reads and writes */
};

typedef LIST(struct instruction) instruction_list;

/* The instructions of the function's section, which point into the text. Empty if the text has no
 * such section, or is not in the expected form. */
instruction_list listing_read(struct arena *arena, struct span text, const char *symbol);

/* Removes what stands before the next register that operands name, and that register. Returns its
 * number, or NO_REGISTER. */
size_t listing_next_register(struct span *operands);
