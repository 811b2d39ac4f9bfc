/* Each site's constant, and the flat twins of its textures: alike in all but their contents. */
#pragma once

#include "measure/candidates.h"

struct twins;

/* Samples what the textures hold now. Covers the sites that the workshop replaces. */
struct twins *twins_create(struct arena *arena, const struct workshop *workshop,
                           const struct scene *scene, struct error *err);

/* Gives each site the constant chosen for it, unless the experiment fixes one. Earlier twins that
 * are no longer needed go. */
bool twins_choose(struct twins *twins, const enum statistic *choices, bool spreads,
                  struct error *err);

/* The texture's own handle, if the site has no twin of it. */
uint64_t twins_handle(const struct twins *twins, size_t site, size_t turn, size_t texture);

void twins_report(const struct twins *twins, struct outcome *outcome);

/* Refuses a site's fixed value if its textures cannot hold it. */
bool twins_check_values(struct arena *arena, const struct workshop *workshop, struct error *err);
