/* How the program itself built a kernel whose code is taken from --source. */
#pragma once

#include "capture/snapshot/record.h"

/* Saves the program's PTX for the kernel as program.ptx, and gives its options to ptxas in
 * *options. If the program has no such PTX, it does neither. */
bool original_save(struct record *record, const struct kernel *kernel, const char **options);
