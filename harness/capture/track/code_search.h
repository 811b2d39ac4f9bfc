/* Finds the code of a kernel that the program launches, and whether it fetches. */
#pragma once

#include "capture/track/images.h"

/* Sets the kernel's image, unit, code and `fetches`. A kernel that shows no fetch, but may run code
 * that cannot be read, gets no code. Gives why there is none, if that is known. */
const char *code_search(struct tracker *tracker, struct kernel *kernel, int architecture);

struct found_ptx {
    const struct unit *unit;
    const struct function *code; /* NULL if the image has no such PTX */
    const char *lacks;           /* something that the kernel may use and no PTX has, or NULL */
    bool may_be_replaced;        /* it has weak definitions, and some object has no PTX */
};

/* The kernel's PTX, joined in the arena with that of other objects if it needs them. */
struct found_ptx code_search_ptx(struct arena *arena, const struct tracker *tracker,
                                 struct image *image, const char *symbol, struct ptx_choice choice);
