#include "capture/recording/settings.h"

#include "base/span.h"

#include <stdlib.h>

static field_text read_text(struct arena *arena, const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? span_copy(arena, span_of(value)) : NULL;
}

static field_number read_number(struct arena *arena, const char *variable)
{
    const char *value = read_text(arena, variable);
    return value ? (field_number)span_integer(span_of(value)) : 0;
}

#define READ_SETTING(type, name, variable) .name = read_##type(arena, SETTINGS_PREFIX #variable),

struct settings settings_read(struct arena *arena)
{
    return (struct settings){SETTINGS(READ_SETTING)};
}
