/* The record of a captured launch: a line of tab-separated fields for each fact, and a file
 * for each stretch of bytes. A function that returns false has recorded why. */
#pragma once

#include "capture/track/tracker.h"

#include <stdio.h>

struct record {
    struct arena *arena;
    const struct tracker *tracker;
    const char *folder;
    FILE *lines;
    size_t bytes;      /* of buffers, globals and arrays, against the limit */
    bool can_trim;     /* whether large buffers can later be cut down to what the launch touches */
    size_t pool_bytes; /* of those, which have a limit of their own */
    size_t free_bytes; /* on the disk, as the record began */
    string_list paths; /* of the files so far */
};

/* False, with nothing recorded, if another process of the program was first. */
bool record_open(struct record *record, struct arena *arena, const struct tracker *tracker,
                 const char *folder);
/* An incomplete record keeps only its lines, so that the program has the disk back. */
void record_close(struct record *record, bool is_complete);

__attribute__((format(printf, 2, 3))) void record_line(struct record *record, const char *format,
                                                       ...);
/* Any text, made fit to be a field's value. */
const char *record_text(struct arena *arena, const char *text);

/* Returns false. lua/texcost/capture/refusals.lua words each cause. */
bool record_refuse(struct record *record, const char *cause, const char *detail);
bool record_check(struct record *record, CUresult result, const char *doing);
#define RECORD_TRY(record, doing, call) record_check(record, (record)->tracker->driver.call, doing)

/* Counts bytes that are about to be saved. */
bool record_reserve(struct record *record, size_t bytes);
bool record_reserve_buffer(struct record *record, size_t bytes);

const char *record_path(const struct record *record, struct arena *arena, const char *file);
bool record_append(struct record *record, const char *file, struct span bytes);
bool record_write(struct record *record, const char *file, size_t offset, struct span bytes);
