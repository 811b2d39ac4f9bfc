/* Whether a kernel cares which lane, warp or block each of its threads runs in. If not, `tune` may
 * give the same threads to other lanes. When in doubt, the answer is that it cares. */
#pragma once

#include "ptx/module.h"

/* Each allows less than the one before it. */
enum lane_use {
    LANES_FREE,
    LANES_IN_BLOCK,   /* barriers, shared memory or atomics tie each thread to its block */
    LANES_HIDDEN,     /* a function that it calls reads the indices, or cannot be seen */
    LANES_SHARE_DATA, /* threads may pass data through memory with no barrier between */
    LANES_COOPERATE,  /* shuffles, votes, a lane's number and the like */
};

enum lane_use lanes_use_of(const struct module *module, const struct function *kernel);

/* Whether the warps of a block may wait for each other, so that all must run the same code. */
bool lanes_may_wait(const struct module *module, const struct function *kernel);

/* Which of %tid.x to %ctaid.z an operand is, from 0 to 5. Negative for anything else. */
int lanes_index_number(struct span operand);
