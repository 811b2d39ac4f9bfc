/* The captured kernel's PTX. */
#pragma once

#include "capture/snapshot/record.h"

/* Saves what the kernel reaches of its module as kernel.ptx. Refuses one that cannot be built again
 * from that alone. */
bool code_save(struct record *record, const struct module *module, struct reach reach);

/* For a kernel whose code is taken from --source: saves the program's own PTX as program.ptx, and
 * gives its options to ptxas in *options. If the program has no such PTX, it does neither. */
bool code_save_original(struct record *record, const struct kernel *kernel, const char **options);
