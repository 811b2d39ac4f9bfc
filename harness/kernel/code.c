#include "kernel/code.h"

#include "base/text.h"
#include "kernel/claims.h"

#include <string.h>
#include <sys/param.h>

static void review_sites(const struct kernel_code *code, struct outcome *outcome)
{
    if (!code->fetches.count)
        outcome_find(outcome, "no-fetch", (struct about){0}, FACTS(.cause = "removed"));
    bool is_ptx = code->program->compiler == COMPILER_PTX, inferred = false;
    LIST_EACH (site, &code->sites) {
        struct about about = {site->name, NULL};
        inferred |= site->inferred;
        if (site->names.count > 1)
            outcome_find(outcome, "ambiguous-site", about,
                         FACTS(.cause = is_ptx ? "merged_in_ptx" : "merged"));
        else if (!site->line)
            outcome_find(outcome, "ambiguous-site", about,
                         FACTS(.cause = "no_line", .more = {NUMBER("count", site->fetches.count)}));
    }
    if (inferred)
        outcome_find(outcome, "ambiguous-site", (struct about){0}, FACTS(.cause = "inferred"));
}

static bool apply_setting(struct arena *arena, struct kernel_code *code,
                          const struct claims *claims, const struct site_setting *setting,
                          struct error *err)
{
    bool known = false;
    struct text names = {.arena = arena};
    LIST_EACH (claim, &claims->list)
        known |= strcmp(claim->name, setting->name) == 0;
    LIST_EACH (site, &code->sites) {
        text_format(&names, "%s%s", names.length ? ", " : "", site->name);
        bool named = strcmp(site->name, setting->name) == 0;
        LIST_EACH (name, &site->names)
            named |= strcmp(*name, setting->name) == 0;
        const struct site_setting **slot = &code->settings[site - code->sites.items];
        if (named && (!*slot || setting->keep || setting->fixes_value))
            *slot = setting;
        known |= named;
    }
    return known ||
           error_set(err, ERROR_INPUT, "sites.%s: there is no such site. The sites are: %s",
                     setting->name, names.length ? text_string(&names) : "none");
}

static void list_sites(struct arena *arena, struct kernel_code *code, struct outcome *outcome)
{
    code->site_of = ARENA_NEW(arena, size_t, code->fetches.count);
    for (size_t i = 0; i < code->sites.count; i++) {
        const struct site *site = &code->sites.items[i];
        LIST_EACH (fetch, &site->fetches)
            code->site_of[*fetch] = i;
        LIST_PUSH(outcome->arena, &outcome->sites,
                  (struct site_outcome){.site = site,
                                        .kept = code->settings[i] && code->settings[i]->keep,
                                        .fetches = NAN,
                                        .outside = NAN,
                                        .cost = NO_COST});
    }
}

/* Machine code has no lines, and so no sites. */
static bool describe_machine_code(const struct kernel_code *code, site_setting_list settings,
                                  struct outcome *outcome, struct error *err)
{
    const struct program *program = code->program;
    if (settings.count)
        return error_set(err, ERROR_INPUT, "sites.%s: a .cubin has no sites; they need PTX",
                         settings.items[0].name);
    if (kernel_code_machine_fetches(code) == 0)
        outcome_find(outcome, "no-fetch", (struct about){0}, FACTS(.cause = "machine_code"));
    else
        outcome_find(outcome, "no-ptx", (struct about){0},
                     FACTS(.more = {NUMBER("built_for", program->cubin->arch),
                                    NUMBER("arch", program_arch_number(program))}));
    return true;
}

