/* Builds a change for `texcost try`, and writes what the injected library needs to put it in a
 * kernel's place (capture/swap/targets.h). Needs no GPU. The folder gets:
 *
 *     swapped.cubin   the change as it was raced, with the kernel's own parameters
 *     checked.cubin   the same with variants/in_program.cu; absent if no fetch is changed
 *     HASH.cubin      the kernels `plan` and `fill` of each kind of copy
 *     listing         a line for each of:
 *
 *     constant NAME IS_INITIALIZED
 *     global NAME                                       see rewrite/borrow.h
 *     read HASH TABLE TABLE_OF_CHECKED PLACE [PLACE]    a copy of one texture, or of two
 *
 * The PLACE of a handle is a parameter's index, the offset in it, and the offset in all of them. */
#pragma once

#include "builds/builder.h"

/* An ERROR_INPUT says why the change cannot be swapped in. */
bool swap_files_write(struct arena *arena, struct builder *builder, const struct workload *workload,
                      const struct change *change, const char *folder, struct error *err);
