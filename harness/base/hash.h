/* 128-bit digests, for cache keys and for telling whether a source has changed. */
#pragma once

#include "base/span.h"

struct hash {
    char hex[33];
};

struct hash hash_of(struct span bytes);

/* The digest of what `before` stands for, followed by `bytes`. */
struct hash hash_extend(struct hash before, struct span bytes);
