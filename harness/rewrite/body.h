/* A variant's compiled code for one fetch (TC_BODY in variants/operands.cuh), ready to paste. */
#pragma once

#include "ptx/module.h"

struct body {
    struct span version;     /* of the PTX that it needs */
    struct span definitions; /* its helper functions and tables, under names of their own */
    struct span code;        /* ends by falling through or branching to $Ltc_done */
    bool stores;             /* the variant keeps texels in a layout of its own */
    size_t number;           /* in the names of its definitions */
    /* Its own fetch instructions, from other textures: in its code, and in its definitions. */
    size_t fetches, helper_fetches;
};

/* `number` must differ between the bodies of one module. */
bool body_extract(struct arena *arena, struct span ptx, size_t number, struct body *body,
                  struct error *err);

/* The name that one of a body's definitions has in the module. */
const char *body_symbol(struct arena *arena, const struct body *body, const char *name);
