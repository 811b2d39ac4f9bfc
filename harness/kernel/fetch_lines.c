#include "kernel/fetch_lines.h"

#include "ptx/flow.h"
#include "ptx/lines.h"

#include <string.h>

/* One of the module's fetches. */
struct traced_fetch {
    const struct fetch *fetch;
    fetch_line_list lines; /* that it may come from; if there is none, it may come from any */
    enum centre centres[3];
    struct fetch_loop loop;
};

typedef LIST(const struct traced_fetch *) traced_list;

static bool has_line(fetch_line_list lines, const struct fetch_line *line)
{
    LIST_EACH (each, &lines)
        if (each->line == line->line && strcmp(each->file, line->file) == 0)
            return true;
    return false;
}

/* The innermost position in a file of the user's. Its line is 0 if the compiler dropped it. */
static struct fetch_line users_line(const struct program *program, const chain *positions)
{
    LIST_EACH (position, positions)
        LIST_EACH (file, &program->files)
            if (file->number == position->file)
                return (struct fetch_line){.file = file->path, .line = (int)position->line};
    return (struct fetch_line){0};
}

static fetch_line_list possible_lines(struct arena *arena, const struct program *program,
                                      const struct lines *lines, const struct fetch *fetch)
{
    fetch_line_list found = {0};
    chain_list chains = lines_chains(arena, lines, fetch->statement);
    LIST_EACH (positions, &chains) {
        struct fetch_line line = users_line(program, positions);
        if (line.line <= 0)
            return (fetch_line_list){0};
        if (!has_line(found, &line))
            LIST_PUSH(arena, &found, line);
    }
    return found;
}

static struct fetch_loop loop_at(struct arena *arena, const struct program *program,
                                 const struct lines *lines, const struct statement *end)
{
    chain_list chains = end ? lines_chains(arena, lines, end) : (chain_list){0};
    struct fetch_line place =
        chains.count ? users_line(program, chains.items) : (struct fetch_line){0};
    return (struct fetch_loop){.end = end, .file = place.file, .line = place.line};
}

static struct traced_fetch *trace_all(struct arena *arena, const struct program *program,
                                      fetch_list fetches)
{
    struct traced_fetch *all = ARENA_NEW(arena, struct traced_fetch, fetches.count);
    const struct lines *lines = NULL;
    const struct centres *centres = NULL;
    const struct flow *flow = NULL;
    for (size_t i = 0; i < fetches.count; i++) {
        const struct fetch *fetch = &fetches.items[i];
        if (i == 0 || fetch->function != fetch[-1].function) {
            lines = lines_create(arena, fetch->function);
            centres = centres_create(arena, &program->module, fetch->function);
            flow = flow_create(arena, &program->module, fetch->function);
        }
        all[i] = (struct traced_fetch){
            fetch, possible_lines(arena, program, lines, fetch),
            .loop = loop_at(arena, program, lines, flow_loop_end(flow, fetch->statement))};
        for (int axis = 0; axis < 3; axis++)
            all[i].centres[axis] = centres_of(centres, fetch->inputs[INPUT_X + axis]);
    }
    return all;
}

static struct fetch_line line_with_centres(const struct traced_fetch *all, size_t count,
                                           const struct traced_fetch *own)
{
    struct fetch_line line = own->lines.items[0];
    memcpy(line.centres, own->centres, sizeof line.centres);
    for (const struct traced_fetch *other = all; other < all + count; other++) {
        bool may_share = other->lines.count ? has_line(other->lines, &line)
                                            : other->fetch->geometry == own->fetch->geometry;
        for (int axis = 0; may_share && axis < 3; axis++)
            if (other->centres[axis] < line.centres[axis])
                line.centres[axis] = other->centres[axis];
    }
    return line;
}

/* A later copy of a fetch may not tell its line, so the lines of its loop share it. */
static void count_copy(fetch_line_list *lines, const struct traced_fetch *copy)
{
    double sharing = 0;
    LIST_EACH (line, lines)
        sharing += line->loop.end == copy->loop.end && has_line(copy->lines, line);
    LIST_EACH (line, lines)
        if (line->loop.end == copy->loop.end && has_line(copy->lines, line))
            line->loop.copies += 1 / sharing;
}

/* The loop for the rounds that are left over is written in the same place, and is not unrolled. */
static double times_unrolled(struct fetch_loop loop, traced_list copies)
{
    size_t own = 0, least = SIZE_MAX, run = 0;
    LIST_EACH (copy, &copies) {
        struct fetch_loop other = (*copy)->loop;
        run++;
        if (copy + 1 < copies.items + copies.count && copy[1]->loop.end == other.end)
            continue;
        own += other.end == loop.end ? run : 0;
        if (other.line == loop.line && other.file == loop.file && run < least)
            least = run;
        run = 0;
    }
    return (double)own / (double)least;
}

/* An unrolled loop has more copies of a line than the code before or after it, for the rounds that
 * are left over. `copies` are the site's fetches. */
static void find_loops(fetch_line_list *lines, traced_list copies)
{
    LIST_EACH (line, lines) {
        size_t run = 0, longest = 0;
        LIST_EACH (copy, &copies) {
            run = copy > copies.items && copy[-1]->loop.end == (*copy)->loop.end ? run : 0;
            run += has_line((*copy)->lines, line);
            if (run > longest || (run && run == longest && !line->loop.end)) {
                longest = run;
                line->loop = (*copy)->loop;
            }
        }
        line->loop.times = times_unrolled(line->loop, copies);
    }
    LIST_EACH (copy, &copies)
        count_copy(lines, *copy);
}

const fetch_line_list *fetch_lines_find(struct arena *arena, const struct kernel_code *code,
                                        struct error *err)
{
    const struct module *module = &code->program->module;
    struct arena *scratch = arena_create();
    bool *functions = ARENA_NEW(scratch, bool, module->functions.count);
    memset(functions, true, module->functions.count);
    fetch_list fetches = {0};
    fetch_line_list *by_site = NULL;
    if (fetch_find_all(scratch, module, functions, &fetches, err)) {
        const struct traced_fetch *all = trace_all(scratch, code->program, fetches), *own = all;
        by_site = ARENA_NEW(arena, fetch_line_list, code->sites.count);
        traced_list *copies = ARENA_NEW(scratch, traced_list, code->sites.count);
        /* Both lists are in the order of the text. A line's first fetch always names it for
         * certain. */
        for (size_t i = 0; i < code->fetches.count; i++) {
            fetch_line_list *lines = &by_site[code->site_of[i]];
            while (own->fetch->statement != code->fetches.items[i].statement)
                own++;
            if (own->lines.count == 1 && !has_line(*lines, own->lines.items))
                LIST_PUSH(arena, lines, line_with_centres(all, fetches.count, own));
            LIST_PUSH(scratch, &copies[code->site_of[i]], own);
        }
        for (size_t site = 0; site < code->sites.count; site++)
            find_loops(&by_site[site], copies[site]);
    }
    arena_destroy(scratch);
    return by_site;
}
