/* One case on its way to the race. Private to this folder. */
#pragma once

#include "measure/measure.h"
#include "measure/probe.h"
#include "measure/race.h"

/* How many sites get a cost of their own, unless the plan asks for all. */
enum { BUSIEST_SITES = 8 };

struct dummy {
    struct build *build;
    struct entrant *entrant;
    bool is_level; /* it has the kernel's occupancy, and no more spills */
};

/* The dummy against its baseline, for all the sites or for one. */
struct contest {
    const char *step;
    struct site_outcome *site; /* NULL for all */
    const bool *sites;
    const struct observation *flat_run;
    struct steering steering;
    struct nearness nearness;
    bool only_slow_paths; /* are what makes the control flow differ */
    /* For each form of the guard, with it once and twice. None are left if the contest failed. */
    struct dummy singles[GUARD_FORM_COUNT], doubles[GUARD_FORM_COUNT];
    size_t forms;
    struct build *flat_build;
    struct entrant *flat; /* the baseline, where values steer the work */
    bool discredited;     /* a guard failed that the cost cannot stand without */
};

/* A variant that is raced against the user's kernel: gmem, cached, or the user's own. */
struct rival {
    const struct variant_plan *plan;
    struct build *build, *shadow_build;
    struct entrant *entrant;
};

struct trial {
    const struct entry *entry;
    struct outcome *outcome;
    struct stage stage;
    struct entrant *baseline, *again, *probe;
    struct probe_memory probe_memory;
    const struct observation *real, *real_again;
    LIST(struct contest) contests; /* the one for all the sites comes first */
    LIST(struct rival) rivals;
    entrant_list entrants;
};

void trial_announce(const struct trial *trial, const char *step);

/* Announces a variant's step; or, if it must be skipped, finds so and returns false. */
bool trial_begin(struct trial *trial, const char *step, struct about about);

/* Takes a variant's failure as a finding. False if it was a fault, which ends the process. */
bool trial_excuse(struct trial *trial, struct about about, const struct error *err);

/* Loads a build that is ready; else fails with its reason. */
struct entrant *trial_load(struct trial *trial, const struct build *build,
                           const struct block_values *values, struct error *err);

void trial_enter(struct trial *trial, struct entrant *entrant, const char *step);
bool trial_inspect(const struct trial *trial, const char *variant, struct error *err);
void trial_describe(struct trial *trial, const char *variant, const struct entrant *entrant);

long trial_added_spills(const struct trial *trial, const struct entrant *entrant);

/* Checks that a stand-in for the user's kernel has its occupancy. */
void trial_check_occupancy(struct trial *trial, const struct entrant *entrant, struct about about);

/* NaN before the race. */
double trial_median_us(const struct trial *trial, const struct entrant *entrant);

bool trial_wants(const struct plan *plan, const char *name);

/* observe.c: runs the user's kernel, then the probe. It leaves `real` NULL if there is nothing to
 * replace. */
bool trial_observe(struct trial *trial, struct gpu *gpu, struct error *err);

/* constants.c */
const struct observation *trial_probe(struct trial *trial, const bool *redirected,
                                      uint32_t *changes, struct error *err);
bool constants_compare(struct trial *trial, struct contest *contest, struct error *err);
bool constants_choose(struct trial *trial, struct contest *whole, struct error *err);

/* dummies.c */
void dummies_request(struct workshop *workshop, struct contest *contest, build_list *builds);
bool dummies_load(struct trial *trial, struct contest *contest, struct error *err);

/* The fastest, of those that are level if any is. Before the race, the first of them. */
const struct dummy *dummies_best(const struct trial *trial, const struct dummy *dummies,
                                 size_t count);

/* The most that a second guard sped any form up. Only luck can do that, so a build that was not
 * tried might be as much faster than the best. */
double dummies_luck_us(const struct trial *trial, const struct contest *contest);

/* contest.c: has the constants chosen, and asks for builds; then, once those are made, checks them.
 */
bool contests_plan(struct trial *trial, build_list *builds, struct error *err);
bool contests_enter(struct trial *trial, struct error *err);
void contests_anticipate(struct workshop *workshop, build_list *builds);

/* rival.c: likewise. */
struct rival rival_plan(struct workshop *workshop, const struct variant_plan *variant,
                        build_list *builds);
bool rival_enter(struct trial *trial, struct rival *rival, struct error *err);

/* figures.c: after the race. */
void figures_from_race(struct trial *trial, const struct trial *reference, size_t rounds,
                       double clock_mhz);

/* counting.c: likewise. */
bool counting_run(struct trial *trial, struct error *err);
