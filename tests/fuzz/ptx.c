/* Any bytes as a .ptx file, through every stage that comes before ptxas. */
#include "fuzz.h"

#include "ptx/parse.h"
#include "ptx/references.h"
#include "ptx/sites.h"
#include "rewrite/body.h"
#include "rewrite/counting.h"
#include "rewrite/declare.h"
#include "rewrite/operands.h"
#include "rewrite/paste.h"
#include "rewrite/registers.h"
#include "rewrite/tape_follow.h"
#include "rewrite/tape_record.h"

static void find_sites(struct arena *arena, const struct module *module, const fetch_list *fetches)
{
    struct site_request request = {module, fetches, .ptx_path = "fuzz.ptx"};
    LIST_EACH (file, &module->files)
        LIST_PUSH(arena, &request.files, (struct user_file){file->number, file->path});
    LIST_PUSH(arena, &request.claims, (struct claim){"mark", 1, 9, 8, 10, false});
    LIST_PUSH(arena, &request.claims, (struct claim){"range", 1, 0, 19, 20, false});

    site_list sites = sites_find(arena, &request);
    size_t placed = 0;
    LIST_EACH (site, &sites)
        placed += site->fetches.count;
    REQUIRE(placed == fetches->count);
}

static void rewrite_all(struct arena *arena, struct rewrite *rewrite)
{
    struct body *body = ARENA_NEW(arena, struct body, 1);
    *body = (struct body){span_of("9.0"), span_of(""),
                          span_of("ld.TC_SPACE.b32 %tc_out0, [TC_OWN];\nTC_HARDWARE;\n"),
                          .stores = false};
    struct paste *pastes = ARENA_NEW(arena, struct paste, rewrite->fetches->count);
    for (size_t i = 0; i < rewrite->fetches->count; i++)
        pastes[i] = (struct paste){i % 3 == 2 ? NULL : body, 8 * i, .keeps_constants = i % 2 == 1};
    rewrite->pastes = pastes;

    struct span ptx;
    struct error err;
    static rewrite_pass *dummy[] = {declare_block, declare_helpers, registers_fix,
                                    operands_keep, paste_dummies,   operands_vary_loads};
    rewrite->passes = (pass_list){dummy, COUNT_OF(dummy)};
    rewrite->space = BLOCK_PARAM;
    (void)rewrite_apply(arena, rewrite, &ptx, &err);

    struct points *points = ARENA_NEW(arena, struct points, 1);
    *points = points_find(arena, rewrite->module, rewrite->functions);
    rewrite->points = points;
    static rewrite_pass *probe[] = {declare_block, declare_helpers, counting_add, paste_bodies};
    rewrite->passes = (pass_list){probe, COUNT_OF(probe)};
    rewrite->space = BLOCK_GLOBAL;
    (void)rewrite_apply(arena, rewrite, &ptx, &err);
}

/* With every fetch replaced, and every stream in use. */
static void trace_all(struct arena *arena, struct rewrite *rewrite)
{
    struct observation real = {.points = ARENA_NEW(arena, uint64_t, rewrite->points->list.count)};
    for (size_t i = 0; i < rewrite->points->list.count; i++)
        real.points[i] = 1 + i % 3;
    bool *replaced = ARENA_NEW(arena, bool, rewrite->fetches->count);
    for (size_t i = 0; i < rewrite->fetches->count; i++)
        replaced[i] = rewrite->pastes[i].body;
    decision_list decisions;
    (void)decisions_find(arena,
                         &(struct decision_request){rewrite->module, rewrite->functions,
                                                    rewrite->points, &real, rewrite->fetches,
                                                    replaced, true, .slow_paths = true},
                         &decisions);
    struct tape_format *format = ARENA_NEW(arena, struct tape_format, 1);
    *format = (struct tape_format){.value_bytes = 2, .longest = {99, 99, 99}};
    LIST_EACH (decision, &decisions) {
        size_t number = format->decisions.count;
        LIST_PUSH(arena, &format->decisions,
                  (struct taped_decision){*decision,
                                          decision->is_predicate ? number % 2 : STREAM_VALUES,
                                          number / 2 % 2});
    }
    static rewrite_pass *passes[] = {declare_block, tape_record_survey, tape_record_write,
                                     tape_follow_checking, paste_bodies};
    rewrite->passes = (pass_list){passes, COUNT_OF(passes)};
    rewrite->tape = format;
    struct span ptx;
    struct error err;
    (void)rewrite_apply(arena, rewrite, &ptx, &err);
}

static void examine(struct arena *arena, const struct module *module, const struct function *kernel)
{
    long long threads[3];
    (void)function_directive(kernel, ".maxntid", threads);
    struct reach reach = module_reach(arena, module, &kernel, 1);
    fetch_list fetches = {0};
    struct error err;
    if (!fetch_find_all(arena, module, reach.functions, &fetches, &err))
        return;
    find_sites(arena, module, &fetches);

    struct rewrite rewrite = {
        .module = module, .functions = reach.functions, .fetches = &fetches, .block_bytes = 64};
    LIST_PUSH(arena, &rewrite.kernels,
              (struct rewritten_kernel){kernel, .most_registers = 8, .hold_registers = true});
    rewrite_all(arena, &rewrite);
    trace_all(arena, &rewrite);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create();
    struct span text = {(const char *)data, size};
    struct module module;
    struct body body;
    struct error err;
    if (module_parse(arena, text, &module, &err) &&
        module_parse(arena, references_lower(arena, &module), &module, &err)) {
        LIST_EACH (function, &module.functions)
            if (function->is_kernel && function->body.at)
                examine(arena, &module, function);
        (void)body_extract(arena, text, 1, &body, &err);
    }
    arena_destroy(arena);
    return 0;
}
