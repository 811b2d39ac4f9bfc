/* One variant of a case's kernels: what was asked for, and the machine code that came of it. */
#pragma once

#include "builds/change.h"
#include "builds/kind.h"
#include "builds/sample.h"

/* Differences of equal constants are zero, which sends a gradient's square root and division down
 * their slow paths. Constants are then spread: fetch instructions take turns among this many. */
enum { SPREAD_CONSTANTS = 5 };

/* Which of its site's constants a fetch instruction takes. */
static inline size_t build_turn(bool spreads, size_t fetch)
{
    return spreads ? fetch % SPREAD_CONSTANTS : 0;
}

struct build_request {
    const struct variant_kind *kind;
    const bool *sites;              /* a flag for each site that it replaces; NULL for all */
    const char *users_file;         /* with a tc_fetch to use in place of the kind's, or NULL */
    const struct change *change;    /* with a tc_fetch for each of its parts, or NULL */
    const struct guard_form *form;  /* NULL unless it is a dummy */
    const struct tape_format *tape; /* that it writes or follows, or NULL */
    bool spreads;                   /* its constants are spread */
    const struct sample *sample;    /* of the blocks, which is all that it runs; or NULL */
    bool is_for_program; /* it keeps the kernel's parameters, and borrows (rewrite/borrow.h) */
};

/* The user's file with the tc_fetch for a site, or NULL. */
static inline const char *build_users_file(const struct build_request *request, size_t site)
{
    const struct change_part *part = change_part_at(request->change, site);
    return part ? part->users_file : request->users_file;
}

enum build_state { BUILD_READY, BUILD_UNSUPPORTED, BUILD_FAILED };

struct build {
    struct build_request request;

    enum build_state state;
    const char *reason; /* if it is not ready */
    const char *site;   /* that the reason speaks of, or NULL */

    struct rewrite rewrite;
    bool stores;     /* the variant keeps texels in a layout of its own */
    struct job *job; /* of ptxas; its output is the cubin */
};
