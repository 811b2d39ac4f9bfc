/* How one user's texcost processes learn of each other on a GPU, as the ranks of a job must. Each
 * GPU has some bytes of one empty file in /dev/shm, and a process's locks on them end with
 * it. Where there are no locks, every process seems to be alone. */
#pragma once

#include <stdbool.h>

enum gpu_use {
    GPU_USE_PROGRAM,   /* a profiled program has used it, and still runs */
    GPU_USE_MEASURING, /* texcost has its turn to time kernels there; only one may */
    GPU_USE_LAUNCHING, /* either is running kernels on it now */
};

/* A descriptor for the calls below, or -1. Closing any one ends all of the process's locks. */
int gpu_lock_open(void);

/* False if another process is measuring, and this one wants to. */
bool gpu_lock_take(int descriptor, const char *uuid, enum gpu_use use);
void gpu_lock_release(int descriptor, const char *uuid, enum gpu_use use);

/* How many other processes use it so. */
unsigned gpu_lock_count_others(int descriptor, const char *uuid, enum gpu_use use);
