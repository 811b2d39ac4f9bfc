/* Launches that `texcost profile` takes to be of one size: those of one kernel, with the same block
 * and about as many blocks. */
#pragma once

#include "base/arena.h"

struct launch_class {
    const char *symbol;
    unsigned block[3];
    int size_step; /* each has a quarter more blocks than the one before */
};

struct launch_class launch_class_of(const char *symbol, const unsigned grid[3],
                                    const unsigned block[3]);

/* For tsearch, over structs that begin with a class. */
int launch_class_compare(const void *one, const void *other);

/* A word that names the class in every process and every run. */
const char *launch_class_id(struct arena *arena, const struct launch_class *class);
