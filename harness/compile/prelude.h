/* The header that goes before a user's source, put together from variants/prelude/. */
#pragma once

#include "compile/sources.h"

/* What a source uses that newer toolkits lack. All zeros is nothing. */
struct prelude_needs {
    unsigned stand_ins, aliases; /* a bit for each that a log has asked for */
};

struct span prelude_text(struct arena *arena, const struct sources *sources,
                         struct prelude_needs needs);

/* Adds what nvcc's log asks for. False if that is nothing new. */
bool prelude_learn(struct arena *arena, const char *log, struct prelude_needs *needs);
