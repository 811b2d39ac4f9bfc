#include "ptx/sites.h"

#include "base/demangle.h"
#include "base/file.h"
#include "base/text.h"
#include "ptx/lines.h"

#include <search.h>
#include <string.h>

/* A name that some fetch may go by. Places that share a fetch are joined. */
struct place {
    const char *name;
    const char *file;
    int line;
    bool claimed;
    size_t certain; /* how many fetches can have no other place */
    size_t index, leader;
    string_list names; /* of the places that it leads */
};

struct call {
    const char *function;
    const char *texel;
};

struct finder {
    struct arena *arena;
    const struct site_request *request;
    LIST(struct place *) places;
    void *tree;          /* the same places, for tsearch */
    struct span counted; /* the PTX up to the latest fetch that was named by its line */
    int line_breaks;     /* in that */
    void *readings;      /* for tsearch: each place with each texture that it certainly reads */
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
    struct place **places = finder->places.items;
    while (places[index]->leader != index)
        index = places[index]->leader = places[places[index]->leader]->leader;
    return index;
}

/* A mark's name is one place in any file. */
static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    int order = a->claimed != b->claimed ? a->claimed - b->claimed : strcmp(a->name, b->name);
    return order || a->claimed ? order : strcmp(a->file ? a->file : "", b->file ? b->file : "");
}

static size_t intern(struct finder *finder, struct place place)
{
    struct place **known = tfind(&place, &finder->tree, compare_places);
    if (known && (*known)->file == place.file && place.line < (*known)->line)
        (*known)->line = place.line;
    if (known)
        return (*known)->index;
    struct place *added = ARENA_NEW(finder->arena, struct place, 1);
    *added = place;
    added->index = added->leader = finder->places.count;
    LIST_PUSH(finder->arena, &finder->places, added);
    (void)tsearch(added, &finder->tree, compare_places);
    return added->index;
}

