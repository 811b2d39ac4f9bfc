#include "capture/track/turns.h"

#include "capture/recording/disk_use.h"

#include <fts.h>
#include <sys/stat.h>

/* Each recording makes the program wait. docs/reference/profile.md gives this number. */
enum { MOST_RECORDINGS = 64 };

struct turn *turns_count(struct tracker *tracker)
{
    if (tracker->turn.is_taken || tracker->launches++ < tracker->settings.skip)
        return NULL;
    tracker->turn = (struct turn){.folder = tracker->settings.folder, .is_taken = true};
    return &tracker->turn;
}

struct obstacle turns_stream_obstacle(const struct tracker *tracker, const struct launch *launch)
{
    CUgreenCtx green = NULL;
    CUcontext own = launch->context;
    if (tracker->driver.cuStreamGetGreenCtx(launch->stream, &green) == CUDA_SUCCESS && green)
        return (struct obstacle){.cause = "green-context"};
    tracker->driver.cuStreamGetCtx(launch->stream, &own);
    return own != launch->context ? (struct obstacle){.cause = "other-stream"}
                                  : turns_obstacle(tracker);
}

struct obstacle turns_obstacle(const struct tracker *tracker)
{
    return (struct obstacle){.cause = tracker->stream_captures.count ? "stream-capture" : NULL};
}

void turns_pass(struct tracker *tracker, struct kernel *kernel, struct turn *turn,
                struct obstacle obstacle)
{
    turn->is_taken = false;
    if (kernel->was_passed)
        return;
    kernel->was_passed = true;
    const char *reason = NULL;
    if (obstacle.result != CUDA_SUCCESS)
        tracker->driver.cuGetErrorString(obstacle.result, &reason);
    FACT_ADD(&tracker->facts, passed, .symbol = kernel->symbol, .code = kernel->fact.code,
             .name = kernel->fact.name, .cause = obstacle.cause, .detail = reason);
}

bool turns_are_over(const struct tracker *tracker)
{
    return tracker->turn.is_taken;
}

static bool has_reached_limit(const struct tracker *tracker, const struct turn *turn)
{
    char *roots[] = {arena_format(tracker->arena, "%s/recordings", tracker->settings.folder), NULL};
    size_t recordings = 0, bytes = disk_use_bytes(roots[0]);
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        recordings += entry->fts_info == FTS_D && entry->fts_level == 1;
    if (walk)
        fts_close(walk);
    /* Spare recordings leave half of the room to the classes that are still to come. */
    size_t weight = turn->is_spare ? 2 : 1;
    return recordings * weight >= (turn->is_needed ? 2 * MOST_RECORDINGS : MOST_RECORDINGS) ||
           bytes * weight >= tracker->settings.limit_bytes;
}

bool turns_make_room(struct tracker *tracker, const struct turn *turn)
{
    return !tracker->settings.is_profile ||
           (!has_reached_limit(tracker, turn) && mkdir(turn->folder, 0700) == 0);
}
