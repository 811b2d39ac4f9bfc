#include "base/span.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct span span_of(const char *string)
{
    return (struct span){string, strlen(string)};
}

struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

const char *span_end(struct span span)
{
    return span.at ? span.at + span.length : NULL;
}

char *span_copy(struct arena *arena, struct span span)
{
    return arena_copy(arena, span.at, span.length);
}

int span_compare(struct span a, struct span b)
{
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return a.length ? memcmp(a.at, b.at, a.length) : 0;
}

int span_compare_first(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

bool span_is(struct span span, const char *string)
{
    return span_compare(span, span_of(string)) == 0;
}

bool span_starts(struct span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return length <= span.length && span_is((struct span){span.at, length}, prefix);
}

bool span_ends(struct span span, const char *suffix)
{
    size_t length = strlen(suffix);
    return length <= span.length && span_is(span_skip(span, span.length - length), suffix);
}

const char *span_find(struct span span, const char *needle)
{
    return span.length ? memmem(span.at, span.length, needle, strlen(needle)) : NULL;
}

struct span span_trim(struct span span)
{
    while (span.length && isspace((unsigned char)span.at[0]))
        span = span_skip(span, 1);
    while (span.length && isspace((unsigned char)span.at[span.length - 1]))
        span.length--;
    return span;
}

struct span span_skip(struct span span, size_t bytes)
{
    if (bytes >= span.length)
        return (struct span){span_end(span), 0};
    return (struct span){span.at + bytes, span.length - bytes};
}

struct span span_without_bom(struct span span)
{
    return span_starts(span, "\xEF\xBB\xBF") ? span_skip(span, 3) : span;
}

bool span_list_add_once(struct arena *arena, span_list *list, struct span span)
{
    LIST_EACH (each, list)
        if (span_compare(*each, span) == 0)
            return false;
    LIST_PUSH(arena, list, span);
    return true;
}

struct span span_take_until(struct span *span, char separator)
{
    const char *found = span->length ? memchr(span->at, separator, span->length) : NULL;
    struct span taken = found ? span_between(span->at, found) : *span;
    *span = span_skip(*span, taken.length + 1);
    return taken;
}

long long span_integer(struct span span)
{
    char digits[32] = {0};
    span = span_trim(span);
    if (span.length)
        memcpy(digits, span.at, span.length < sizeof digits ? span.length : sizeof digits - 1);
    return strtoll(digits, NULL, 0);
}
