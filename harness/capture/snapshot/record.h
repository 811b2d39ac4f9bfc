/* The record of a captured launch: its facts, and a file for each stretch of bytes. A function that
 * returns false has recorded why. */
#pragma once

#include "capture/track/tracker.h"

struct record {
    struct arena *arena;
    const struct tracker *tracker;
    const char *folder;
    struct fact_file facts;
    size_t bytes;      /* of buffers, globals and arrays, against the limit */
    bool can_trim;     /* whether large buffers can later be cut down to what the launch touches */
    size_t pool_bytes; /* of those, which have a limit of their own */
    size_t free_bytes; /* on the disk, as the record began */
    struct fact_complete complete; /* written last */
    string_list paths;             /* of the files so far */
};

/* False, with nothing recorded, if another process of the program was first. */
bool record_open(struct record *record, struct arena *arena, const struct tracker *tracker,
                 const char *folder);
/* Frees the arena. An incomplete record keeps only its facts, to give the program the disk back. */
void record_close(struct record *record, bool is_complete);

/* Returns false. The cause is a code of lua/texcost/capture/reasons.lua. */
bool record_refuse(struct record *record, const char *cause, const char *detail);
bool record_check(struct record *record, CUresult result, const char *doing);
#define RECORD_TRY(record, doing, call) record_check(record, (record)->tracker->driver.call, doing)

/* Counts bytes that are about to be saved. */
bool record_reserve(struct record *record, size_t bytes);
bool record_reserve_pool(struct record *record, size_t bytes);

const char *record_path(const struct record *record, const char *file);
bool record_write(struct record *record, const char *file, size_t offset, struct span bytes);
