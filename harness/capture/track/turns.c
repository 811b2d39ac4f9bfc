#include "capture/track/turns.h"

#include "capture/recording/disk_use.h"
#include "capture/track/launch_class.h"

#include <fts.h>
#include <search.h>
#include <sys/stat.h>

/* Each recording makes the program wait. docs/profile.md gives this number. */
enum { MOST_RECORDINGS = 64 };

struct class_series {
    struct launch_class class;
    struct series series;
};

static void add_turn(const struct tracker *tracker, struct series *series, const char *id,
                     size_t skip)
{
    const char *folder =
        arena_format(tracker->arena, "%s/recordings/%s-%zu", tracker->settings.folder, id, skip);
    LIST_PUSH(tracker->arena, &series->turns, (struct turn){.skip = skip, .folder = folder});
}

static void add_turns(const struct tracker *tracker, struct class_series *known)
{
    const char *id = launch_class_id(tracker->arena, &known->class);
    if (!tracker->settings.picks) {
        add_turn(tracker, &known->series, id, 0);
        return;
    }
    for (struct span rest = span_of(tracker->settings.picks); rest.length;) {
        struct span pick = span_take_until(&rest, ',');
        if (span_is(span_take_until(&pick, '-'), id))
            add_turn(tracker, &known->series, id, (size_t)span_integer(pick));
    }
}

static struct series *series_of(struct tracker *tracker, const struct kernel *kernel,
                                const struct launch *launch)
{
    if (!tracker->settings.is_profile) {
        if (!tracker->all.turns.count)
            LIST_PUSH(tracker->arena, &tracker->all.turns,
                      (struct turn){tracker->settings.skip, tracker->settings.folder, false});
        return &tracker->all;
    }
    struct launch_class class = launch_class_of(kernel->symbol, launch->grid, launch->block);
    struct class_series *const *found =
        (struct class_series *const *)tfind(&class, &tracker->class_series, launch_class_compare);
    if (found)
        return &(*found)->series;
    struct class_series *known = ARENA_NEW(tracker->arena, struct class_series, 1);
    known->class = class;
    add_turns(tracker, known);
    (void)tsearch(known, &tracker->class_series, launch_class_compare);
    return &known->series;
}

struct turn *turns_count(struct tracker *tracker, const struct kernel *kernel,
                         const struct launch *launch)
{
    if (turns_are_over(tracker))
        return NULL;
    struct series *series = series_of(tracker, kernel, launch);
    size_t before = series->launches++;
    LIST_EACH (turn, &series->turns) {
        if (!turn->is_taken && before >= turn->skip) {
            turn->is_taken = true;
            return turn;
        }
    }
    return NULL;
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
    FACT_ADD(&tracker->facts, passed, .symbol = kernel->symbol, .name = kernel->fact.name,
             .cause = obstacle.cause, .detail = reason);
}

bool turns_are_over(const struct tracker *tracker)
{
    return tracker->is_full || (tracker->all.turns.count && tracker->all.turns.items[0].is_taken);
}

static bool has_reached_limit(const struct tracker *tracker)
{
    char *roots[] = {arena_format(tracker->arena, "%s/recordings", tracker->settings.folder), NULL};
    size_t recordings = 0, bytes = disk_use_bytes(roots[0]);
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        recordings += entry->fts_info == FTS_D && entry->fts_level == 1;
    if (walk)
        fts_close(walk);
    return recordings >= MOST_RECORDINGS || bytes >= tracker->settings.limit_bytes;
}

bool turns_make_room(struct tracker *tracker, const struct turn *turn)
{
    if (!tracker->settings.is_profile)
        return true;
    tracker->is_full = tracker->is_full || has_reached_limit(tracker);
    return !tracker->is_full && mkdir(turn->folder, 0700) == 0;
}
