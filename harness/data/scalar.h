/* The numbers that textures and buffers store. The host, like the device, is little-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum scalar_kind { SCALAR_UNSIGNED, SCALAR_SIGNED, SCALAR_FLOAT };

struct scalar_format {
    enum scalar_kind kind;
    size_t bytes; /* 1, 2, 4 or 8; a float has at least 2 */
};

/* A long double holds every value of every format exactly. Addresses need no alignment. */
long double scalar_load(struct scalar_format format, const void *from);

/* Floats round to nearest. False if the value is out of range, or a fraction for an integer. */
bool scalar_store(struct scalar_format format, long double value, void *to);

/* Copies `count` scalars, and reverses the byte order of each. */
void scalar_swap(struct scalar_format format, const char *from, size_t count, char *to);

/* Rounds to nearest, ties to even. */
uint16_t scalar_half_bits(double value);
double scalar_half_value(uint16_t bits);

struct scalar_difference {
    size_t unequal;   /* scalars whose bits differ */
    double worst;     /* infinite where only one side is NaN or infinite */
    double magnitude; /* the largest finite value expected */
};

struct scalar_difference scalar_compare(struct scalar_format format, const void *expected,
                                        const void *found, size_t count);
