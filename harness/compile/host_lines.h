/* From an address in a program's host code to its source, by the program's debug information. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct host_line {
    const char *file;
    int line;
};

typedef LIST(struct host_line) host_line_list;

/* The line of the instruction, and then of each call that it was inlined through. `address` is as
 * the file has it, before it is loaded. The list is empty if the file does not tell. */
host_line_list host_lines_at(struct arena *arena, const char *binary, uint64_t address);
