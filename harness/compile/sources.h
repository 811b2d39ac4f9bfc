/* A source file and the user's headers that it may include. They hold the marks, and key NVRTC's
 * builds in the cache. Conditionals are not evaluated, so the list errs on the side of too many. */
#pragma once

#include "base/error.h"
#include "base/hash.h"

enum { LARGEST_SOURCE_BYTES = 64 << 20, MOST_SOURCES = 10000 };

struct source {
    const char *path;   /* real */
    const char *folder; /* where its "includes" are looked for first: a link's, not its target's */
    struct span text;   /* terminated; with its byte-order mark, if it has one */
    struct hash hash;
};

struct sources {
    LIST(struct source) files; /* the main one first */
    string_list tested;        /* for each __has_include, the file that it finds, or "" */
    bool incomplete;           /* some header may be missing, as when a macro names it */
};

/* Adds a file alone. */
bool sources_add(struct arena *arena, struct sources *sources, const char *path, struct error *err);

/* Adds everything that the files so far include from beside them, or from these folders. */
bool sources_follow(struct arena *arena, struct sources *sources, string_list folders,
                    struct error *err);

/* For job.depends_on. If the list is incomplete, set job.uncached too. */
const char *sources_fingerprint(struct arena *arena, const struct sources *sources);
