#include "ptx/sites.h"

#include "base/demangle.h"
#include "base/file.h"
#include "base/text.h"
#include "ptx/lines.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A name that some fetch may go by. Places that share a fetch are joined. */
struct place {
    const char *name;
    const char *file;
    int line;
    bool claimed;
    size_t leader;
};

struct finder {
    struct arena *arena;
    const struct site_request *request;
    LIST(struct place) places;
};

static const char *user_path(const struct site_request *request, long long number)
{
    LIST_EACH (file, &request->files)
        if (file->number == number)
            return file->path;
    return NULL;
}

/* Lower is better: an `at`, then a mark on the line itself, then the next mark down. */
static long long claim_rank(const struct claim *claim, long long line)
{
    if (!claim->line)
        return -1;
    return claim->line >= line ? claim->line - line : line + claim->last_line - claim->line;
}

static const struct claim *claim_at(const struct site_request *request, struct position position)
{
    const struct claim *best = NULL;
    LIST_EACH (claim, &request->claims) {
        if (claim->file != position.file || position.line < claim->first_line ||
            position.line > claim->last_line)
            continue;
        claim->reached = true;
        if (!best || claim_rank(claim, position.line) < claim_rank(best, position.line))
            best = claim;
    }
    return best;
}

static struct place place_at_line(struct arena *arena, const char *file, int line)
{
    return (struct place){arena_format(arena, "%s:%d", file_name(file), line), file, .line = line};
}

/* The outermost claim, or else the innermost line of the user's. No name if there is neither. */
static struct place place_of_chain(struct finder *finder, const chain *positions)
{
    struct place place = {0};
    LIST_EACH (position, positions) {
        const char *file = user_path(finder->request, position->file);
        if (!file || position->line <= 0)
            continue;
        const struct claim *claim = claim_at(finder->request, *position);
        if (claim)
            place = (struct place){claim->name, file, (int)position->line, .claimed = true};
        else if (!place.name)
            place = place_at_line(finder->arena, file, (int)position->line);
    }
    return place;
}

static size_t leader_of(const struct finder *finder, size_t index)
{
    while (finder->places.items[index].leader != index)
        index = finder->places.items[index].leader;
    return index;
}

static size_t intern(struct finder *finder, struct place place)
{
    LIST_EACH (known, &finder->places) {
        if (strcmp(known->name, place.name) != 0 || known->claimed != place.claimed ||
            (!place.claimed && known->file != place.file))
            continue;
        if (known->file == place.file && place.line < known->line)
            known->line = place.line;
        return (size_t)(known - finder->places.items);
    }
    place.leader = finder->places.count;
    LIST_PUSH(finder->arena, &finder->places, place);
    return place.leader;
}

static struct place place_without_line(struct finder *finder, const struct fetch *fetch)
{
    const struct site_request *request = finder->request;
    if (!request->ptx_path)
        return (struct place){.name = "(no line)"};
    return place_at_line(finder->arena, request->ptx_path,
                         module_line(request->module, fetch->statement->opcode.at));
}

static size_t place_fetch(struct finder *finder, const struct lines *lines,
                          const struct fetch *fetch)
{
    struct arena *scratch = arena_create();
    chain_list chains = lines_chains(scratch, lines, fetch->statement);
    size_t joined = SIZE_MAX;
    LIST_EACH (candidate, &chains) {
        struct place place = place_of_chain(finder, candidate);
        if (!place.name)
            continue;
        size_t leader = leader_of(finder, intern(finder, place));
        if (joined == SIZE_MAX)
            joined = leader;
        finder->places.items[leader].leader = joined;
    }
    arena_destroy(scratch);
    return joined != SIZE_MAX ? joined : intern(finder, place_without_line(finder, fetch));
}

/* The opcode cannot tell the texel type, but the name of CUDA's inlined function can. */
static void name_function(struct finder *finder, const struct lines *lines,
                          const struct fetch *fetch, struct site *site)
{
    static const char *const PREFIXES[] = {"tex1D", "tex2D", "tex3D", "texCubemap"};
    struct arena *arena = finder->arena;
    const char *name = demangle_name(
        arena, lines_function(arena, finder->request->module, lines, fetch->statement));
    const char *argument = strchr(name, '<');
    site->function = span_copy(arena, fetch->statement->opcode);
    for (size_t i = 0; argument && i < COUNT_OF(PREFIXES); i++) {
        if (span_starts(span_of(name), PREFIXES[i])) {
            site->function = name;
            site->texel = arena_copy(arena, argument + 1, strcspn(argument + 1, ",>"));
        }
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    int order = strcmp(a->file ? a->file : "", b->file ? b->file : "");
    if (!order)
        order = (a->line > b->line) - (a->line < b->line);
    return order ? order : strcmp(a->name, b->name);
}

static void name_site(struct finder *finder, size_t leader, struct site *site)
{
    site->file = finder->places.items[leader].file;
    site->line = finder->places.items[leader].line;
    site->claimed = finder->places.items[leader].claimed;
    for (size_t i = 0; i < finder->places.count; i++)
        if (leader_of(finder, i) == leader)
            LIST_PUSH(finder->arena, &site->names, finder->places.items[i].name);
    if (site->names.count > 1)
        qsort(site->names.items, site->names.count, sizeof(char *), compare_names);
    struct text name = {.arena = finder->arena};
    LIST_EACH (each, &site->names)
        text_format(&name, "%s%s", name.length ? "+" : "", *each);
    site->name = text_string(&name);
}

site_list sites_find(struct arena *arena, const struct site_request *request)
{
    struct finder finder = {.arena = arena, .request = request};
    const struct fetch *fetches = request->fetches->items;
    size_t count = request->fetches->count;
    size_t *places = ARENA_NEW(arena, size_t, count);
    const struct lines **lines = ARENA_NEW(arena, const struct lines *, count);
    for (size_t i = 0; i < count; i++) {
        bool same_function = i > 0 && fetches[i].function == fetches[i - 1].function;
        lines[i] = same_function ? lines[i - 1] : lines_create(arena, fetches[i].function);
        places[i] = place_fetch(&finder, lines[i], &fetches[i]);
    }

    struct site *by_leader = ARENA_NEW(arena, struct site, finder.places.count);
    for (size_t i = 0; i < count; i++) {
        size_t leader = leader_of(&finder, places[i]);
        struct site *site = &by_leader[leader];
        if (!site->name) {
            name_site(&finder, leader, site);
            name_function(&finder, lines[i], &fetches[i], site);
        }
        LIST_PUSH(arena, &site->fetches, i);
    }
    site_list sites = {0};
    for (size_t i = 0; i < finder.places.count; i++)
        if (by_leader[i].name)
            LIST_PUSH(arena, &sites, by_leader[i]);
    if (sites.count)
        qsort(sites.items, sites.count, sizeof(struct site), compare_sites);
    return sites;
}
