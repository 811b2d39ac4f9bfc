/* A string under construction. Start one as `struct text text = {.arena = arena}`. */
#pragma once

#include "base/span.h"

struct text {
    struct arena *arena;
    char *bytes;
    size_t length, capacity;
};

void text_add(struct text *text, struct span bytes);
__attribute__((format(printf, 2, 3))) void text_format(struct text *text, const char *format, ...);

/* Both are terminated, and last until the next addition. */
const char *text_string(const struct text *text);
struct span text_span(const struct text *text);
