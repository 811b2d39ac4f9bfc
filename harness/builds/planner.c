#include "builds/planner.h"

#include "rewrite/operands.h"

enum { UNIFORM_CACHE_BYTES = 2048 };

static int compare_busiest_first(const void *a, const void *b)
{
    const struct site_outcome *first = *(const struct site_outcome *const *)a,
                              *second = *(const struct site_outcome *const *)b;
    int by_count = (first->fetches < second->fetches) - (first->fetches > second->fetches);
    return by_count ? by_count : (first > second) - (first < second);
}

/* A lone site's cost is the whole cost. With no counts, the busiest of many cannot be told. */
static void add_site_ablations(struct arena *arena, const struct workload *workload,
                               const struct outcome *outcome, struct build_plan *plan)
{
    LIST(const struct site_outcome *) busy = {0};
    LIST_EACH (site, &outcome->sites)
        if (!site->kept && site->fetches != 0)
            LIST_PUSH(arena, &busy, site);
    size_t wanted = workload->plan->all_sites ? busy.count : BUSIEST_SITES;
    if (busy.count < 2 || (busy.count > wanted && isnan(busy.items[0]->fetches)))
        return;
    LIST_SORT(&busy, compare_busiest_first);
    for (size_t i = 0; i < busy.count && i < wanted; i++) {
        size_t site = (size_t)(busy.items[i] - outcome->sites.items);
        bool *sites = ARENA_NEW(arena, bool, outcome->sites.count);
        sites[site] = true;
        LIST_PUSH(arena, &plan->ablations, (struct ablation_plan){.site = site, .sites = sites});
    }
}

struct build_plan planner_choose(struct arena *arena, const struct workload *workload,
                                 const struct outcome *outcome)
{
    struct build_plan plan = {0};
    if (!workload->code.fetches.count)
        return plan;
    LIST_EACH (variant, &workload->plan->variants) {
        const struct variant_kind *kind = kind_of(variant);
        if (kind->body && !kind->guards)
            LIST_PUSH(arena, &plan.alternatives,
                      (struct alternative_plan){.variant = variant, .kind = kind});
    }
    if (kinds_need_dummy(workload->plan)) {
        LIST_PUSH(arena, &plan.ablations,
                  (struct ablation_plan){.site = ALL_SITES, .sites = workload->replaced});
        add_site_ablations(arena, workload, outcome, &plan);
    }
    return plan;
}

/* Varying the constant loads is a last resort. Where the kernel itself has them on the uniform
 * path, it saves time that is none of the fetches'. */
static size_t count_forms(const struct kernel_code *code)
{
    const struct module *module = &code->program->module;
    if (!operands_indexes_constants(module, code->reach))
        return PLAIN_FORMS;
    return module_constant_bytes(module, code->reach) > UNIFORM_CACHE_BYTES ? GUARD_FORM_COUNT
                                                                            : UNVARIED_FORMS;
}

static const struct build *request_as(struct builder *builder, enum kind_number kind,
                                      struct build_request request)
{
    request.kind = &KINDS[kind];
    return builder_request(builder, request);
}

static void request_ablation(struct builder *builder, struct ablation_plan *ablation, size_t forms,
                             bool spreads)
{
    struct build_request request = {
        .sites = ablation->sites, .tape = ablation->tape, .spreads = spreads};
    if (ablation->needs_flat || (ablation->is_lean && !ablation->tape))
        ablation->flat = request_as(builder, KIND_FLAT, request);
    if (ablation->tape)
        ablation->taped_kernel = request_as(builder, KIND_TAPED_KERNEL, request);
    ablation->forms = forms;
    for (size_t form = 0; form < forms; form++) {
        request.form = &GUARD_FORMS[form];
        ablation->once[form] = request_as(builder, KIND_DUMMY, request);
        if (!ablation->is_lean)
            ablation->twice[form] = request_as(builder, KIND_DOUBLED_GUARD, request);
        if (ablation->tape)
            ablation->doubled_tape[form] = request_as(builder, KIND_DOUBLED_TAPE, request);
    }
}

void planner_request(struct builder *builder, const struct workload *workload,
                     struct build_plan *plan)
{
    size_t forms = plan->ablations.count ? count_forms(&workload->code) : 0;
    LIST_EACH (ablation, &plan->ablations)
        if (!ablation->dropped)
            request_ablation(builder, ablation, forms, plan->spreads);
    LIST_EACH (alternative, &plan->alternatives) {
        struct build_request request = {.kind = alternative->kind,
                                        .sites = workload->replaced,
                                        .users_file = alternative->variant->source,
                                        .spreads = plan->spreads};
        if (alternative->kind->reads_flat)
            request.tape = plan->ablations.items[0].tape;
        alternative->timed = builder_request(builder, request);
        if (alternative->kind->check == VARIANT_CHECK_VALUES)
            alternative->shadow = request_as(builder, KIND_SHADOW, request);
    }
}
