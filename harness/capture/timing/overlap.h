/* How much of the time in kernels is spent beside another kernel on the same GPU. The sum of their
 * times, less that, is how long the GPU was busy. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Records come in any order, but seldom later than so many launches. */
enum { OVERLAP_STRETCHES = 4096 };

/* The latest stretches of time in which one GPU ran a kernel, in order. Start one as zeros. */
struct overlap {
    struct stretch {
        uint64_t start_ns, end_ns;
    } stretches[OVERLAP_STRETCHES];
    size_t count;
};

/* Adds a launch, and gives how much of its time the earlier ones had covered. */
uint64_t overlap_add(struct overlap *overlap, struct stretch launch);
