/* What the passes that write and follow a tape (trace/format.h) share: how a thread finds its own
 * words. Registers are named %tape_WHAT, followed by the number of the tape's copy. */
#pragma once

#include "rewrite/rewrite.h"

/* Puts `code` at the start of each kernel. */
void tape_access_start(struct edits *edits, const struct rewrite *rewrite, const char *code);

/* The operand that reads the field of struct tape_parameter at `offset`. */
const char *tape_access_field(struct arena *arena, int copy, size_t offset);

/* Declares and computes %tape_threadCOPY, the thread's number. */
void tape_access_number_thread(struct text *out, const struct tape_format *format, int copy);

/* Declares and computes %tape_atSTREAM_COPY, the address of the thread's first word. */
void tape_access_find_column(struct text *out, int copy, enum tape_stream stream, bool has_one_row);

/* Declares and computes %tape_cell, the thread's cell of the first counter. */
void tape_access_find_cell(struct text *out);

/* The operand for the thread's cell of any counter. */
const char *tape_access_counter(struct arena *arena, size_t counter);

/* Declares %tape_value, and sets it to the decision's register: 0 or 1 for a predicate. */
void tape_access_read_decision(struct text *out, const struct decision *decision);
