/* Each site's constant, and its flat textures: copies of the real ones that hold only that
 * constant, and are alike in everything else. */
#pragma once

#include "case/candidates.h"
#include "case/case.h"

struct flat_textures;

/* Samples what the real textures hold now. Covers the sites that variants replace. */
struct flat_textures *flat_textures_create(const struct device_case *device, struct error *err);

/* Makes the flat textures for each site's constant: its texels' median, unless the experiment fixes
 * one. With `spreads`, a site gets several (see SPREAD_CONSTANTS). Frees those no longer needed. */
bool flat_textures_make(struct flat_textures *flat, bool spreads, struct error *err);

/* Puts other values in place of the medians that are 0, or on a second call puts those back. False
 * if there are none. It takes effect with the next flat_textures_make. */
bool flat_textures_swap_zeros(struct flat_textures *flat);

/* False for NULL. */
bool flat_textures_are_spread(const struct flat_textures *flat);

/* The real texture's handle, if the site has no flat copy of it. */
uint64_t flat_textures_handle(const struct flat_textures *flat, size_t site, size_t turn,
                              size_t texture);

/* Sets each site's constant in the outcome. */
void flat_textures_report(const struct flat_textures *flat, struct outcome *outcome);
