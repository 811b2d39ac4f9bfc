/* Reads a counter that a kernel has filled. Threads spread over its TC_CELLS cells. */
#pragma once

#include "variants/block.h"

#include <stddef.h>
#include <stdint.h>

enum { COUNTER_BYTES = TC_CELLS * sizeof(tc_u32) };

struct tally {
    uint64_t sum;
    uint32_t largest;
    uint32_t bits; /* that are set in any cell */
};

/* Of the counter with that number, in a copy on the host. */
struct tally tally_of(const char *counters, size_t number);
