/* The loaded builds that run in place of a program's kernels. Each stream has its own, so that its
 * constants and tables change in that stream's order, and never under another stream's launch. */
#pragma once

#include "capture/swap/copies.h"

struct stand_in_constant {
    CUdeviceptr own, original;
    size_t bytes;
};

struct stand_in_table {
    CUdeviceptr address;
    uint64_t
        *fillings; /* for each slot, the `filling` that its entry is from. Reads may share these */
};

struct stand_in {
    const struct target *target;
    enum swap_build build;
    CUmodule module;
    CUfunction function;
    int most_threads;              /* in a block */
    unsigned most_shared_bytes;    /* that it has been allowed */
    struct stand_in_table *tables; /* for each of the target's reads */
    CUdeviceptr verdict;           /* of the checked build: a struct tc_verdict */

    const struct kernel *kernel; /* that it stands in for; NULL while it is free */
    struct lane lane;
    struct stand_in_constant *constants; /* for each variable; 0 bytes if it is not copied */
    uint64_t version;                    /* the tracker's, when those were last copied */
};

struct stand_ins {
    struct live_copies *copies;
    LIST(struct stand_in *) all;
    size_t taken; /* how many went from one stream to another */
};

/* The one for this kernel and lane. It waits for the device, unless that is a swapped build which
 * the lane has already. */
enum swap_outcome stand_ins_find(struct stand_ins *stand_ins, const struct target *target,
                                 enum swap_build build, const struct kernel *kernel,
                                 const struct launch *launch, struct stand_in **found);

/* What stops a check of this launch, if that shows without the wait of stand_ins_find. It makes the
 * copies that the launch needs, but fills none. */
enum swap_outcome stand_ins_may_check(struct stand_ins *stand_ins, const struct target *target,
                                      const struct launch *launch);

/* Queues what must come before the launch: new constants, fillings and entries of tables. With a
 * `slack`, it also waits for them, and finds how far narrower texels may move a value. */
enum swap_outcome stand_ins_prepare(struct stand_ins *stand_ins, struct stand_in *stand_in,
                                    const struct launch *launch, float *slack);

/* Whether launches are swapped in some other lane. */
bool stand_ins_are_elsewhere(const struct stand_ins *stand_ins, struct lane lane);

/* Before a stream ends, and before a context does. */
void stand_ins_forget_lane(struct stand_ins *stand_ins, struct lane lane);
void stand_ins_forget_context(struct stand_ins *stand_ins, CUcontext context);
