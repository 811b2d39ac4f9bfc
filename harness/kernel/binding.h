/* Which textures each fetch instruction reads: guessed from the plan, and settled by the probe. */
#pragma once

#include "kernel/code.h"

struct binding {
    index_list textures;
    bool idle;          /* the probe saw it never execute, so `textures` is still the guess */
    bool reads_outside; /* some of its fetches fall outside the texture */
};

/* One for each fetch. Refuses a texture that none of the fetches that get it can read. */
struct binding *binding_guess(struct arena *arena, const struct plan *plan,
                              const struct kernel_code *code, struct error *err);

/* Refuses a texture that this fetch cannot read, with the reason. */
bool binding_check_fit(const struct plan *plan, const struct kernel_code *code, size_t fetch,
                       size_t texture, struct error *err);

/* Whether the fetch suits the shape and memory of its textures. A captured one may not. */
bool binding_fits_shape(const struct plan *plan, const struct fetch *fetch,
                        const struct binding *binding);

/* Whether the fetch has gradients, or its textures level settings or sRGB. */
bool binding_is_undocumented(const struct plan *plan, const struct fetch *fetch,
                             const struct binding *binding);

/* For each of the plan's textures, whether a gather may read it. */
const bool *binding_gathered(struct arena *arena, const struct plan *plan,
                             const struct kernel_code *code, const struct binding *bindings);

/* Whether the textures are sampled alike; and whether they are of one size as well. */
bool binding_has_one_format(const struct plan *plan, const struct binding *binding);
bool binding_has_one_shape(const struct plan *plan, const struct binding *binding);

bool binding_same_textures(index_list a, index_list b);

/* The textures of all of a site's instructions. */
struct binding binding_of_site(struct arena *arena, const struct site *site,
                               const struct binding *bindings);

/* Names each site's textures, and finds those that do not suit the fetch's type. */
void binding_describe(const struct plan *plan, const struct kernel_code *code,
                      const struct binding *bindings, struct outcome *outcome);
