/* An outcome as the tables of lua/texcost/result/schema.lua. */
#include "bind/outcome.h"

#include "bind/values.h"

void bind_set_estimate(lua_State *L, const char *key, struct estimate estimate)
{
    if (isnan(estimate.value))
        return;
    lua_newtable(L);
    bind_set_number(L, "value", estimate.value);
    bind_set_number(L, "low", estimate.low);
    bind_set_number(L, "high", estimate.high);
    lua_setfield(L, -2, key);
}

/* If any of the overheads is NaN, so is one of the two that are tested here. */
static void set_overheads(lua_State *L, const struct overheads *overheads)
{
    if (!overheads || isnan(overheads->block_us + overheads->thread_bias_us))
        return;
    lua_newtable(L);
    bind_set_number(L, "launch_us", overheads->launch_us);
    bind_set_number(L, "block_us", overheads->block_us);
    bind_set_number(L, "gap_us", overheads->gap_us);
    bind_set_number(L, "thread_bias_us", overheads->thread_bias_us);
    lua_setfield(L, -2, "overheads");
}

static void set_cost(lua_State *L, struct cost cost)
{
    bind_set_estimate(L, "cost", cost.share);
    const char *basis = cost.flat_basis ? "flat" : "data";
    if (!isnan(cost.share.value))
        bind_set_string(L, "cost_basis", cost.from_machine_code ? "machine-code" : basis);
}

static void set_numbers(lua_State *L, const char *key, const double *values, size_t count)
{
    if (!count)
        return;
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        lua_pushnumber(L, values[i]);
        bind_append(L);
    }
    lua_setfield(L, -2, key);
}

static void set_subject(lua_State *L, struct about about, const struct facts *facts)
{
    bind_set_string(L, "site", about.site);
    bind_set_string(L, "variant", about.variant);
    lua_newtable(L);
    bind_set_string(L, "cause", facts->cause);
    bind_set_string(L, "reason", facts->reason);
    for (const struct fact *fact = facts->more; fact->name; fact++)
        if (fact->text)
            bind_set_string(L, fact->name, fact->text);
        else
            bind_set_number(L, fact->name, fact->number);
    lua_setfield(L, -2, "facts");
}

void bind_set_resources(lua_State *L, struct resources resources)
{
    bind_set_integer(L, "registers", resources.registers);
    if (resources.spill_bytes != RESOURCE_UNKNOWN)
        bind_set_integer(L, "spill_bytes", resources.spill_bytes);
    bind_set_integer(L, "stack_bytes", resources.stack_bytes);
    bind_set_integer(L, "shared_bytes", resources.shared_bytes);
    if (resources.constant_bytes != RESOURCE_UNKNOWN)
        bind_set_integer(L, "constant_bytes", resources.constant_bytes);
}

void bind_set_site(lua_State *L, const struct site *site)
{
    bind_set_string(L, "name", site->name);
    bind_set_string(L, "file", site->file);
    if (site->line)
        bind_set_integer(L, "line", site->line);
    bind_set_string(L, "function", site->function);
    bind_set_string(L, "texel", site->texel);
    bind_set_integer(L, "instructions", (lua_Integer)site->fetches.count);
}

void bind_set_findings(lua_State *L, const finding_list *findings)
{
    lua_newtable(L);
    LIST_EACH (finding, findings) {
        lua_newtable(L);
        bind_set_string(L, "code", finding->code);
        set_subject(L, finding->about, &finding->facts);
        bind_append(L);
    }
    lua_setfield(L, -2, "findings");
}

static void set_sites(lua_State *L, const struct outcome *outcome)
{
    lua_newtable(L);
    LIST_EACH (site, &outcome->sites) {
        lua_newtable(L);
        bind_set_site(L, site->site);
        bind_set_boolean(L, "kept", site->kept);
        bind_set_string(L, "texture", site->texture);
        if (!isnan(site->fetches))
            bind_set_integer(L, "fetches", (lua_Integer)site->fetches);
        bind_set_number(L, "outside", site->outside);
        set_numbers(L, "constant", site->constant.items, site->constant.count);
        set_cost(L, site->cost);
        bind_append(L);
    }
    lua_setfield(L, -2, "sites");
}

static void push_variant(lua_State *L, const struct variant_outcome *variant)
{
    lua_newtable(L);
    if (variant->resources.registers)
        bind_set_resources(L, variant->resources);
    bind_set_number(L, "occupancy", variant->occupancy);
    bind_set_number(L, "worst_error", variant->worst_error);
    if (!isnan(variant->worst_error))
        bind_set_boolean(L, "matches", variant->worst_error <= 1);
    bind_set_estimate(L, "time_us", variant->time_us);
    bind_set_estimate(L, "ratio", variant->ratio);
    set_numbers(L, "samples_us", variant->samples_us.items, variant->samples_us.count);
    if (isnan(variant->counters.dram_bytes) && isnan(variant->counters.l2_hit_rate) &&
        isnan(variant->counters.float_instructions))
        return;
    lua_newtable(L);
    bind_set_number(L, "l1_hit_rate", variant->counters.l1_hit_rate);
    bind_set_number(L, "l2_hit_rate", variant->counters.l2_hit_rate);
    bind_set_number(L, "dram_bytes", variant->counters.dram_bytes);
    bind_set_number(L, "float_instructions", variant->counters.float_instructions);
    lua_setfield(L, -2, "counters");
}

static void set_checks(lua_State *L, const struct outcome *outcome)
{
    static const char *const VERDICTS[] = {[CHECK_PASSED] = "passed",
                                           [CHECK_FAILED] = "failed",
                                           [CHECK_NOT_CHECKABLE] = "not-checkable"};
    lua_newtable(L);
    LIST_EACH (check, &outcome->checks) {
        lua_newtable(L);
        bind_set_string(L, "name", check->name);
        bind_set_string(L, "outcome", VERDICTS[check->verdict]);
        set_subject(L, check->about, &check->facts);
        bind_append(L);
    }
    lua_setfield(L, -2, "checks");
}

void bind_push_outcome(lua_State *L, const struct outcome *outcome)
{
    lua_newtable(L);
    bind_set_string(L, "status", outcome->rounds ? "ok" : "untimed");
    set_sites(L, outcome);
    set_checks(L, outcome);
    bind_set_findings(L, &outcome->findings);
    lua_newtable(L);
    LIST_EACH (variant, &outcome->variants) {
        push_variant(L, *variant);
        lua_setfield(L, -2, (*variant)->name);
    }
    lua_setfield(L, -2, "variants");
    if (!outcome->rounds)
        return;
    set_cost(L, outcome->cost);
    bind_set_estimate(L, "miss_cost", outcome->miss_cost);
    bind_set_estimate(L, "ratio", outcome->ratio);
    bind_set_estimate(L, "noise", outcome->noise);
    bind_set_number(L, "work_difference", outcome->work_difference);
    bind_set_number(L, "clock_mhz", round(outcome->clock_mhz));
    bind_set_estimate(L, "events_us", outcome->events_us);
    bind_set_estimate(L, "events_ratio", outcome->events_ratio);
    bind_set_number(L, "recorded_us", outcome->recorded_us);
    set_overheads(L, outcome->overheads);
    bind_set_integer(L, "rounds", (lua_Integer)outcome->rounds);
    bind_set_integer(L, "texture_bytes", (lua_Integer)outcome->texture_bytes);
    bind_set_integer(L, "footprint_bytes", (lua_Integer)outcome->footprint_bytes);
}
