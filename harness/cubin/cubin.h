/* The kernels and variables of a cubin: an ELF file with machine code for one architecture.
 * It needs no GPU and no toolkit, and takes any bytes. */
#pragma once

#include "base/error.h"
#include "base/span.h"

struct cubin_param {
    size_t offset, bytes;
};

struct cubin_function {
    const char *symbol;
    size_t symbol_index;
    /* Functions that were compiled with a kernel lie within its code. Only separately linked ones
     * are listed by themselves. */
    struct span code;
    index_list callees;         /* among the cubin's functions */
    const char *unknown_callee; /* one that the driver supplies, and that may do anything */
    bool calls_pointers;
    bool is_kernel;
    LIST(struct cubin_param) params;
    size_t params_start;                      /* in constant bank 0 */
    unsigned max_block[3], required_block[3]; /* zeros if it has none */
    unsigned registers, stack_bytes;
    size_t shared_bytes; /* static */
};

/* A __constant__ or __device__ variable. */
struct cubin_variable {
    const char *symbol;
    size_t bytes;
    bool is_constant;
    bool initialized;     /* to anything but zeros */
    bool holds_addresses; /* that the driver fills in as it loads the cubin */
};

struct cubin {
    struct span image;
    int arch; /* 90 for sm_90 and sm_90a */
    /* It has a second form of its code, from which the driver may make code for another GPU. */
    bool is_translatable;
    bool has_pointer_targets; /* it takes the address of a separately linked function */
    LIST(struct cubin_function) functions;
    LIST(struct cubin_variable) variables;
};

/* *cubin points into the image, and into the arena. Bytes may follow the ELF image. Failures are
 * ERROR_INPUT, with a text that can follow the file's name and a colon. */
bool cubin_read(struct arena *arena, struct span image, struct cubin *cubin, struct error *err);

/* NULL if there is no such kernel. */
const struct cubin_function *cubin_kernel(const struct cubin *cubin, struct span symbol);

/* The kernel, and then all of the cubin's functions that it may call. */
index_list cubin_reach(struct arena *arena, const struct cubin *cubin,
                       const struct cubin_function *kernel);

/* The fetch instructions of a kernel and of all that it may call. -1 if texcost does not know the
 * machine code of the architecture. */
long cubin_count_fetches(const struct cubin *cubin, const struct cubin_function *kernel);

/* Whether a GPU of this architecture, such as 86, can run the code. */
bool cubin_runs_on(const struct cubin *cubin, int arch);
