#include "rewrite/rewrite.h"

#include "ptx/parse.h"

const char *rewrite_space_name(const struct rewrite *rewrite)
{
    static const char *const SPACES[] = {
        [BLOCK_PARAM] = "param", [BLOCK_CONSTANT] = "const", [BLOCK_GLOBAL] = "global"};
    return SPACES[rewrite->space];
}

bool rewrite_can_edit(const struct rewrite *rewrite, const struct function *function)
{
    return rewrite->functions[function - rewrite->module->functions.items] &&
           (function->is_kernel || rewrite->space != BLOCK_PARAM);
}

bool rewrite_asks_once(const struct rewrite *rewrite, const struct function *kernel)
{
    for (size_t i = 0; i < rewrite->fetches->count; i++)
        if (rewrite->pastes[i].asked_tables.count && rewrite->fetches->items[i].function == kernel)
            return true;
    return false;
}

body_list rewrite_bodies(struct arena *arena, const struct rewrite *rewrite)
{
    body_list bodies = {0};
    for (size_t i = 0; i < rewrite->fetches->count; i++) {
        const struct body *body = rewrite->pastes[i].body;
        bool known = !body;
        LIST_EACH (each, &bodies)
            known |= *each == body;
        if (!known)
            LIST_PUSH(arena, &bodies, body);
    }
    return bodies;
}

static size_t count_occurrences(struct span text, const char *needle)
{
    size_t count = 0;
    for (const char *found; (found = span_find(text, needle)); count++)
        text = span_between(found + 1, span_end(text));
    return count;
}

static size_t count_fetches(const struct module *module)
{
    size_t count = 0;
    LIST_EACH (function, &module->functions)
        count += function_count_fetches(function);
    return count;
}

/* How many fetch instructions a function has once the bodies are pasted. */
static size_t count_after_pasting(const struct rewrite *rewrite, const struct function *function)
{
    size_t count = function_count_fetches(function);
    LIST_EACH (fetch, rewrite->fetches) {
        struct paste paste = rewrite->pastes[fetch - rewrite->fetches->items];
        if (fetch->function != function || !paste.body)
            continue;
        if (!paste.calls || paste.calls == fetch)
            count += count_occurrences(paste.body->code, "TC_HARDWARE") + paste.body->fetches;
        count--;
    }
    return count;
}

/* ptxas would assemble a half-substituted kernel without a word, so read the result back. */
static bool check_fetches_left(const struct rewrite *rewrite, struct span ptx, struct error *err)
{
    size_t expected = 0;
    LIST_EACH (function, &rewrite->module->functions)
        expected += count_after_pasting(rewrite, function);
    LIST_EACH (kernel, &rewrite->kernels)
        if (rewrite_asks_once(rewrite, kernel->function))
            expected += (rewrite->omits_fallback ? 0 : function_count_fetches(kernel->function)) +
                        (kernel->splits ? count_after_pasting(rewrite, kernel->function) : 0);
    struct arena *scratch = arena_create();
    body_list bodies = rewrite_bodies(scratch, rewrite);
    LIST_EACH (body, &bodies)
        expected += (*body)->helper_fetches;
    struct module rewritten;
    bool ok = module_parse(scratch, ptx, &rewritten, err);
    if (ok && count_fetches(&rewritten) != expected)
        ok = error_set(err, ERROR_SYSTEM, "%zu texture fetches are left where %zu should be",
                       count_fetches(&rewritten), expected);
    arena_destroy(scratch);
    return ok;
}

bool rewrite_apply(struct arena *arena, const struct rewrite *rewrite, struct span *ptx,
                   struct error *err)
{
    struct arena *scratch = arena_create();
    struct edits edits = {.arena = scratch};
    LIST_EACH (pass, &rewrite->passes)
        (*pass)(&edits, rewrite);
    *ptx = span_of(span_copy(arena, edits_apply(&edits, rewrite->module->text)));
    arena_destroy(scratch);
    return check_fetches_left(rewrite, *ptx, err);
}
