/* Makes a variant's PTX from the user's own, by a list of passes. Each pass reads the user's module
 * and adds edits. Only ask_once_add looks at the edits of others. */
#pragma once

#include "base/text.h"
#include "ptx/accumulations.h"
#include "ptx/edit.h"
#include "ptx/fetch.h"
#include "ptx/points.h"
#include "rewrite/body.h"
#include "trace/format.h"

/* Where the run-time block of variants/block.h lives. A last parameter is the cheapest to read,
 * but only a kernel can see it, and parameters are limited in size. */
enum block_space { BLOCK_PARAM, BLOCK_CONSTANT, BLOCK_GLOBAL };

#define BLOCK_SYMBOL "texcost_block"
#define TAPE_SYMBOL "texcost_tape"
enum { BLOCK_ALIGNMENT = 8 };

/* What takes the place of one fetch instruction. */
struct paste {
    const struct body *body;  /* NULL leaves the fetch as it is */
    size_t own;               /* where this fetch's part of the block starts */
    bool keeps_constants;     /* a dummy's, in registers (see operands.h) */
    string_list asked_tables; /* of the body, in which the kernel finds its texture (ask_once.h) */
    /* NULL, or the fetch whose copy of the body is a function, which this one calls. */
    const struct fetch *calls;
};

struct rewritten_kernel {
    const struct function *function;
    int most_registers;  /* 0 leaves it to ptxas */
    bool hold_registers; /* use that many, whether needed or not, to keep the occupancy down */
    const struct body *opening; /* or NULL; the rest is as in struct change_opening */
    bool maps_threads, splits;
};

struct rewrite;

/* What passes insert at one place comes out in the order of the passes. */
typedef void rewrite_pass(struct edits *edits, const struct rewrite *rewrite);

typedef LIST(rewrite_pass *) pass_list;

struct rewrite {
    pass_list passes;

    const struct module *module;
    const bool *functions; /* for each of the module's: whether the kernels reach it */
    LIST(struct rewritten_kernel) kernels;
    const fetch_list *fetches;
    const struct paste *pastes; /* one for each fetch */
    accumulation_list atomics;  /* that become atomic adds */
    const struct points *points;
    const struct tape_format *tape; /* that it writes or follows, or NULL */
    enum block_space space;
    size_t block_bytes;
    bool loads_operands;   /* a dummy sets no registers aside for its operands (see operands.h) */
    bool omits_fallback;   /* see ask_once.h */
    size_t kept_registers; /* %tc_kept0 and so on, in which a body leaves values for a later one */
};

/* The block's state space, as PTX spells it. */
const char *rewrite_space_name(const struct rewrite *rewrite);

/* Whether the kernels reach this function, and it can read the block. */
bool rewrite_can_edit(const struct rewrite *rewrite, const struct function *function);

/* Whether a kernel gets a second copy of its code (ask_once.h). */
bool rewrite_asks_once(const struct rewrite *rewrite, const struct function *kernel);

typedef LIST(const struct body *) body_list;

/* Each body that is pasted, once. */
body_list rewrite_bodies(struct arena *arena, const struct rewrite *rewrite);

/* Fails if the result has other fetch instructions than the pastes should leave. */
bool rewrite_apply(struct arena *arena, const struct rewrite *rewrite, struct span *ptx,
                   struct error *err);
