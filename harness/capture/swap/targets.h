/* The kernels that `texcost try` has a change for, read from the folders of builds/swap_files.h.
 * They are named 1, 2 and so on. Each also has the file `kernel`, with a line for each of the
 * kernel's symbol, its code, the model of GPU, and `most_threads`. */
#pragma once

#include "capture/track/tracker.h"

/* What becomes of a target's launch. lua/texcost/try/outcome.lua has the words for each. */
#define OUTCOMES(X)                                                                                \
    X(OK, "swapped")                                                                               \
    X(CHECKED, "checked")                                                                          \
    X(CAPTURE, "capture")                                                                          \
    X(SPECIAL, "special")                                                                          \
    X(BLOCK, "block")                                                                              \
    X(WATCHDOG, "watchdog")                                                                        \
    X(UNSUITED, "unsuited")                                                                        \
    X(SHARED, "shared")                                                                            \
    X(MEMORY, "memory")                                                                            \
    X(VARIABLE, "variable")                                                                        \
    X(WAITING, "waiting")                                                                          \
    X(UNCHECKED, "unchecked")                                                                      \
    X(MISMATCH, "mismatch")                                                                        \
    X(REFUSED, "refused")

#define OUTCOME_NAME(name, word) SWAP_##name,
enum swap_outcome { OUTCOMES(OUTCOME_NAME) SWAP_OUTCOMES };

/* A target has two builds. */
enum swap_build { SWAPPED_BUILD, CHECKED_BUILD };

struct handle_place {
    size_t parameter, offset, packed_offset;
};

/* Some fetches look a texture up in a table, and read its copy. */
struct target_read {
    const char *setup;                 /* the hash that names its kernels `plan` and `fill` */
    const char *tables[2];             /* for each build */
    LIST(struct handle_place) handles; /* the second, if any, is filled into the same copy */
};

struct target_variable {
    const char *name;
    bool is_constant, is_initialized;
};

struct target {
    const char *folder, *symbol, *code, *model;
    double most_threads; /* in a launch whose check would not outlast a display's watchdog */
    LIST(struct target_read) reads;
    LIST(struct target_variable) variables;
    /* The timeline counts launches under these, which are the code and then the outcome. */
    const char *codes[SWAP_OUTCOMES];

    enum swap_outcome stop; /* SWAP_OK, or why no more of its launches are swapped */
    bool has_matched;       /* in a check that compared some fetch */
    uint64_t launches, next_check;
    double next_check_s;
};

typedef LIST(struct target) target_list;

target_list targets_read(struct arena *arena, const char *folder);

/* Loads one of a target's cubins into the current context. */
CUresult target_load(const struct capture_driver *driver, const struct target *target,
                     const char *name, CUmodule *module);

/* What a failed call to the driver means for a launch. */
enum swap_outcome target_outcome_of(CUresult result);
