/* Which kernel a timestamp belongs to. CUPTI remembers a kernel's name by its address, and the
 * driver reuses the addresses of unloaded code. So after an unload, the records of a new kernel
 * mostly bear the name of an old one. The calls that launch it still have the true name.
 * A correlation is CUPTI's number for a call, which it also gives to the launch's records. */
#pragma once

#include <stdint.h>

struct true_names;

/* It lasts as long as the process, and any thread may use it. */
struct true_names *true_names_create(void);

/* Before a call that may unload code. */
void true_names_note_unload(struct true_names *names, uint32_t correlation);

/* Before a launch. The correlation is 0 for a graph's kernel, since one call launches them all. */
void true_names_note_launch(struct true_names *names, uint32_t correlation, const char *symbol);

/* The symbol for a record that CUPTI named `reported`. NULL if that name is of an unloaded kernel,
 * and the true one is not known. */
const char *true_names_find(struct true_names *names, uint32_t correlation, const char *reported);
