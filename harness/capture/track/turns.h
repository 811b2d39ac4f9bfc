/* Which launches are due to be recorded. For `texcost capture` that is one, after --skip others.
 * For `texcost profile` it is the first of each class, or those that the settings pick. */
#pragma once

#include "capture/track/tracker.h"

/* One recording that is wanted. */
struct turn {
    size_t skip; /* so many launches of its series pass first */
    const char *folder;
    bool is_taken;
};

/* Launches that are counted together: all wanted ones for `capture`, a class for `profile`. */
struct series {
    size_t launches;
    LIST(struct turn) turns;
};

struct turns {
    struct tracker *tracker;
    struct series all;
    void *classes; /* of tsearch */
    bool is_full;
};

/* Counts a launch of a wanted kernel, and takes the turn that is due, if one is. To give the turn
 * back for a later launch, clear `is_taken`. */
struct turn *turns_count(struct turns *turns, const struct kernel *kernel,
                         const struct launch *launch);

/* Whether no later launch can be due. */
bool turns_are_over(const struct turns *turns);

/* Makes the turn's folder. False if a profile's recordings have reached their limit, which all of
 * the program's processes share. */
bool turns_make_room(struct turns *turns, const struct turn *turn);
