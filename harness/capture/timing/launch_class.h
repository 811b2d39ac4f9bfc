/* Launches that `texcost profile` takes to be of one size: those of one kernel on one model of GPU,
 * with the same block and about as many blocks. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct launch_class {
    const char *symbol;
    const char *code;  /* tells apart kernels of one name; empty if the kernel was not identified */
    const char *model; /* of the GPU */
    bool is_early;     /* the process had no texture yet */
    unsigned grid[3];  /* of any one of them */
    unsigned block[3];
};

/* For tsearch, over structs that begin with a class. */
int launch_class_compare(const void *one, const void *other);

/* A word that names the class in every process and every run. */
const char *launch_class_id(struct arena *arena, const struct launch_class *class);
