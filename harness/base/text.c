#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char *extend(struct text *text, size_t bytes)
{
    if (text->length + bytes >= text->capacity) {
        text->capacity = 2 * (text->length + bytes) + 64;
        char *grown = arena_alloc(text->arena, text->capacity, 1);
        if (text->length)
            memcpy(grown, text->bytes, text->length);
        text->bytes = grown;
    }
    text->length += bytes;
    return text->bytes + text->length - bytes;
}

void text_add(struct text *text, struct span bytes)
{
    if (bytes.length)
        memcpy(extend(text, bytes.length), bytes.at, bytes.length);
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0)
        return;
    va_start(arguments, format);
    (void)vsnprintf(extend(text, (size_t)length), (size_t)length + 1, format, arguments);
    va_end(arguments);
}

const char *text_string(const struct text *text)
{
    return text->bytes ? text->bytes : "";
}

struct span text_span(const struct text *text)
{
    return (struct span){text_string(text), text->length};
}
