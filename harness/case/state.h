/* All that a kernel can write: buffers, arrays with surfaces, and the module's variables. Every
 * launch starts from the same state, and the checks compare what launches leave behind. */
#pragma once

#include "case/resources.h"
#include "driver/tools.h"
#include "kernel/code.h"

struct region {
    gpu_address address; /* 0 for a variable, which each module has its own of */
    struct span symbol;
    const struct case_texture *array; /* `address` is then its linear copy */
    size_t bytes;
    struct scalar_format scalar; /* of no bytes for a variable, whose type is not known */
    bool constant;
    bool dirty;    /* some launch was seen to change it */
    bool unsteady; /* two runs on the same data left it different */
    bool is_racy;  /* and by more than rounding */
    gpu_address start, saved;
    struct chunk_map chunks; /* where launches were seen to change a large buffer */
    bool changes_in_part;    /* there is such a map, and it leaves enough out to be worth using */
};

struct state {
    struct arena *arena;
    const struct case_resources *resources;
    LIST(struct region) regions;
};

/* What one module works on: an address for each region, or 0 where it has none. */
struct view {
    gpu_address *addresses;
};

/* Takes the present contents, with the variables of the baseline's module, as the start. */
bool state_capture(struct arena *arena, const struct case_resources *resources,
                   const struct kernel_code *code, struct gpu_module *baseline, struct state *state,
                   struct error *err);

/* Gives another module's variables their starting values. */
bool state_add_module(struct state *state, struct gpu_module *module, struct view *view,
                      struct error *err);

/* Puts back every dirty region. RESTORE_MARKED is for use after a warm-up, as it spares the cache:
 * of a large buffer, it touches only the chunks that state_watch saw change. Should a launch change
 * another, the next RESTORE_ALL notices and mends that, and later calls copy the whole buffer. */
bool state_restore(const struct state *state, struct view view, enum restore_scope scope,
                   struct error *err);

/* Finds out whether launches have changed only the chunks that RESTORE_MARKED puts back. Clears
 * *have_held if not, and such a buffer is copied whole from then on. */
bool state_check_marks(struct state *state, bool *have_held, struct error *err);

/* Notes what a run has changed. `changes`, unless NULL, gets all the `enum difference` flags. */
bool state_watch(struct state *state, struct view view, uint32_t *changes, struct error *err);

/* Keeps what a run has left, after state_watch, for state_compare. */
bool state_save(struct state *state, struct view view, struct error *err);

struct state_difference {
    uint32_t steady, unsteady; /* `enum difference` flags, over each kind of region */
    uint32_t not_racy;         /* the same, over the regions that are not racy */
};

/* Compares with what was saved, after state_watch. With `learn`, the runs had the same data, and a
 * region that differs is unsteady from now on. */
bool state_compare(struct state *state, struct view view, bool learn,
                   struct state_difference *difference, struct error *err);

/* Whether state_compare has found the region that begins at this address to be racy. */
bool state_is_racy(const struct state *state, gpu_address address);
