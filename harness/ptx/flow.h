/* Where one function's registers get their values, as far as that is plain without following
 * control flow. When in doubt, an answer is the one that keeps work alive. */
#pragma once

#include "ptx/module.h"

struct flow;

struct flow *flow_create(struct arena *arena, const struct module *module,
                         const struct function *function);

/* Whether any instruction reads the register, or the function returns it. */
bool flow_is_read(const struct flow *flow, struct span name);

/* Numbers the registers and other names that instructions mention, from 0 and with gaps. A name
 * that none mentions gets the count. */
size_t flow_name_count(const struct flow *flow);
size_t flow_name_number(const struct flow *flow, struct span name);

/* The instruction that writes a register. NULL unless there is just one, with no guard. */
const struct statement *flow_only_writer(const struct flow *flow, struct span name);

/* An instruction's first operand, unless it only reads it. */
struct span flow_results(const struct statement *statement);

/* A fixed place in a kernel's parameters or in a global. */
struct origin {
    const struct function *kernel;
    const struct variable *global;
    size_t offset;
};

/* Where an operand was loaded from. Both pointers are NULL if that is not a fixed place. */
struct origin flow_origin(const struct flow *flow, struct span operand);

/* The kernel's parameter that holds such a place. */
const struct variable *flow_origin_param(struct origin origin);

/* Whether an instruction takes the register's bits for an integer, perhaps after copying them. */
bool flow_is_used_as_integer(struct arena *arena, const struct flow *flow, struct span name);

/* Whether an operand takes no work to get: a literal, or a parameter or constant as it stands. */
bool flow_is_free(const struct flow *flow, struct span operand);

/* Whether any register in `operands` is computed from a fetch's result. Memory is not followed. */
bool flow_follows_fetch(const struct flow *flow, struct span operands);

/* Whether a branch jumps back to this label. */
bool flow_heads_loop(const struct flow *flow, const struct statement *label);

/* Whether a statement lies between such a label and its branch. */
bool flow_in_loop(const struct flow *flow, const struct statement *statement);

/* The branch that ends the innermost loop around a statement, or NULL. */
const struct statement *flow_loop_end(const struct flow *flow, const struct statement *statement);

/* Whether a statement is in a loop that never writes the register. */
bool flow_is_invariant(const struct flow *flow, const struct statement *statement,
                       struct span name);

/* Whether a statement is in a loop, and some rounds of it may pass it by. */
bool flow_is_conditional(const struct flow *flow, const struct statement *statement);
