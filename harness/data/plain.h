/* Contents that lie in files just as the device holds them. They need no decoding, so several
 * threads can read them at once, and zeros are not read at all. */
#pragma once

#include "base/error.h"
#include "data/relay.h"
#include "data/scalar.h"

#include <stdint.h>

/* `bytes` at `offset` of the contents lie in a file, at `position`. */
struct plain_part {
    const char *path;
    uint64_t position, offset, bytes;
};

/* In order. What no part covers is zeros. */
typedef LIST(struct plain_part) plain_part_list;

struct plain;

/* It is closed with the arena. On failure: NULL, with the reason in *err. */
struct plain *plain_open(struct arena *arena, plain_part_list parts, size_t bytes,
                         struct error *err);

/* The memory through which its pieces pass, for a caller that wants to pin it. */
const struct relay *plain_relay(const struct plain *plain);

/* Any thread may call it. Gives 0 or an errno. */
int plain_read(const struct plain *plain, size_t offset, char *to, size_t bytes);

/* Takes a piece, on the caller's thread. NULL stands for zeros. */
typedef bool plain_deliver(void *context, size_t offset, const char *piece, size_t bytes,
                           struct error *err);

bool plain_send(struct plain *plain, plain_deliver *deliver, void *context, struct error *err);

/* Copies bytes of other contents, on the caller's thread. */
typedef bool plain_fetch(void *context, size_t offset, char *to, size_t bytes, struct error *err);

/* Compares other contents with these, which are the expected ones. If all are equal, the
 * difference is all zeros, its magnitude too. */
bool plain_compare(struct plain *plain, struct scalar_format format, plain_fetch *fetch,
                   void *context, struct scalar_difference *difference, struct error *err);
