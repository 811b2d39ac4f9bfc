/* Which kernel a timestamp from a graph belongs to. One call launches all of a graph's kernels, so
 * a record has only its name to go by. CUPTI remembers a name by its address, and the driver reuses
 * the addresses of unloaded code: after an unload, a new kernel's records may bear an old name.
 * A correlation is CUPTI's number for a call, which it also gives to the launch's records. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* All zeros but the arena is the empty table. */
struct graph_names {
    struct arena *arena;
    void *launched; /* of tsearch */
    LIST(uint32_t) unloads;
};

/* Before a call that may unload code. */
void graph_names_note_unload(struct graph_names *names, uint32_t correlation);

/* Before a kernel's first launch since an unload. Both texts must last. `code` is NULL unless a
 * graph launches it. */
void graph_names_note_launch(struct graph_names *names, const char *symbol, const char *code);

/* After that, if an unloaded kernel had the name too. Any other kernel's records may now bear it.
 */
void graph_names_note_reload(struct graph_names *names, const char *symbol);

/* The code of the kernel that graphs launch under this name: empty if none or several are known,
 * and NULL if the name is, or was, that of an unloaded kernel. */
const char *graph_names_find(struct graph_names *names, uint32_t correlation, const char *reported);
