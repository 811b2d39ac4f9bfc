#include "kernel/claims.h"

#include "base/file.h"
#include "ptx/lines.h"
#include "ptx/marks.h"

#include <string.h>

static long long file_number(user_file_list files, const char *path)
{
    LIST_EACH (file, &files)
        if (strcmp(file->path, path) == 0)
            return file->number;
    return 0;
}

static void add_claim(struct arena *arena, const struct program *program, struct claims *claims,
                      const char *path, struct claim claim)
{
    claim.file = file_number(program->files, path);
    LIST_PUSH(arena, &claims->list, claim);
    LIST_PUSH(arena, &claims->paths, path);
}

bool claims_add_marks(struct arena *arena, const struct program *program, struct claims *claims,
                      struct error *err)
{
    LIST_EACH (source, &program->sources.files) {
        bool is_ptx = program->compiler == COMPILER_PTX && source == program->sources.files.items;
        mark_list marks = is_ptx ? (mark_list){0} : marks_find(arena, source->text);
        LIST_EACH (mark, &marks) {
            if (!*mark->name)
                return error_set(err, ERROR_INPUT,
                                 "%s:%d: a mark needs a name, as in `// @site density`",
                                 source->path, mark->line);
            add_claim(arena, program, claims, source->path,
                      (struct claim){.name = mark->name,
                                     .line = mark->line,
                                     .first_line = mark->first_line,
                                     .last_line = mark->last_line});
        }
    }
    return true;
}

bool claims_add_range(struct arena *arena, const struct program *program, struct claims *claims,
                      const struct site_setting *setting, struct error *err)
{
    string_list paths = {0};
    LIST_EACH (file, &program->files)
        LIST_PUSH(arena, &paths, file->path);
    LIST_EACH (source, &program->sources.files)
        LIST_PUSH(arena, &paths, source->path);
    struct span wanted = span_of(setting->file);
    while (span_starts(wanted, "./") || span_starts(wanted, "../"))
        span_take_until(&wanted, '/');
    const char *ending = arena_format(arena, "%s%s", wanted.at[0] == '/' ? "" : "/", wanted.at);
    const char *found = NULL;
    LIST_EACH (path, &paths) {
        if (!span_ends(span_of(arena_format(arena, "/%s", *path)), ending))
            continue;
        if (found && strcmp(found, *path) != 0)
            return error_set(err, ERROR_INPUT, "sites.%s: '%s' could be %s or %s", setting->name,
                             setting->file, found, *path);
        found = *path;
    }
    if (!found)
        return error_set(err, ERROR_INPUT, "sites.%s: '%s' is not %s or a file that it includes",
                         setting->name, setting->file, program->sources.files.items[0].path);
    add_claim(arena, program, claims, found,
              (struct claim){.name = setting->name,
                             .first_line = setting->first_line,
                             .last_line = setting->last_line});
    return true;
}

typedef LIST(struct position) position_list;

/* Where the kernels have any code before optimisation. */
static position_list find_compiled_lines(struct arena *arena, kernel_list optimised,
                                         const struct module *debug)
{
    kernel_list kernels = {0};
    LIST_EACH (kernel, &optimised)
        if (program_debug_kernel(arena, debug, *kernel))
            LIST_PUSH(arena, &kernels, program_debug_kernel(arena, debug, *kernel));
    struct reach reach = module_reach(arena, debug, kernels.items, kernels.count);
    position_list compiled = {0};
    LIST_EACH (function, &debug->functions) {
        if (!reach.functions[function - debug->functions.items])
            continue;
        LIST_EACH (statement, &function->statements)
            if (statement->kind == STATEMENT_LOC)
                LIST_PUSH(arena, &compiled, lines_position(statement));
    }
    return compiled;
}

/* False for a mark in another kernel of the file, or in code that the preprocessor dropped. */
static bool is_compiled_in(position_list compiled, long long file, const struct claim *claim)
{
    LIST_EACH (at, &compiled)
        if (at->file == file && at->line >= claim->first_line && at->line <= claim->last_line)
            return true;
    return false;
}

bool claims_find_dead(const struct program *program, kernel_list kernels,
                      const struct claims *claims, struct outcome *outcome, struct error *err)
{
    static const struct module UNNEEDED;
    bool has_unreached_mark = false;
    LIST_EACH (claim, &claims->list)
        has_unreached_mark |= claim->line && !claim->reached;
    const struct module *debug = has_unreached_mark ? program_debug(program, err) : &UNNEEDED;
    if (!debug)
        return false;
    struct arena *scratch = arena_create();
    position_list compiled = find_compiled_lines(scratch, kernels, debug);
    user_file_list files = program_user_files(scratch, program, debug);
    LIST_EACH (claim, &claims->list) {
        const char *path = claims->paths.items[claim - claims->list.items];
        if (claim->reached ||
            (claim->line && !is_compiled_in(compiled, file_number(files, path), claim)))
            continue;
        outcome_find(
            outcome, "dead-site", (struct about){claim->name, NULL},
            FACTS(.cause = "removed",
                  .more = {TEXT("file", file_name(path)),
                           NUMBER("line", claim->line ? claim->line : claim->first_line)}));
    }
    arena_destroy(scratch);
    return true;
}
