#include "kernel/threads.h"

#include "ptx/lines.h"

/* A kernel's first .loc is that of its name. */
static struct position definition_of(const struct function *kernel)
{
    LIST_EACH (statement, &kernel->statements)
        if (statement->kind == STATEMENT_LOC)
            return lines_position(statement);
    return (struct position){0};
}

struct kernel_threads kernel_threads_of(const struct program *program,
                                        const struct function *kernel)
{
    struct position own = definition_of(kernel);
    struct kernel_threads threads = {.line = (int)own.line};
    LIST_EACH (file, &program->files)
        if (file->number == own.file)
            threads.file = file->path;
    LIST_EACH (other, &program->module.functions) {
        struct position place = definition_of(other);
        bool is_alike =
            other->is_kernel && own.line && place.file == own.file && place.line == own.line;
        if (other != kernel && !is_alike)
            continue;
        enum lane_use use = lanes_use_of(&program->module, other);
        threads.has_barrier |= lanes_may_wait(&program->module, other);
        threads.lanes = use > threads.lanes ? use : threads.lanes;
    }
    return threads;
}
