/* The code under measurement: some of a program's kernels, their fetches and their sites. */
#pragma once

#include "judge/outcome.h"
#include "kernel/plan.h"

enum { MOST_FETCHES = 20000, MOST_SITES = 2000 };

struct kernel_code {
    const struct program *program;
    kernel_list kernels;
    struct reach reach;
    fetch_list fetches;
    site_list sites;
    size_t *site_of;                      /* for each fetch */
    const struct site_setting **settings; /* for each site, or NULL */
};

/* Adds the sites to the outcome, with what can be said of them before anything runs. */
bool kernel_code_find(struct arena *arena, const struct program *program, kernel_list kernels,
                      site_setting_list settings, struct kernel_code *code, struct outcome *outcome,
                      struct error *err);

/* The kernels of a plan's timed launches or, with `setup`, of all of them; each once. */
kernel_list kernel_code_launched(struct arena *arena, const struct plan *plan, bool setup);

/* From a flag for each site, a flag for each fetch. */
const bool *kernel_code_fetches_of(struct arena *arena, const struct kernel_code *code,
                                   const bool *sites);

/* For a .cubin: the kernels' fetch instructions. Negative if texcost cannot tell. */
long kernel_code_machine_fetches(const struct kernel_code *code);

/* The most that any of the kernels takes, by their cubin or the job that assembled them. */
struct resources kernel_code_resources(const struct kernel_code *code, const struct job *job);