bool kernel_code_find(struct arena *arena, const struct program *program, kernel_list kernels,
                      site_setting_list settings, struct kernel_code *code, struct outcome *outcome,
                      struct error *err)
{
    const struct module *module = &program->module;
    *code =
        (struct kernel_code){.program = program,
                             .kernels = kernels,
                             .reach = module_reach(arena, module, kernels.items, kernels.count)};
    if (program->cubin)
        return describe_machine_code(code, settings, outcome, err);
    struct claims claims = {0};
    if (!fetch_find_all(arena, module, code->reach.functions, &code->fetches, err) ||
        !claims_add_marks(arena, program, &claims, err))
        return false;
    if (code->fetches.count > MOST_FETCHES)
        return error_set(err, ERROR_INPUT, "the kernel has %zu fetch instructions; the limit is %d",
                         code->fetches.count, MOST_FETCHES);
    string_list named = {0};
    LIST_EACH (setting, &settings) {
        LIST_PUSH(arena, &named, setting->name);
        if (setting->file && !claims_add_range(arena, program, &claims, setting, err))
            return false;
    }
    const char *ptx_path =
        program->compiler == COMPILER_PTX ? program->sources.files.items[0].path : NULL;
    code->sites = sites_find(arena, &(struct site_request){module, &code->fetches, program->files,
                                                           claims.list, ptx_path, named});
    if (code->sites.count > MOST_SITES)
        return error_set(err, ERROR_INPUT,
                         "the kernel has %zu sites; the limit is %d. Join them with marks or `at`",
                         code->sites.count, MOST_SITES);
    code->settings = ARENA_NEW(arena, const struct site_setting *, code->sites.count);
    LIST_EACH (setting, &settings)
        if (!apply_setting(arena, code, &claims, setting, err))
            return false;
    list_sites(arena, code, outcome);
    review_sites(code, outcome);
    return claims_find_dead(program, kernels, &claims, outcome, err);
}

kernel_list kernel_code_launched(struct arena *arena, const struct plan *plan, bool setup)
{
    kernel_list kernels = {0};
    LIST_EACH (launch, &plan->launches) {
        bool wanted = setup || !launch->setup;
        LIST_EACH (kernel, &kernels)
            wanted &= *kernel != launch->kernel;
        if (wanted)
            LIST_PUSH(arena, &kernels, launch->kernel);
    }
    return kernels;
}

const bool *kernel_code_fetches_of(struct arena *arena, const struct kernel_code *code,
                                   const bool *sites)
{
    bool *fetches = ARENA_NEW(arena, bool, code->fetches.count);
    for (size_t i = 0; i < code->fetches.count; i++)
        fetches[i] = sites[code->site_of[i]];
    return fetches;
}

long kernel_code_machine_fetches(const struct kernel_code *code)
{
    const struct cubin *cubin = code->program->cubin;
    long fetches = 0;
    LIST_EACH (kernel, &code->kernels)
        fetches += cubin_count_fetches(cubin, cubin_kernel(cubin, (*kernel)->name));
    return fetches;
}

static struct resources resources_of(const struct cubin *cubin, struct span kernel,
                                     const struct job *job)
{
    if (!cubin)
        return assemble_resources(job, kernel);
    const struct cubin_function *function = cubin_kernel(cubin, kernel);
    return (struct resources){.registers = function->registers,
                              .stack_bytes = function->stack_bytes,
                              .shared_bytes = (long)function->shared_bytes};
}

struct resources kernel_code_resources(const struct kernel_code *code, const struct job *job)
{
    struct resources most = {0};
    LIST_EACH (kernel, &code->kernels) {
        struct resources each = resources_of(code->program->cubin, (*kernel)->name, job);
        most.registers = MAX(most.registers, each.registers);
        most.spill_bytes = MAX(most.spill_bytes, each.spill_bytes);
        most.stack_bytes = MAX(most.stack_bytes, each.stack_bytes);
        most.shared_bytes = MAX(most.shared_bytes, each.shared_bytes);
    }
    if (code->program->cubin)
        most.spill_bytes = most.constant_bytes = RESOURCE_UNKNOWN;
    else
        most.constant_bytes = (long)module_constant_bytes(&code->program->module, code->reach);
    return most;
}
