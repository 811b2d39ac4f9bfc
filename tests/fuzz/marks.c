/* Any bytes as a source file with marks. */
#include "fuzz.h"

#include "ptx/marks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int lines = 1;
    for (size_t i = 0; i < size; i++)
        lines += data[i] == '\n';

    struct arena *arena = arena_create();
    mark_list marks = marks_find(arena, (struct span){(const char *)data, size});
    LIST_EACH (mark, &marks) {
        REQUIRE(1 <= mark->first_line && mark->first_line <= mark->line);
        REQUIRE(mark->line <= mark->last_line && mark->last_line <= lines);
    }
    arena_destroy(arena);
    return 0;
}
