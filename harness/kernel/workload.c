#include "kernel/workload.h"

#include "kernel/sampling.h"

static bool can_hold(const struct texture_format *format, const double *value)
{
    char texel[LARGEST_TEXEL];
    bool whole = true;
    for (int channel = 0; channel < format_channels(format); channel++)
        whole &= value[channel] == round(value[channel]);
    bool fractions = format->kind == TEXEL_FLOAT || PACKINGS[format->packing].holds_floats;
    return format_pack(format, value, texel, NULL) && (fractions || whole);
}

static bool check_fixed_values(struct arena *arena, const struct workload *workload,
                               struct error *err)
{
    const struct kernel_code *code = &workload->code;
    for (size_t i = 0; i < code->sites.count; i++) {
        const struct site_setting *setting = code->settings[i];
        if (!setting || !setting->fixes_value)
            continue;
        struct binding all = binding_of_site(arena, &code->sites.items[i], workload->bindings);
        if (!all.textures.count || !binding_has_one_format(workload->plan, &all))
            continue;
        const struct texture_plan *texture = &workload->plan->textures.items[all.textures.items[0]];
        if (!can_hold(&texture->format, setting->value))
            return error_set(
                err, ERROR_INPUT,
                "sites.%s: `value` is in stored units, and the texture of %s (%s) cannot "
                "hold it",
                setting->name, texture->where, texture->label);
    }
    return true;
}

struct workload *workload_create(struct arena *arena, const struct plan *plan,
                                 struct outcome *outcome, struct error *err)
{
    struct workload *workload = ARENA_NEW(arena, struct workload, 1);
    struct kernel_code *code = &workload->code;
    workload->plan = plan;
    if (!kernel_code_find(arena, plan->program, kernel_code_launched(arena, plan, false),
                          plan->sites, code, outcome, err) ||
        !(workload->bindings = binding_guess(arena, plan, code, err)))
        return NULL;
    sampling_review(plan, outcome);
    workload->points = points_find(arena, &plan->program->module, code->reach.functions);
    workload->replaced = ARENA_NEW(arena, bool, code->sites.count);
    for (size_t i = 0; i < code->sites.count; i++)
        workload->replaced[i] = !outcome->sites.items[i].kept;
    return check_fixed_values(arena, workload, err) ? workload : NULL;
}
