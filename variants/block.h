/* What the harness tells a variant at run time. Both C and CUDA C++ read this file. */
#pragma once

typedef unsigned int tc_u32;
typedef unsigned long long tc_u64;

/* A counter is this many 32-bit cells, to be summed: threads spread over them to count quickly. */
enum { TC_CELLS = 512 };

/* The counters of each fetch instruction. The probe and the shadow use different ones. */
enum {
    TC_EXECUTIONS,
    TC_COORDINATE_SUM,
    TC_OUTSIDE,
    TC_DIVERGENT, /* executions in a warp whose lanes read different textures */
    TC_FETCH_COUNTERS,
    TC_WORST_ERROR = TC_COORDINATE_SUM, /* a float's bits, as a maximum */
    TC_MISMATCHES = TC_OUTSIDE,
    TC_USAGE = TC_COORDINATE_SUM, /* a bit for each axis along which a filter would blend */
};

/* The start of every block. */
struct tc_common {
    tc_u32 zero, second_zero; /* the compiler cannot know that they are */
    tc_u32 handle_mask;       /* a handle's place in a table of records */
    tc_u32 loop_limit;
    tc_u64 cells;
};

struct tc_record {
    tc_u64 handle;
    tc_u64 flat; /* the handle of a texture like it, filled with the dummy's constant */
    tc_u64 data, storage, level_start;
    tc_u32 width, height, depth, layers, levels, pitch;
    tc_u32 normalized;
    tc_u32 index; /* in the plan's list of textures */
};

/* A fetch instruction's part of the block. For the dummy it is just the constants. */
struct tc_own {
    struct tc_record first; /* the texture, if the instruction reads only one */
    tc_u64 table;           /* records, if it reads several */
    tc_u32 tile_keep, tile_set[3];
    /* For the probes: */
    tc_u64 counters;
    tc_u64 seen;      /* a byte for each texture, and one for unknown handles */
    tc_u64 read_back; /* four words: what the flat texture returned */
    tc_u32 unknown;   /* the place of that last byte */
    tc_u32 redirect;  /* whether to read the flat texture */
};
