/* A source file and the headers that it may include. They key the cache, and hold the marks.
 * Conditionals are not evaluated, so the list errs on the side of too many. */
#pragma once

#include "base/error.h"
#include "base/hash.h"

enum { LARGEST_SOURCE_BYTES = 64 << 20, MOST_SOURCES = 10000 };

struct source {
    const char *path; /* real */
    struct span text; /* terminated; with its byte-order mark, if it has one */
    struct hash hash;
    bool system; /* found outside the user's folders */
};

struct sources {
    LIST(struct source) files; /* the main one first */
    bool incomplete;           /* an #include names its file through a macro */
};

/* Adds a file alone. */
bool sources_add(struct arena *arena, struct sources *sources, const char *path, struct error *err);

/* Adds everything that the files so far include. Headers of the toolkit are left out. */
bool sources_follow(struct arena *arena, struct sources *sources, string_list folders,
                    struct error *err);

/* For job.depends_on. If the list is incomplete, it never repeats. */
const char *sources_fingerprint(struct arena *arena, const struct sources *sources);
