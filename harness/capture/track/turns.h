/* Which launches are due to be recorded. For `texcost capture` that is one, after --skip others.
 * For `texcost profile` it is the first of each class, or those that the settings pick. */
#pragma once

#include "capture/track/tracker.h"

/* Why a launch cannot be recorded, though a later one may be. */
struct obstacle {
    const char *cause; /* a code of lua/texcost/capture/reasons.lua; NULL if there is none */
    CUresult result;   /* of the driver's call that failed, if one did */
};

/* Counts a launch of a wanted kernel, and takes the turn that is due, if one is. */
struct turn *turns_count(struct tracker *tracker, const struct kernel *kernel,
                         const struct launch *launch);

/* Waiting for the device would invalidate any stream capture that is open. */
struct obstacle turns_obstacle(const struct tracker *tracker);

/* Notes that a launch that was due is not recorded, and leaves its turn to a later one. */
void turns_pass(struct tracker *tracker, struct kernel *kernel, struct turn *turn,
                struct obstacle obstacle);

/* Whether no later launch can be due. */
bool turns_are_over(const struct tracker *tracker);

/* Makes the turn's folder. False if a profile's recordings have reached their limit, which all of
 * the program's processes share. */
bool turns_make_room(struct tracker *tracker, const struct turn *turn);
