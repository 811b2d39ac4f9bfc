/* A stretch of bytes that someone else owns. All zeros is the empty span. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct span {
    const char *at;
    size_t length;
};

typedef LIST(struct span) span_list;

/* The arguments of a "%.*s". */
#define SPAN_ARGS(span) (int)(span).length, (span).at ? (span).at : ""

struct span span_of(const char *string);
struct span span_between(const char *start, const char *end);
const char *span_end(struct span span);
char *span_copy(struct arena *arena, struct span span);

int span_compare(struct span a, struct span b);
/* For sorting and searching structs whose first member is a span. A key may be just a span. */
int span_compare_first(const void *a, const void *b);
bool span_is(struct span span, const char *string);
bool span_starts(struct span span, const char *prefix);
bool span_ends(struct span span, const char *suffix);
const char *span_find(struct span span, const char *needle);

struct span span_trim(struct span span);
struct span span_skip(struct span span, size_t bytes);
struct span span_without_bom(struct span span);

/* Appends the span, unless an equal one is there. True if it was added. */
bool span_list_add_once(struct arena *arena, span_list *list, struct span span);

/* Removes and returns what comes before the first `separator`, or everything. */
struct span span_take_until(struct span *span, char separator);

/* The integer at the start, in C's notation, or 0. */
long long span_integer(struct span span);
