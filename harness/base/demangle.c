#include "base/demangle.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* From the C++ runtime, whose cxxabi.h is not C. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

static bool is_invented_scope(struct span rest)
{
    return span_starts(rest, "_INTERNAL_") || span_starts(rest, "_GLOBAL__N_") ||
           span_starts(rest, "(anonymous namespace)");
}

const char *demangle_signature(struct arena *arena, struct span symbol)
{
    char *mangled = span_copy(arena, symbol);
    char *plain = span_starts(symbol, "_Z") ? __cxa_demangle(mangled, NULL, NULL, NULL) : NULL;
    if (!plain)
        return mangled;
    struct text kept = {.arena = arena};
    for (struct span rest = span_of(plain); rest.length;) {
        const char *scope_end = is_invented_scope(rest) ? span_find(rest, "::") : NULL;
        if (!scope_end)
            text_add(&kept, (struct span){rest.at, 1});
        rest = span_skip(rest, scope_end ? (size_t)(scope_end - rest.at) + 2 : 1);
    }
    free(plain);
    return text_string(&kept);
}

const char *demangle_name(struct arena *arena, struct span symbol)
{
    const char *signature = demangle_signature(arena, symbol);
    const char *end = signature + strlen(signature);
    bool in_parameters = end > signature && end[-1] == ')';
    const char *start = end;
    for (int depth = 0; start > signature && (depth > 0 || start[-1] != ' ');) {
        start--;
        depth += (*start == ')' || *start == '>') - (*start == '(' || *start == '<');
        if (in_parameters && depth == 0) {
            end = start;
            in_parameters = false;
        }
    }
    return span_copy(arena, span_between(start, end));
}
