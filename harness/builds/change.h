/* A change is a rewrite that `texcost tune` tries: at some sites, other code fetches from other
 * storage. Lua writes that code (lua/texcost/tune/), and the harness builds and measures it. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* The sites of a change that are rewritten alike. */
struct change_part {
    const bool *sites;
    const char *users_file; /* a variant of the user's own; then nothing below is set */
    const char *code;       /* defines tc_fetch, as such a file does, and `texcost_change_table` */
    /* The source of the kernels texcost_change_plan and texcost_change_fill, which every header has
     * too. The first says what copy a texture needs, and the second fills it
     * (variants/header/table.h). */
    const char *setup;
    bool converts;  /* its fill reads the texels */
    bool asks_once; /* see rewrite/ask_once.h; every handle is then a kernel's parameter */
};

struct change {
    const char *name; /* no other change of the case has it */
    LIST(struct change_part) parts;
    const bool *sites; /* of all its parts */
    /* Unless 0, only so many fetches are rewritten, the first in the text. */
    size_t most_instructions;
};

typedef LIST(struct change) change_list;

/* NULL if there is no change, or it leaves the site alone. */
static inline const struct change_part *change_part_at(const struct change *change, size_t site)
{
    for (size_t i = 0; change && i < change->parts.count; i++)
        if (change->parts.items[i].sites[site])
            return &change->parts.items[i];
    return NULL;
}
