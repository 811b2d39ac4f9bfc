#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

struct hash hash_of(struct span bytes)
{
    XXH128_hash_t sum = XXH3_128bits(bytes.at, bytes.length);
    struct hash hash;
    (void)snprintf(hash.hex, sizeof hash.hex, "%016" PRIx64 "%016" PRIx64, sum.high64, sum.low64);
    return hash;
}

struct hash hash_extend(struct hash before, struct span bytes)
{
    struct hash pair[2] = {before, hash_of(bytes)};
    return hash_of((struct span){(const char *)pair, sizeof pair});
}
