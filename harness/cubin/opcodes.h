/* What each machine instruction does, as far as following values through it needs. */
#pragma once

#include "base/span.h"

enum action {
    ACTION_UNKNOWN,
    /* These two take as long whether their predicate is true or false. */
    ACTION_MOVE,    /* its result may be an address */
    ACTION_COMPUTE, /* its result is a number or a predicate */
    ACTION_COSTLY,  /* it waits for a unit of its own, but for no longer with one value than another
                     */
    ACTION_WAIT,    /* a barrier or the like, whose time may depend on any operand */
    ACTION_FETCH,
    ACTION_LOAD,
    ACTION_STORE,
    ACTION_ATOMIC,
    /* Those from here on may not go on to the next instruction. */
    ACTION_JUMP,
    ACTION_CALL,
    ACTION_RETURN,
    ACTION_EXIT,
};

enum space {
    SPACE_NONE,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_SHARED,
    SPACE_GLOBAL,
    SPACE_GLOBAL_TO_SHARED, /* of a load that leaves its result in shared memory */
    SPACE_GENERIC,
    SPACE_SURFACE,
};

struct operation {
    enum action action;
    enum space space;
};

/* `opcode` is such as `LDG.E.64`. */
struct operation opcodes_find(struct span opcode);
