/* Makes a variant's PTX: the user's own, with a body pasted over fetch instructions. */
#pragma once

#include "ptx/body.h"
#include "ptx/fetch.h"
#include "ptx/points.h"

/* Where the run-time block of variants/block.h lives. A last parameter is the cheapest to read,
 * but only a kernel can see it, and parameters are limited in size. */
enum block_space { BLOCK_PARAM, BLOCK_CONSTANT, BLOCK_GLOBAL };

#define BLOCK_SYMBOL "texcost_block"
enum { BLOCK_ALIGNMENT = 8 };

struct paste {
    const struct body *body; /* NULL leaves the fetch as it is */
    size_t own;              /* where this fetch's part of the block starts */
    bool keeps_constants;    /* a dummy's, in registers (see ptx/operands.h) */
};

struct rewritten_kernel {
    const struct function *function;
    int most_registers;  /* 0 leaves it to ptxas */
    bool hold_registers; /* use that many, whether needed or not, to keep occupancy level */
};

struct rewrite {
    const struct module *module;
    const bool *functions; /* those that the kernels reach */
    LIST(struct rewritten_kernel) kernels;
    const fetch_list *fetches;
    const struct paste *pastes;  /* one for each fetch */
    const struct points *points; /* to count, or NULL */
    enum block_space space;
    size_t block_bytes;
    bool guards;        /* the bodies are dummies */
    bool keeps_nothing; /* no register is set aside for their operands */
    bool varies_loads;
};

/* The block's state space, as PTX spells it. */
const char *rewrite_space_name(const struct rewrite *rewrite);

bool rewrite_apply(struct arena *arena, const struct rewrite *rewrite, struct span *ptx,
                   struct error *err);
