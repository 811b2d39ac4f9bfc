/* The CUDA source of a variant's body, specialised for one fetch instruction and its textures. */
#pragma once

#include "builds/build.h"
#include "kernel/workload.h"

/* It holds nothing that the kind does not need, so that instructions and cases share bodies. */
const char *source_of_body(struct arena *arena, const struct workload *workload,
                           const struct build_request *request, size_t fetch);

/* The job that compiles such a source to PTX. `users_file` may be NULL. */
struct job *source_job(struct arena *arena, const struct program *program, const char *users_file,
                       const char *source, struct error *err);

/* Overwrites such a job, once it has succeeded, with the one that assembles its output. */
bool source_next_job(struct arena *arena, const struct program *program, struct job *job);

/* Compiles and assembles a source that has kernels of its own. */
bool source_assemble(struct arena *arena, const struct program *program, const char *users_file,
                     const char *source, struct span *cubin, struct error *err);

#define TOOLS_SOURCE "#include \"tools.cu\"\n"
