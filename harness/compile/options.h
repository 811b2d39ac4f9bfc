/* The user's compiler options, sorted by who needs them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct options {
    string_list front;     /* for NVRTC or nvcc */
    string_list assembler; /* for ptxas, as nvcc would pass them on */
    string_list folders;   /* -I */
    string_list files;     /* -include */
    string_list unseen;    /* the texts of options files, which nvcc reads by itself */
    bool needs_nvcc;       /* nvcc's environment has an option that changes the machine code */
};

/* Refuses those that would defeat the measurement. */
bool options_sort(struct arena *arena, string_list given, struct options *options,
                  struct error *err);

/* Adds what nvcc would pass on to ptxas from NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS. */
void options_add_environment(struct arena *arena, struct options *options);
