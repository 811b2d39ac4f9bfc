/* The lines of the user's source on which a site's fetches are written. An edit to such a line
 * reaches every kernel that is compiled from it, and not only the one that was measured. */
#pragma once

#include "kernel/code.h"
#include "ptx/centres.h"

/* The innermost loop that is left around most of a line's fetches, after the compiler has unrolled.
 */
struct fetch_loop {
    const struct statement *end; /* its last branch; NULL if there is no such loop */
    const char *file;            /* where that branch is written; NULL if it is not known */
    int line;
    double copies; /* the line's share of its site's fetches in that loop, or outside all loops */
    double times;  /* that it was unrolled, if another loop takes the rounds left over; else 1 */
};

struct fetch_line {
    const char *file;
    int line;
    enum centre centres[3]; /* of x, y and z, in all the module's fetches that may come from it */
    struct fetch_loop loop;
};

typedef LIST(struct fetch_line) fetch_line_list;

/* A list for each site. It is empty where the PTX has no lines. NULL on failure. */
const fetch_line_list *fetch_lines_find(struct arena *arena, const struct kernel_code *code,
                                        struct error *err);
