/* The turns at which launches are recorded. `texcost capture` has one, after --skip launches. Those
 * of a profile come from timing/schedule.h. */
#pragma once

#include "capture/track/tracker.h"

/* Why a launch cannot be recorded, though a later one may be. */
struct obstacle {
    const char *cause; /* a code of lua/texcost/capture/reasons.lua; NULL if there is none */
    CUresult result;   /* of the driver's call that failed, if one did */
};

/* For `capture`: counts a launch of a wanted kernel, and takes the turn if it is due. */
struct turn *turns_count(struct tracker *tracker);

/* Waiting for the device would invalidate any stream capture that is open. */
struct obstacle turns_obstacle(const struct tracker *tracker);

/* Also that of a stream whose context is not the current one, or has only a part of the GPU. */
struct obstacle turns_stream_obstacle(const struct tracker *tracker, const struct launch *launch);

/* Notes that a launch that was due is not recorded, and leaves its turn to a later one. */
void turns_pass(struct tracker *tracker, struct kernel *kernel, struct turn *turn,
                struct obstacle obstacle);

/* Whether no later launch can be due. */
bool turns_are_over(const struct tracker *tracker);

/* Makes the turn's folder. False if a profile's recordings have reached their limit, which all of
 * the program's processes share, or if another of those has made the folder. */
bool turns_make_room(struct tracker *tracker, const struct turn *turn);
