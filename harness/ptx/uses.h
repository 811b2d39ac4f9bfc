/* What a kernel's PTX shows of where its handles and pointers lie. Handles are small integers, so
 * only words that can flow into a texture or surface instruction are worth taking for them. */
#pragma once

#include "ptx/flow.h"

enum extent {
    EXTENT_WORD,     /* the word at `offset` of the variable */
    EXTENT_VARIABLE, /* any word of the variable, by an index that is computed */
    EXTENT_BUFFER,   /* any word of the buffer that the word at `offset` points into */
    EXTENT_ANY,      /* any word of any memory: the trail was lost */
};

struct handle_use {
    enum extent extent;
    const struct variable *variable; /* a kernel's parameter, or a global */
    size_t offset;
    bool is_surface;
};

typedef LIST(struct handle_use) use_list;

struct uses {
    struct reach reach;
    use_list handles;
    use_list addresses; /* EXTENT_BUFFER for each word that a global address adds */
    bool loads_words;   /* whether it loads 64-bit integers, which may be pointers, or builds them
                           from halves */
    bool stores_unfollowed; /* it may write global memory where `addresses` does not lead */
    struct span stored; /* the type of all that it writes to global memory, if there is just one */
};

struct uses uses_find(struct arena *arena, const struct module *module,
                      const struct function *kernel);

/* The words that the address of one load or store adds, as in `addresses`. */
use_list uses_of_address(struct arena *arena, const struct module *module,
                         const struct function *function, const struct flow *flow,
                         const struct statement *access);

/* For a kernel whose instructions are not known. */
struct uses uses_assume_any(struct arena *arena, const struct module *module,
                            const struct function *kernel);
