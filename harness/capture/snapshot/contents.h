/* The bytes of a buffer or an array, on their way from the device to the record's files. They are
 * hashed in chunks first, so that only what is new is written: no zeros, nothing that the launch
 * left unchanged, and no file that some recording of the run has already. */
#pragma once

#include "base/hash.h"
#include "capture/snapshot/record.h"

enum { CONTENTS_CHUNK_BYTES = 1 << 16 };

struct contents {
    const char *name;   /* in facts. What the launch changes goes to the file NAME.after */
    const char *before; /* the file */
    const char *layout; /* contents share a file only if this is equal too */
    size_t bytes;
    size_t unit_bytes; /* a read begins and ends on a multiple of this */
    bool (*read)(struct record *record, const void *source, size_t offset, size_t bytes, char *to);
    const void *source;
    struct hash *digests; /* of each chunk, once it is saved; empty for zeros */
};

/* Looks for references in the contents, as they are saved. */
struct contents_search {
    bool (*may_find)(const void *context, struct span chunk); /* from several threads at once */
    bool (*search)(void *context, struct span chunk);         /* false after a refusal */
    void *context;
};

/* Neither this call nor the next keeps a thread or any pinned memory. */
bool contents_save(struct record *record, struct contents *contents,
                   const struct contents_search *search);

/* Records each stretch that has changed since, and saves it at its own offset. */
bool contents_save_changes(struct record *record, const struct contents *contents);
