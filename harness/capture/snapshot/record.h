/* The record of a captured launch: its facts, and a file for each stretch of bytes. A function that
 * returns false has recorded why. */
#pragma once

#include "base/hash.h"
#include "capture/track/tracker.h"

struct record {
    struct arena *arena;
    const struct tracker *tracker;
    const char *folder;
    struct fact_file facts;
    size_t bytes;      /* of buffers, globals and arrays, against the limit */
    bool can_trim;     /* whether large buffers can later be cut down to what the launch touches */
    size_t pool_bytes; /* of those, which have a limit of their own */
    size_t disk_bytes; /* that its files take */
    size_t most_disk_bytes;        /* that they may, so that the program keeps most of the room */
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

/* Counts bytes that are about to be saved against --max-size, zeros too. */
bool record_reserve(struct record *record, size_t bytes);
bool record_reserve_pool(struct record *record, size_t bytes);

/* Writes a whole file. */
bool record_write(struct record *record, const char *file, struct span bytes);

/* The same in steps. record_create gives a descriptor, or -1, as when the disk has too little room
 * for `bytes`. Any thread may call record_write_at, which gives 0 or an errno. record_finish closes
 * the file, and takes the first errno. */
int record_create(struct record *record, const char *file, size_t bytes);
int record_write_at(int descriptor, size_t offset, struct span bytes);
bool record_finish(struct record *record, const char *file, int descriptor, int problem);

/* Lets any recording of the run link to a finished file, which must never be written again. */
void record_offer(struct record *record, const char *file, struct hash digest);

/* Makes the file as a hard link to one that was offered with this digest. False, with nothing
 * recorded, if there is none or the file system has no links. */
bool record_link_equal(struct record *record, const char *file, struct hash digest);
