/* The CUDA Toolkit that compiles for us, and where its work is remembered. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Hears of compilers that take longer than `seconds`, which doubles each time. */
struct patience {
    double seconds;
    void (*tell)(const char *compiler, double waited_s);
};

struct toolkit {
    const char *root;
    const char *nvcc, *ptxas, *headers;
    const char *nvcc_path;     /* "PATH=...", for the environment of nvcc; or NULL */
    const char *real_headers;  /* where that folder's files really are, with a final slash */
    const char *nvrtc, *cupti; /* libraries; NULL where the toolkit has none */
    const char *identity;      /* changes whenever one of the compilers does */
    const char *executable;    /* our own, which runs NVRTC */
    const char *cache;         /* a folder, which may not exist yet */
    double timeout_s;          /* for each run of a compiler */
    struct patience *patience; /* or NULL */
};

/* Takes CUDA_HOME if it is set. Otherwise looks on PATH, where modules and conda put a toolkit, in
 * /usr/local/cuda, and where the build found its headers. One with NVRTC and CUPTI is preferred. */
bool toolkit_find(struct arena *arena, struct toolkit *toolkit, struct error *err);

/* The real path of a program in the toolkit or, failing that, on PATH. NULL if there is none. */
const char *toolkit_find_program(struct arena *arena, const struct toolkit *toolkit,
                                 const char *name);

/* Whether a file belongs to CUDA or the system, and so is never where a site is. */
bool toolkit_owns(const struct toolkit *toolkit, const char *path);
