/* The allocations that a launch can reach. Each is saved whole, so aliasing survives. */
#pragma once

#include "capture/record.h"

struct buffer {
    CUdeviceptr start;
    size_t bytes;
};

typedef LIST(struct buffer) buffer_list;

/* The allocation that an address points into, or just past. False if it is no device address. */
bool buffer_find(const struct tracker *tracker, uint64_t address, struct buffer *buffer);

/* Lists and records the buffer, unless it is listed already. Its number counts from 1. */
bool buffer_add(struct record *record, buffer_list *buffers, struct buffer buffer, size_t *number);

/* Saves each as buffer-N.`moment`. */
bool buffers_save(struct record *record, buffer_list buffers, const char *moment,
                  bool refuse_pointers);
