/* The kinds of variant, as one table. Nothing else in the harness asks which kind a build is: it
 * asks what the kind's row says. */
#pragma once

#include "kernel/plan.h"
#include "rewrite/rewrite.h"

/* What a variant that an experiment asks for must pass before it is raced. */
enum variant_check {
    VARIANT_CHECK_NONE,
    VARIANT_CHECK_OCCUPANCY, /* it stands for the user's kernel, and is built to its occupancy */
    VARIANT_CHECK_VALUES,    /* each fetch gives the hardware's value, as KIND_SHADOW finds */
};

/* What an alternative's time is used for, besides its ratio to the user's kernel. */
enum variant_figure { FIGURE_NONE, FIGURE_MISS_COST };

enum { MOST_KIND_PASSES = 4 };

struct variant_kind {
    const char *name;
    const char *body; /* the file under variants/ that takes each fetch's place, or NULL */
    /* If the body fetches in software: the file with its tc_fetch, unless the user gives one. Such
     * a body is compiled for each texture format, and reads linear copies of the textures. */
    const char *fetch;
    rewrite_pass *passes[MOST_KIND_PASSES]; /* after those that every variant has */

    bool offered; /* an experiment may list it by name */
    bool timed;   /* otherwise it counts things, and has counters for each fetch instruction */
    enum variant_check check;
    enum variant_figure figure;

    int guards;         /* how many times a dummy applies its guard; 0 if it is no dummy */
    bool finds_texture; /* at run time, by the handle, among all of the plan's */
    bool reads_flat;    /* textures, in place of the real ones */
    bool clamps_index;  /* of linear memory, so that a flat texture's end does not read as zero */
};

enum kind_number {
    KIND_TEXTURE,
    KIND_DUMMY,
    KIND_GMEM,
    KIND_CACHED,
    KIND_DOUBLED_GUARD,
    KIND_DOUBLED_TAPE,
    KIND_TAPED_KERNEL,
    KIND_FLAT,
    KIND_PROBE,
    KIND_SHADOW,
    KIND_IN_PROGRAM,
    KIND_STORE,
    KIND_USAGE,
    KIND_SURVEY,
    KIND_RECORDER,
    KIND_TAPE_CHECK,
};

/* Ends with a NULL name. Only a kind that the harness builds unasked needs a number. */
extern const struct variant_kind KINDS[];

/* A user's own variant is of gmem's kind. NULL if no such kind is offered. */
const struct variant_kind *kind_of(const struct variant_plan *variant);

/* Whether any of the plan's variants is the dummy, or reads the dummy's flat textures. */
bool kinds_need_dummy(const struct plan *plan);

/* The forms of a dummy's guard (variants/dummy.cu). ptxas does better with one or another, so
 * several are raced, and the fastest counts. */
struct guard_form {
    const char *shape;       /* a tc::Guard */
    const char *float_shape; /* the same, for a fetch that returns floats */
    bool loads_operands;     /* see rewrite/operands.h */
    rewrite_pass *pass;      /* one more, or NULL */
};

/* Every kernel gets the first PLAIN_FORMS. One that indexes constant memory gets the first
 * UNVARIED_FORMS, and all if its constants are large. */
enum { PLAIN_FORMS = 2, UNVARIED_FORMS = 3, GUARD_FORM_COUNT = 4 };

extern const struct guard_form GUARD_FORMS[GUARD_FORM_COUNT];
