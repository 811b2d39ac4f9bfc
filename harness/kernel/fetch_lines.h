/* The lines of the user's source on which a site's fetches are written. An edit to such a line
 * reaches every kernel that is compiled from it, and not only the one that was measured. */
#pragma once

#include "kernel/code.h"
#include "ptx/centres.h"

struct fetch_line {
    const char *file;
    int line;
    enum centre centres[3]; /* of x, y and z, in all the module's fetches that may come from it */
};

typedef LIST(struct fetch_line) fetch_line_list;

/* A list for each site. It is empty where the PTX has no lines. NULL on failure. */
const fetch_line_list *fetch_lines_find(struct arena *arena, const struct kernel_code *code,
                                        struct error *err);
