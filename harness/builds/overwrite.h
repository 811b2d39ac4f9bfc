/* The user's own machine code with its texture fetches overwritten. Nothing is compiled, so the
 * registers, the occupancy and the order of the other instructions stay as they are. */
#pragma once

#include "base/span.h"

struct overwritten {
    struct span cubin;    /* a patched copy; empty after a refusal */
    size_t fetches;       /* how many instructions were overwritten */
    const char *refusal;  /* a sentence that says why nothing was, or NULL */
    bool has_handle_loop; /* anywhere in the cubin */
};

/* Turns every TEX, TLD, TLD4 and TXD into a move of a float between 0.25 and 1 to its first
 * destination. Its other channels keep what their registers held, so the kernel's results mean
 * nothing, and one whose fetched values steer it may hang or fault.
 *
 * `arch` is what the cubin was assembled for, such as "sm_90a". It must be the device's own: for
 * another device, the driver may translate the code with the help of sections that are not patched.
 * Bytes that follow the ELF image are kept. */
struct overwritten overwrite_fetches(struct arena *arena, struct span cubin, const char *arch);

/* From sm_90 on, a fetch whose handle may differ between lanes, as a function's argument may, runs
 * in a loop over the warp's handles. That loop is part of the fetch's cost, and overwriting leaves
 * it, so the figure may be far too low. Gives whether a function's code has one. */
bool overwrite_leaves_handle_loop(struct span code);
