/* A kernel that stands in for a program's must read and write the program's own __device__
 * variables. So each becomes a constant of the same name that holds the address of the real one. */
#pragma once

#include "ptx/module.h"

/* False for what the compiler made and nothing writes: strings, and the tables of sinf. A table of
 * addresses is borrowed all the same, since those must be the program's. */
bool borrow_applies(const struct variable *variable);

/* `ptx` is a rewritten form of `original`. */
bool borrow_variables(struct arena *arena, const struct module *original, struct span *ptx,
                      struct error *err);
