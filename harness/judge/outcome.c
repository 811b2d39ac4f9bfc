#include "judge/outcome.h"

#include <string.h>

struct outcome outcome_start(struct arena *arena)
{
    return (struct outcome){.arena = arena,
                            .cost = NO_COST,
                            .miss_cost = NO_ESTIMATE,
                            .ratio = NO_ESTIMATE,
                            .noise = NO_ESTIMATE,
                            .work_difference = NAN,
                            .clock_mhz = NAN,
                            .events_us = NO_ESTIMATE,
                            .events_ratio = NO_ESTIMATE,
                            .recorded_us = NAN};
}

struct variant_outcome *outcome_variant(struct outcome *outcome, const char *name)
{
    LIST_EACH (variant, &outcome->variants)
        if (strcmp((*variant)->name, name) == 0)
            return *variant;
    struct variant_outcome *added = ARENA_NEW(outcome->arena, struct variant_outcome, 1);
    *added = (struct variant_outcome){.name = name,
                                      .occupancy = NAN,
                                      .worst_error = NAN,
                                      .time_us = NO_ESTIMATE,
                                      .ratio = NO_ESTIMATE,
                                      .counters = {NAN, NAN, NAN, NAN}};
    LIST_PUSH(outcome->arena, &outcome->variants, added);
    return added;
}

static bool same(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

struct facts facts_with(struct facts facts, const char *name, const char *text)
{
    struct fact *free = facts.more;
    while (free->name)
        free++;
    *free = (struct fact)TEXT(name, text);
    return facts;
}

static bool same_facts(const struct facts *a, const struct facts *b)
{
    for (size_t i = 0; i < COUNT_OF(a->more); i++)
        if (!same(a->more[i].text, b->more[i].text) || a->more[i].number != b->more[i].number)
            return false;
    return same(a->cause, b->cause) && same(a->reason, b->reason);
}

void outcome_find(struct outcome *outcome, const char *code, struct about about, struct facts facts)
{
    if (facts.reason)
        facts.reason = span_copy(outcome->arena, span_trim(span_of(facts.reason)));
    LIST_EACH (known, &outcome->findings)
        if (same(known->code, code) && same(known->about.site, about.site) &&
            same(known->about.variant, about.variant) && same_facts(&known->facts, &facts))
            return;
    LIST_PUSH(outcome->arena, &outcome->findings, (struct finding){code, about, facts});
}

void outcome_check(struct outcome *outcome, struct about about, struct check check)
{
    check.about = about;
    LIST_PUSH(outcome->arena, &outcome->checks, check);
}
