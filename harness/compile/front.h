/* From CUDA C++ to PTX: NVRTC for a kernel on its own, nvcc for a whole application file. */
#pragma once

#include "compile/job.h"
#include "compile/options.h"
#include "compile/sources.h"
#include "compile/toolkit.h"

/* A kernel of this name and a number holds the address of that requested template instance. */
#define INSTANCE_PREFIX "texcost_instance_"

enum compiler { COMPILER_AUTO, COMPILER_NVRTC, COMPILER_NVCC, COMPILER_PTX, COMPILER_CUBIN };

struct front_request {
    const struct sources *sources;
    enum compiler compiler;
    const char *arch;
    string_list defines; /* NAME=VALUE */
    struct options options;
    string_list kernels; /* those with template arguments are instantiated, if they can be */
    bool defers_debug;   /* leaves the debug build for front_compile_debug */
};

struct front_output {
    enum compiler compiler;
    struct span ptx;
    /* The same source with -G, which knows every type and every line. It may fail, and on a long
     * function it takes many times as long as `ptx` does. */
    struct job *debug;
};

bool front_compile(struct arena *arena, const struct toolkit *toolkit,
                   const struct front_request *request, struct front_output *output,
                   struct error *err);

/* Runs front_output.debug, unless it has run. */
bool front_compile_debug(struct arena *arena, const struct toolkit *toolkit, struct job *debug,
                         struct error *err);
