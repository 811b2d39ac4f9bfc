/* How one user's texcost processes learn of each other on a GPU, as the ranks of a job must. Each
 * GPU has two bytes of one file in the temporary folder, and a process's locks on them end with it.
 * Where there are no locks, every process seems to be alone. */
#pragma once

#include <stdbool.h>

enum gpu_use {
    GPU_USE_PROGRAM,   /* a profiled program runs on it; any number may */
    GPU_USE_MEASURING, /* texcost times kernels on it; only one may */
};

/* A descriptor for the calls below, or -1. Closing any one ends all of the process's locks. */
int gpu_lock_open(void);

/* False if another process is measuring, and this one wants to. */
bool gpu_lock_take(int descriptor, const char *uuid, enum gpu_use use);

bool gpu_lock_has_others(int descriptor, const char *uuid, enum gpu_use use);
