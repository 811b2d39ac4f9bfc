/* All that a launch can reach from its parameters and globals, through pointers and handles.
 * Searching only decides what is saved: the replay gives those things the program's own addresses
 * and handles where it must, so a number that merely looks like one does no harm. */
#pragma once

#include "capture/snapshot/objects.h"
#include "ptx/uses.h"

/* The value of a parameter or a global. */
struct holder {
    const struct variable *variable;
    const char *file;
    struct span bytes;
    CUdeviceptr address; /* of a global */
};

typedef LIST(struct holder) holder_list;

struct references;

/* Saves every buffer, texture and surface as it is now. NULL after a refusal. */
struct references *references_save(struct record *record, CUcontext context,
                                   const struct uses *uses, holder_list holders);

/* Saves what has changed since, in the buffers and in the arrays that have surfaces. */
bool references_save_changes(struct references *references);
