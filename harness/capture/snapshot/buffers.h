/* The allocations that a launch can reach. Each is recorded whole, so aliasing survives, unless it
 * is a pool too large for that. Then only windows around the pointers into it are. */
#pragma once

#include "capture/snapshot/contents.h"

/* A part of an allocation that is saved, or all of it. */
struct window {
    CUdeviceptr start;
    struct contents contents;
};

struct buffer {
    CUdeviceptr start;
    size_t bytes;
    size_t number; /* from 1, once it is listed */
    bool is_too_large;
    size_t saved_bytes; /* in windows, also those that a larger one has replaced */
    SHRINKING_LIST(struct window *) windows; /* no two meet */
};

typedef struct {
    LIST(struct buffer *) listed;
    void *tree; /* of tsearch, by address */
} buffer_list;

/* The allocation that an address points into, or just past. False if it is no device address. */
bool buffer_find(const struct tracker *tracker, uint64_t address, struct buffer *buffer);

/* The listed buffer that holds an address, or NULL. */
const struct buffer *buffer_listed(const buffer_list *buffers, uint64_t address);

/* Lists and records the buffer, unless it is listed already. A window of it will hold the
 * `bytes` at `address`, and what lies near them. */
bool buffer_add(struct record *record, buffer_list *buffers, struct buffer buffer, uint64_t address,
                size_t bytes, size_t *number);

/* Whether buffer_add has added a window that is not saved yet. */
bool buffer_is_unsaved(const struct buffer *buffer);

/* Saves those windows. */
bool buffer_save(struct record *record, struct buffer *buffer,
                 const struct contents_search *search);

/* Records the windows, and saves what has changed in them. */
bool buffer_save_changes(struct record *record, const struct buffer *buffer);
