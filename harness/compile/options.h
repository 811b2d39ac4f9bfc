/* The user's compiler options, sorted by who needs them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct options {
    string_list front;     /* for NVRTC or nvcc */
    string_list assembler; /* for ptxas, as nvcc would pass them on */
    string_list folders;   /* -I */
    string_list files;     /* -include */
};

/* Refuses those that would defeat the measurement. */
bool options_sort(struct arena *arena, string_list given, struct options *options,
                  struct error *err);
