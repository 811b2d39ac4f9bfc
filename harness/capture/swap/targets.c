#include "capture/swap/targets.h"

#include "base/file.h"
#include "ptx/tokens.h"

static bool read_file(struct arena *arena, const char *folder, const char *name, struct span *text)
{
    struct error ignored;
    return file_read(arena, arena_format(arena, "%s/%s", folder, name), SIZE_MAX, text, &ignored);
}

static const char *next_word(struct arena *arena, struct span *line)
{
    return span_copy(arena, token_next_word(line));
}

static size_t next_number(struct span *line)
{
    return (size_t)span_integer(token_next_word(line));
}

static void add_line(struct arena *arena, struct target *target, struct span line)
{
    struct span kind = token_next_word(&line);
    const char *name = next_word(arena, &line);
    if (!span_is(kind, "read")) {
        LIST_PUSH(arena, &target->variables,
                  (struct target_variable){name, span_is(kind, "constant"), next_number(&line)});
        return;
    }
    struct target_read *read = LIST_ADD(arena, &target->reads);
    read->setup = name;
    read->tables[SWAPPED_BUILD] = next_word(arena, &line);
    read->tables[CHECKED_BUILD] = next_word(arena, &line);
    while (span_trim(line).length) {
        struct handle_place *place = LIST_ADD(arena, &read->handles);
        place->parameter = next_number(&line);
        place->offset = next_number(&line);
        place->packed_offset = next_number(&line);
    }
}

#define OUTCOME_WORD(name, word) word,

target_list targets_read(struct arena *arena, const char *folder)
{
    static const char *const WORDS[] = {OUTCOMES(OUTCOME_WORD)};
    target_list targets = {0};
    for (;;) {
        struct target target = {.folder = arena_format(arena, "%s/%zu", folder, targets.count + 1)};
        struct span kernel, listing;
        if (!read_file(arena, target.folder, "kernel", &kernel) ||
            !read_file(arena, target.folder, "listing", &listing))
            return targets;
        target.symbol = span_copy(arena, span_take_until(&kernel, '\n'));
        target.code = span_copy(arena, span_take_until(&kernel, '\n'));
        target.model = span_copy(arena, span_take_until(&kernel, '\n'));
        target.most_threads = (double)span_integer(kernel);
        while (listing.length)
            add_line(arena, &target, span_take_until(&listing, '\n'));
        for (size_t i = 0; i < SWAP_OUTCOMES; i++)
            target.codes[i] = arena_format(arena, "%s %s", target.code, WORDS[i]);
        LIST_PUSH(arena, &targets, target);
    }
}

CUresult target_load(const struct capture_driver *driver, const struct target *target,
                     const char *name, CUmodule *module)
{
    struct arena *arena = arena_create();
    struct span cubin;
    CUresult result =
        read_file(arena, target->folder, arena_format(arena, "%s.cubin", name), &cubin)
            ? driver->cuModuleLoadData(module, cubin.at)
            : CUDA_ERROR_FILE_NOT_FOUND;
    arena_destroy(arena);
    return result;
}

enum swap_outcome target_outcome_of(CUresult result)
{
    return result == CUDA_SUCCESS               ? SWAP_OK
           : result == CUDA_ERROR_OUT_OF_MEMORY ? SWAP_MEMORY
           : result == CUDA_ERROR_NOT_READY     ? SWAP_WAITING
                                                : SWAP_REFUSED;
}
