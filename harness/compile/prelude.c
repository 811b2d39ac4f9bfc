#include "compile/prelude.h"

#include "base/embedded.h"
#include "base/text.h"
#include "ptx/tokens.h"

#include <string.h>

/* Declarations that newer toolkits lack, each by what nvcc says when a source needs it. None is
 * given unasked, since newer code may use its names for something else. Sorted by file. */
static const struct stand_in {
    const char *complaint;
    const char *file;
} STAND_INS[] = {
    {"texture is not a template", "references.cuh"},
    {"surface is not a template", "references.cuh"},
    {"identifier \"texture\"", "references.cuh"},
    {"identifier \"surface\"", "references.cuh"},
    {"identifier \"textureReference\"", "references.cuh"},
    {"identifier \"cudaThread", "host.cuh"},
    {"class \"cudaDeviceProp\" has no member", "host.cuh"},
    {"identifier \"CUFFT_INCOMPLETE_PARAMETER_LIST\"", "cufft.cuh"},
    {"identifier \"CUFFT_PARSE_ERROR\"", "cufft.cuh"},
    {"identifier \"CUFFT_LICENSE_ERROR\"", "cufft.cuh"},
};

/* The same for the old names of intrinsics. */
static const struct alias {
    const char *old_name, *name;
} ALIASES[] = {
    {"saturate", "__saturatef"},
    {"mul24", "__mul24"},
    {"umul24", "__umul24"},
    {"float_as_int", "__float_as_int"},
    {"int_as_float", "__int_as_float"},
    {"float_as_uint", "__float_as_uint"},
    {"uint_as_float", "__uint_as_float"},
    {"syncthreads", "__syncthreads"},
};

static bool mentions(const struct sources *sources, struct span name, struct arena *arena)
{
    const char *word = span_copy(arena, name);
    LIST_EACH (file, &sources->files) {
        struct span rest = file->text;
        for (const char *found; (found = span_find(rest, word));) {
            rest = span_between(found + name.length, span_end(rest));
            if (!token_is_name_byte(*rest.at))
                return true;
        }
    }
    return false;
}

static void add_what_was_removed(struct text *text, struct prelude_needs needs)
{
    const char *added = "";
    for (size_t i = 0; i < COUNT_OF(STAND_INS); i++) {
        if (!(needs.stand_ins >> i & 1) || strcmp(added, STAND_INS[i].file) == 0)
            continue;
        added = STAND_INS[i].file;
        const char *path = arena_format(text->arena, "variants/prelude/%s", added);
        text_add(text, span_of(embedded_find(path)->bytes));
    }
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if (needs.aliases >> i & 1)
            text_format(text, "#define %s(...) %s(__VA_ARGS__)\n", ALIASES[i].old_name,
                        ALIASES[i].name);
}

struct span prelude_text(struct arena *arena, const struct sources *sources,
                         struct prelude_needs needs)
{
    static const char MACRO[] = "#define TEXCOST_DIRECT_";
    const char *direct = embedded_find("variants/prelude/direct.cuh")->bytes;
    struct text text = {.arena = arena};
    text_add(&text, span_of(direct));
    for (const char *at = direct; (at = strstr(at, MACRO));) {
        at += strlen(MACRO);
        struct span name = {at, strcspn(at, " ")};
        if (mentions(sources, name, arena))
            text_format(&text, "TEXCOST_DIRECT_%.*s\n", SPAN_ARGS(name));
    }
    add_what_was_removed(&text, needs);
    return text_span(&text);
}

bool prelude_learn(struct arena *arena, const char *log, struct prelude_needs *needs)
{
    struct prelude_needs before = *needs;
    for (size_t i = 0; i < COUNT_OF(STAND_INS); i++)
        if (strstr(log, STAND_INS[i].complaint))
            needs->stand_ins |= 1U << i;
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if (strstr(log, arena_format(arena, "identifier \"%s\" is undefined", ALIASES[i].old_name)))
            needs->aliases |= 1U << i;
    return needs->stand_ins != before.stand_ins || needs->aliases != before.aliases;
}
