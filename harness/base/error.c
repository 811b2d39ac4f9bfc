#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    struct error filled = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(filled.text, sizeof filled.text, format, arguments);
    va_end(arguments);
    *err = filled;
    return false;
}
