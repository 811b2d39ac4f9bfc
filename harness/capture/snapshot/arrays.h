/* The CUDA arrays behind textures and surfaces. */
#pragma once

#include "capture/snapshot/record.h"

typedef LIST(CUarray) array_list;

/* Records the array's shape and texels, unless it is among `saved`. Its number counts from 1. */
bool array_save(struct record *record, array_list *saved, CUarray array, size_t *number);

/* Saves the texels of one that is among `saved` as array-N.after, unless that has been done. */
bool array_save_again(struct record *record, array_list saved, CUarray array);
