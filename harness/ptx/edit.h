/* Changes to a text, collected in any order and made in one pass. */
#pragma once

#include "base/span.h"

struct edit {
    struct span old; /* empty, for an insertion at that place */
    const char *replacement;
    size_t order;
};

struct edits {
    struct arena *arena;
    LIST(struct edit) list;
};

/* Replaced spans must not overlap. At one place, insertions go first, in the order given. */
void edits_replace(struct edits *edits, struct span old, const char *replacement);
void edits_insert(struct edits *edits, const char *at, const char *insertion);

/* Passes over the edits that start outside `text`. The result is terminated. */
struct span edits_apply(struct edits *edits, struct span text);