static void leave_to_arena(void *node)
{
    (void)node;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Where the fetch's handle comes from: `arg2`, `arg1@8` for a byte offset, a global's name, or
 * else the register. All but a global need their function's name, if there are several. */
static const char *texture_of(struct arena *arena, const fetch_list *all, const struct fetch *fetch)
{
    struct origin origin = fetch->origin;
    struct text name = {.arena = arena};
    if (!origin.global && all->items[0].function != all->items[all->count - 1].function)
        text_format(&name, "%s:", demangle_name(arena, fetch->function->name));
    if (origin.global) {
        text_format(&name, "%s", demangle_name(arena, origin.global->name));
    } else if (origin.kernel) {
        const struct variable *param = flow_origin_param(origin);
        origin.offset -= param->offset;
        text_format(&name, "arg%td", param - origin.kernel->params.items + 1);
    } else {
        text_add(&name, fetch->handle);
        origin.offset = 0;
    }
    if (origin.offset)
        text_format(&name, "@%zu", origin.offset);
    return text_string(&name);
}

/* The places that the lines allow for a fetch. One may be listed twice. */
static index_list candidates_for(struct arena *scratch, struct finder *finder,
                                 const struct lines *lines, const struct fetch *fetch)
{
    index_list candidates = {0};
    chain_list chains = lines_chains(scratch, lines, fetch->statement);
    LIST_EACH (candidate, &chains) {
        struct place place = place_of_chain(finder, candidate);
        if (place.name)
            LIST_PUSH(scratch, &candidates, intern(finder, place));
    }
    return candidates;
}

/* What is found out about one fetch. */
struct located {
    const struct lines *lines;
    const char *texture;
    int ptx_line; /* set if it has no other line */
    size_t place;
    bool inferred;
};

static const char *reading(struct arena *arena, size_t place, const char *texture)
{
    return arena_format(arena, "%zu %s", place, texture);
}

/* Fetches come in the order of the text, so its lines are counted only once. */
static int line_in_ptx(struct finder *finder, const struct fetch *fetch)
{
    while (span_end(finder->counted) < fetch->statement->opcode.at)
        finder->line_breaks += finder->counted.at[finder->counted.length++] == '\n';
    return finder->line_breaks + 1;
}

/* The first pass over PTX: which textures each place is known to read. A fetch with no line has
 * its texture for a place. */
static void note_texture(struct finder *finder, const struct fetch *fetch, struct located *located)
{
    struct arena *scratch = arena_create();
    located->texture = texture_of(finder->arena, finder->request->fetches, fetch);
    index_list candidates = candidates_for(scratch, finder, located->lines, fetch);
    if (!candidates.count) {
        located->ptx_line = line_in_ptx(finder, fetch);
        struct place texture = {located->texture, finder->request->ptx_path,
                                .line = located->ptx_line};
        LIST_PUSH(scratch, &candidates, intern(finder, texture));
    }
    located->place = candidates.items[0];
    bool certain = true;
    LIST_EACH (candidate, &candidates)
        certain &= *candidate == located->place;
    if (certain) {
        finder->places.items[located->place]->certain++;
        (void)tsearch(reading(finder->arena, located->place, located->texture), &finder->readings,
                      compare_strings);
    }
    arena_destroy(scratch);
}

/* If some of the places are known to read the texture, drops those known to read only others. */
static index_list narrow(struct arena *scratch, const struct finder *finder, index_list candidates,
                         const char *texture)
{
    index_list kept = {0};
    bool matched = false;
    LIST_EACH (candidate, &candidates) {
        bool reads = tfind(reading(scratch, *candidate, texture), &finder->readings,
                           compare_strings) != NULL;
        matched |= reads;
        if (reads || !finder->places.items[*candidate]->certain)
            LIST_PUSH(scratch, &kept, *candidate);
    }
    return matched ? kept : candidates;
}

/* An instruction goes by its own line if it alone reads its texture, or the experiment names it. */
static size_t place_without_line(struct finder *finder, const struct located *located)
{
    if (!finder->request->ptx_path)
        return intern(finder, (struct place){.name = "(no line)"});
    struct place own = place_at_line(finder->arena, finder->request->ptx_path, located->ptx_line);
    bool alone = finder->places.items[located->place]->certain == 1;
    LIST_EACH (name, &finder->request->named)
        alone |= strcmp(*name, own.name) == 0;
    return alone ? intern(finder, own) : located->place;
}

static void place_fetch(struct finder *finder, const struct fetch *fetch, struct located *located)
{
    struct arena *scratch = arena_create();
    index_list all = candidates_for(scratch, finder, located->lines, fetch);
    index_list kept =
        finder->request->ptx_path ? narrow(scratch, finder, all, located->texture) : all;
    located->inferred = kept.count < all.count;
    located->place =
        kept.count ? leader_of(finder, kept.items[0]) : place_without_line(finder, located);
    LIST_EACH (candidate, &kept)
        finder->places.items[leader_of(finder, *candidate)]->leader = located->place;
    arena_destroy(scratch);
}

/* The opcode cannot tell the texel type, but the name of CUDA's inlined function can. */
static struct call read_call(struct finder *finder, const struct lines *lines,
                             const struct fetch *fetch)
{
    static const char *const PREFIXES[] = {"tex1D", "tex2D", "tex3D", "texCubemap"};
    struct arena *arena = finder->arena;
    const char *name = demangle_name(
        arena, lines_function(arena, finder->request->module, lines, fetch->statement));
    const char *argument = strchr(name, '<');
    for (size_t i = 0; argument && i < COUNT_OF(PREFIXES); i++)
        if (span_starts(span_of(name), PREFIXES[i]))
            return (struct call){name,
                                 arena_copy(arena, argument + 1, strcspn(argument + 1, ",>"))};
    return (struct call){span_copy(arena, fetch->statement->opcode), NULL};
}

/* One line may fetch in several ways. `functions` has those that the site has shown so far. */
static void add_call(struct arena *arena, struct site *site, string_list *functions,
                     struct call call)
{
    LIST_PUSH(arena, &site->texels, call.texel);
    LIST_EACH (known, functions)
        if (strcmp(*known, call.function) == 0)
            return;
    LIST_PUSH(arena, functions, call.function);
    if (functions->count == 1) {
        site->function = call.function;
        site->texel = call.texel;
        return;
    }
    site->function = arena_format(arena, "%s, %s", site->function, call.function);
    if (!site->texel || !call.texel || strcmp(site->texel, call.texel) != 0)
        site->texel = NULL;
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
    site->file = finder->places.items[leader]->file;
    site->line = finder->places.items[leader]->line;
    site->claimed = finder->places.items[leader]->claimed;
    site->names = finder->places.items[leader]->names;
    LIST_SORT(&site->names, compare_names);
    struct text name = {.arena = finder->arena};
    LIST_EACH (each, &site->names)
        text_format(&name, "%s%s", name.length ? "+" : "", *each);
    site->name = text_string(&name);
}

site_list sites_find(struct arena *arena, const struct site_request *request)
{
    struct finder finder = {
        .arena = arena, .request = request, .counted.at = request->module->text.at};
    const struct fetch *fetches = request->fetches->items;
    size_t count = request->fetches->count;
    struct located *located = ARENA_NEW(arena, struct located, count);
    for (size_t i = 0; i < count; i++) {
        bool same_function = i > 0 && fetches[i].function == fetches[i - 1].function;
        located[i].lines =
            same_function ? located[i - 1].lines : lines_create(arena, fetches[i].function);
        if (request->ptx_path)
            note_texture(&finder, &fetches[i], &located[i]);
    }
    for (size_t i = 0; i < count; i++)
        place_fetch(&finder, &fetches[i], &located[i]);

    tdestroy(finder.readings, leave_to_arena);
    tdestroy(finder.tree, leave_to_arena);
    for (size_t i = 0; i < finder.places.count; i++) {
        struct place *leader = finder.places.items[leader_of(&finder, i)];
        LIST_PUSH(arena, &leader->names, finder.places.items[i]->name);
    }

    struct site *by_leader = ARENA_NEW(arena, struct site, finder.places.count);
    string_list *functions = ARENA_NEW(arena, string_list, finder.places.count);
    for (size_t i = 0; i < count; i++) {
        size_t leader = leader_of(&finder, located[i].place);
        struct site *site = &by_leader[leader];
        if (!site->name)
            name_site(&finder, leader, site);
        add_call(arena, site, &functions[leader],
                 read_call(&finder, located[i].lines, &fetches[i]));
        LIST_PUSH(arena, &site->fetches, i);
        site->inferred |= located[i].inferred;
    }
    site_list sites = {0};
    for (size_t i = 0; i < finder.places.count; i++)
        if (by_leader[i].name)
            LIST_PUSH(arena, &sites, by_leader[i]);
    LIST_SORT(&sites, compare_sites);
    return sites;
}
