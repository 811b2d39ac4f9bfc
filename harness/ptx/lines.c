#include "ptx/lines.h"

#include "base/text.h"
#include "ptx/tokens.h"

enum { DEEPEST_CHAIN = 64, MOST_STEPS = 4096 };

struct loc {
    struct position here;
    struct position caller; /* file 0 if it was not inlined */
    const struct statement *statement;
};

struct lines {
    const struct function *function;
    const struct statement **latest; /* for each statement, the .loc in force */
    LIST(struct loc) links;          /* sorted; the first .loc for each (here, caller) */
};

static struct position read_position(struct span *words)
{
    struct position position;
    position.file = span_integer(token_next_word(words));
    position.line = span_integer(token_next_word(words));
    position.column = span_integer(token_next_word(words));
    return position;
}

struct position lines_position(const struct statement *loc)
{
    struct span words = loc->operands;
    return read_position(&words);
}

/* What follows `keyword` in a .loc. */
static struct span after(const struct statement *loc, const char *keyword)
{
    struct span words = loc->operands;
    while (words.length && !span_is(token_next_word(&words), keyword))
        continue;
    return words;
}

static struct loc read_loc(const struct statement *statement)
{
    struct span caller = after(statement, "inlined_at");
    return (struct loc){lines_position(statement), read_position(&caller), statement};
}

static int compare_positions(struct position a, struct position b)
{
    if (a.file != b.file)
        return a.file < b.file ? -1 : 1;
    if (a.line != b.line)
        return a.line < b.line ? -1 : 1;
    return (a.column > b.column) - (a.column < b.column);
}

static int compare_links(const struct loc *a, const struct loc *b)
{
    int order = compare_positions(a->here, b->here);
    return order ? order : compare_positions(a->caller, b->caller);
}

static int compare_locs(const void *left, const void *right)
{
    const struct loc *a = left, *b = right;
    int order = compare_links(a, b);
    return order ? order : (a->statement > b->statement) - (a->statement < b->statement);
}

struct lines *lines_create(struct arena *arena, const struct function *function)
{
    struct lines *lines = ARENA_NEW(arena, struct lines, 1);
    lines->function = function;
    lines->latest = ARENA_NEW(arena, const struct statement *, function->statements.count);
    const struct statement *latest = NULL;
    LIST_EACH (statement, &function->statements) {
        if (statement->kind == STATEMENT_LOC) {
            latest = statement;
            LIST_PUSH(arena, &lines->links, read_loc(statement));
        }
        lines->latest[statement - function->statements.items] = latest;
    }
    LIST_SORT(&lines->links, compare_locs);
    struct loc *links = lines->links.items;
    size_t kept = 0;
    for (size_t i = 0; i < lines->links.count; i++)
        if (kept == 0 || compare_links(&links[kept - 1], &links[i]) != 0)
            links[kept++] = links[i];
    lines->links.count = kept;
    return lines;
}

struct search {
    struct arena *arena;
    const struct lines *lines;
    const struct statement *before; /* only a .loc that came earlier can be referred to */
    struct position path[DEEPEST_CHAIN];
    size_t steps;
    chain_list found;
};

static void keep_path(struct search *search, size_t depth)
{
    chain *kept = LIST_ADD(search->arena, &search->found);
    for (size_t i = 0; i < depth; i++)
        LIST_PUSH(search->arena, kept, search->path[i]);
}

static int compare_with_position(const void *link, const void *position)
{
    return compare_positions(((const struct loc *)link)->here, *(const struct position *)position);
}

/* Recurses no deeper than DEEPEST_CHAIN. */
static void climb(struct search *search, struct position position, size_t depth)
{
    if (++search->steps > MOST_STEPS)
        return;
    if (!position.file || depth == DEEPEST_CHAIN) {
        keep_path(search, depth);
        return;
    }
    search->path[depth] = position;
    const struct lines *lines = search->lines;
    bool known = false;
    for (size_t i = LIST_LOWER_BOUND(&lines->links, &position, compare_with_position);
         i < lines->links.count && !compare_positions(lines->links.items[i].here, position); i++) {
        if (lines->links.items[i].statement < search->before) {
            known = true;
            climb(search, lines->links.items[i].caller, depth + 1);
        }
    }
    if (!known)
        keep_path(search, depth + 1);
}

static const struct statement *loc_of(const struct lines *lines, const struct statement *statement)
{
    return lines->latest[statement - lines->function->statements.items];
}

chain_list lines_chains(struct arena *arena, const struct lines *lines,
                        const struct statement *instruction)
{
    const struct statement *statement = loc_of(lines, instruction);
    if (!statement)
        return (chain_list){0};
    struct search search = {.arena = arena, .lines = lines};
    struct loc loc = read_loc(statement);
    size_t depth = 0;
    search.path[depth++] = loc.here;
    /* Links that are spelt out stand directly above, and are certain. */
    while (depth < DEEPEST_CHAIN && statement > lines->function->statements.items &&
           statement[-1].kind == STATEMENT_LOC &&
           compare_positions(lines_position(statement - 1), loc.caller) == 0) {
        loc = read_loc(--statement);
        search.path[depth++] = loc.here;
    }
    search.before = statement;
    climb(&search, loc.caller, depth);
    return search.steps > MOST_STEPS ? (chain_list){0} : search.found;
}

struct span lines_function(struct arena *arena, const struct module *module,
                           const struct lines *lines, const struct statement *instruction)
{
    const struct statement *loc = loc_of(lines, instruction);
    struct span words = loc ? after(loc, "function_name") : (struct span){0};
    struct span label = token_next_word(&words);
    struct text name = {.arena = arena};
    LIST_EACH (string, &module->strings) {
        if (span_compare(string->label, label) != 0)
            continue;
        for (struct span rest = string->bytes; rest.length;) {
            struct span word = token_next_word(&rest);
            char byte = (char)span_integer(word);
            if (byte)
                text_add(&name, (struct span){&byte, 1});
            else if (!span_is(word, ".b8"))
                break;
        }
    }
    return text_span(&name);
}
