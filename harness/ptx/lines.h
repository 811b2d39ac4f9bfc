/* From an instruction back to the source, through its .loc chain.
 *
 * The compiler spells out a chain of inlined calls only the first time. Later copies, as in an
 * unrolled loop, give only the position of their caller, and if the function at that position was
 * inlined in several places, each of them is a candidate. */
#pragma once

#include "ptx/module.h"

struct position {
    long long file, line, column;
};

/* The instruction's own position first, then each call that it was inlined through. */
typedef LIST(struct position) chain;
typedef LIST(chain) chain_list;

struct lines;

struct lines *lines_create(struct arena *arena, const struct function *function);

/* Every chain that the instruction may have. None, if there is no line information or there are
 * too many to list. */
chain_list lines_chains(struct arena *arena, const struct lines *lines,
                        const struct statement *instruction);

/* The mangled name of the inlined function that holds the instruction, or an empty span. */
struct span lines_function(struct arena *arena, const struct module *module,
                           const struct lines *lines, const struct statement *instruction);

/* The position that a .loc statement gives. */
struct position lines_position(const struct statement *loc);
