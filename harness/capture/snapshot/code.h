/* The captured kernel's code. */
#pragma once

#include "capture/snapshot/record.h"

/* Saves what the kernel reaches of its module as kernel.ptx. Refuses one that cannot be built again
 * from that alone. Machine code is saved as kernel.cubin, with any PTX that may stand in for it. */
bool code_save(struct record *record, const struct kernel *kernel);

/* For a kernel whose code is taken from --source: saves the program's own PTX as program.ptx, and
 * gives its options to ptxas in *options. If the program has no such PTX, it does neither. */
bool code_save_original(struct record *record, const struct kernel *kernel, const char **options);

/* Whether a global starts with addresses, as a table of functions does, that the driver fills in
 * anew as it loads the replay's code. The program's would be wrong there. */
bool code_fills_in(const struct unit *unit, const struct variable *variable);
