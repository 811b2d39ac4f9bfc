/* The record of the texture and surface objects that a launch uses. */
#pragma once

#include "capture/snapshot/arrays.h"
#include "capture/snapshot/buffers.h"

/* NULL if there is no such object, or if its memory has been freed. */
const struct object *object_find(const struct tracker *tracker, CUcontext context, uint64_t handle,
                                 bool is_surface);

/* Records its descriptor, and the arrays or the buffer behind it. */
bool object_save(struct record *record, const struct object *object, array_list *arrays,
                 buffer_list *buffers);
