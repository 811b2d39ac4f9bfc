/* A change is a rewrite that `texcost tune` tries: at some sites, other code fetches from other
 * storage, and a kernel's threads may run in other lanes. Lua writes that code (lua/texcost/tune/),
 * and the harness builds and measures it. */
#pragma once

#include "kernel/code.h"
#include "ptx/accumulations.h"

/* Storage that a part makes for each texture that it reads. */
struct change_copy {
    const char *table; /* the name of its table in the part's code; see body_symbol */
    /* The source of the kernels texcost_change_plan and texcost_change_fill, which every header has
     * too. The first says what copy a texture needs, and the second fills it
     * (variants/header/table.h). */
    const char *setup;
    bool converts; /* its fill reads the texels */
};

/* Merged fetches take turns: the first of two also reads the value of the second. */
enum change_merge {
    MERGE_NONE,
    MERGE_NEIGHBOURS, /* of one texture */
    MERGE_TEXTURES,   /* the second reads another texture, which is filled into the first one's copy
                       */
};

/* The sites of a change that are rewritten alike. */
struct change_part {
    const bool *sites;
    const char *users_file;          /* a variant of the user's own; then nothing below is set */
    const char *code;                /* defines tc_fetch, as such a file does, and the tables */
    LIST(struct change_copy) copies; /* two if it takes both paths, and each has a layout */
    bool asks_once; /* see rewrite/ask_once.h; every handle is then a kernel's parameter */
    enum change_merge merge;
};

/* Code that runs at the top of one kernel. It is a body (rewrite/body.h) that sets the registers
 * which rewrite/opening.c declares. */
struct change_opening {
    const char *kernel; /* its symbol */
    const char *source;
    bool maps_threads; /* it sets the indices that the kernel is to read */
    bool splits;       /* it says whether the warp takes loads, and each path gets its own code */
};

struct change {
    const char *name;               /* no other change of the case has it */
    LIST(struct change_part) parts; /* none if it edits no fetch */
    LIST(struct change_opening) openings;
    accumulation_list atomics; /* that become atomic adds */
    const bool *sites;         /* of all its parts */
    bool is_likely_checked;    /* screening then compiles its check too, to save a wait later */
    bool omits_fallback;       /* see rewrite/ask_once.h; only for screening */
    /* Unless 0, only so many fetches are rewritten, the first in the text. */
    size_t most_instructions;
    /* If set, this module is timed in place of the rewritten one. It has the same kernels and
     * globals, and each copy's `table` is one of its symbols. */
    const char *ptx;
};

typedef LIST(struct change) change_list;

/* How many registers the first of two merged fetches may leave for the second, in each part. */
enum { CHANGE_KEPT_REGISTERS = 16 };

/* NULL if there is no change, or it leaves the site alone. */
const struct change_part *change_part_at(const struct change *change, size_t site);

/* Whether a fetch is the second of two that are merged. It then looks nothing up. */
bool change_is_second(const struct change *change, const struct kernel_code *code, size_t fetch);
