/* The allocations that a launch can reach. Each is recorded whole, so aliasing survives. */
#pragma once

#include "base/hash.h"
#include "capture/snapshot/record.h"

struct buffer {
    CUdeviceptr start;
    size_t bytes;
    size_t number;       /* from 1, once it is listed */
    struct hash *before; /* of each chunk, once it is saved */
};

typedef struct {
    LIST(struct buffer *) listed;
    void *tree;  /* of tsearch, by address */
    char *piece; /* for copying */
} buffer_list;

/* The allocation that an address points into, or just past. False if it is no device address. */
bool buffer_find(const struct tracker *tracker, uint64_t address, struct buffer *buffer);

/* The listed buffer that holds an address, or NULL. */
const struct buffer *buffer_listed(const buffer_list *buffers, uint64_t address);

/* Lists and records the buffer, unless it is listed already. */
bool buffer_add(struct record *record, buffer_list *buffers, struct buffer buffer, size_t *number);

/* Saves its contents as the file that it names: buffer-N.before. Zeros take no room on disk. */
const char *buffer_save(struct record *record, buffer_list *buffers, struct buffer *buffer);

/* Records each stretch that has changed since, and saves it at its own offset in buffer-N.after. */
bool buffers_save_changes(struct record *record, buffer_list *buffers);
