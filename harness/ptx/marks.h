/* `// @site name` comments in a source file, and the lines that each one speaks for. */
#pragma once

#include "base/span.h"

struct mark {
    const char *name; /* empty if the comment gives none */
    int line;
    int first_line, last_line; /* of the statements that touch that line */
};

typedef LIST(struct mark) mark_list;

mark_list marks_find(struct arena *arena, struct span source);
