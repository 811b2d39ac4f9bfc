/* What a check in a running program finds (in_program.cu). Both C and CUDA C++ read this file. */
#pragma once

/* The `cells` of the block's start point to one of these. */
struct tc_verdict {
    unsigned long long mismatches;
    unsigned has_compared;
    float slack; /* the host sets this: how far narrower texels may move a value */
};
