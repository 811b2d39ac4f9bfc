#include "capture/timing/schedule.h"

#include "base/file.h"
#include "base/process.h"
#include "capture/timing/activity.h"
#include "capture/track/turns.h"
#include "capture/track/wait.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* docs/reference/profile.md gives these. A class keeps so many recordings. After so many that
 * missed the launches they were meant for, or that failed, it stops trying. */
enum { MOST_KEPT = 6, MOST_MISSES = 8, MOST_FAILURES = 3, OWED_RECORDINGS = 2 };

/* All pauses together may take this long, and this share of the program's time. CUPTI's records
 * add up to 3% more. */
static const double PAUSE_ALLOWANCE_S = 1, PAUSE_SHARE = 0.025;

/* A class is recorded again only if it has this share of the time that fetches. It is so at once
 * if the second share of its time is unlike its recordings. */
static const double LEAST_SHARE = 0.02, MUCH_UNLIKE = 0.10;

/* A recording that holds the program up for less than this has little data. */
static const double BRIEF_PAUSE_S = 0.05;

struct series {
    struct turn turn; /* first, so that a turn leads to its series */
    struct timed_class *class;
    uint64_t next; /* the index of the launch that is looked at next */
    bool is_open;  /* the turn was given out, and has not ended */

    /* Of the recordings that are kept, the oldest first. */
    size_t kept;
    uint64_t kept_ns[MOST_KEPT + 1];
    const char *kept_folders[MOST_KEPT + 1];

    unsigned recordings, misses, failures;
    bool is_chasing; /* the open turn is for launches that are unlike those recorded */
    bool follows;    /* its next launch is recorded, as another class has begun a round */

    /* As the latest turn began, and then as it ended. */
    struct class_times times;
    double clock_s, waited_s, pause_s;
};

/* All of them. Like the timeline, a process has one schedule. */
static LIST(struct series *) all_series;

bool schedule_may_be_due(const struct timed_class *class, uint64_t index)
{
    return class->is_wanted &&
           (!class->series || class->series->is_open || index >= class->series->next);
}

/* The first launch from `index` on that the settings pick. */
static uint64_t next_pick(const char *picks, const char *id, uint64_t index)
{
    uint64_t next = UINT64_MAX;
    for (struct span rest = span_of(picks); rest.length;) {
        struct span pick = span_take_until(&rest, ',');
        if (span_is(span_take_until(&pick, '-'), id) && (uint64_t)span_integer(pick) >= index &&
            (uint64_t)span_integer(pick) < next)
            next = (uint64_t)span_integer(pick);
    }
    return next;
}

static bool can_afford(const struct tracker *tracker, double pause_s)
{
    double paused_s = activity_paused_s();
    double own_s = process_clock_s() - tracker->start_s - paused_s;
    return tracker->settings.checks_all ||
           paused_s + pause_s <= PAUSE_ALLOWANCE_S + PAUSE_SHARE * own_s;
}

static struct class_times collect_times(const struct series *series)
{
    activity_flush();
    return timeline_times(series->class, series->kept_ns, series->kept);
}

static bool joins_round(const struct series *series, const struct series *leader)
{
    return series != leader && fmin(series->pause_s, leader->pause_s) >= BRIEF_PAUSE_S &&
           !series->is_open && series->failures < MOST_FAILURES &&
           series->class->fact.seen > 2 * series->turn.skip + 1 &&
           timeline_times(series->class, NULL, 0).share >= LEAST_SHARE;
}

/* Late launches with much data are recorded in rounds, of the next launch of each such class. Those
 * belong to one step of the program, so they share most of their data, which is stored once. */
static bool begin_round(const struct tracker *tracker, const struct series *leader)
{
    double pause_s = leader->pause_s;
    LIST_EACH (each, &all_series)
        pause_s += joins_round(*each, leader) ? (*each)->pause_s : 0;
    if (!can_afford(tracker, pause_s))
        return false;
    LIST_EACH (each, &all_series) {
        if (joins_round(*each, leader)) {
            (*each)->follows = true;
            (*each)->next = (*each)->class->fact.seen;
        }
    }
    return true;
}

/* Decides on a launch after the first, and sets the next one to look at. */
static bool is_worth_recording(struct tracker *tracker, struct series *series, uint64_t index,
                               CUcontext context)
{
    /* 1, 2, 5, 10, 21: powers of two would always meet the same of two launches that alternate. */
    series->next = 2 * index + !(index % 2);
    bool follows = series->follows;
    series->follows = false;
    if (turns_obstacle(tracker).cause || wait_for_device(tracker, context) != CUDA_SUCCESS)
        return false;
    struct class_times times = collect_times(series);
    if (times.share < LEAST_SHARE && !(tracker->settings.checks_all && index > 1))
        return false;
    series->is_chasing = times.unlike > MUCH_UNLIKE && series->misses < MOST_MISSES;
    if (series->is_chasing && (series->recordings <= OWED_RECORDINGS && times.unlike > 0.5))
        return true;
    /* A program that queues launches spends little of the host's time on them. */
    double since_s =
        fmax(process_clock_s() - series->clock_s, (double)(times.ns - series->times.ns) * 1e-9);
    bool is_brief = index <= 2 && series->pause_s < BRIEF_PAUSE_S;
    /* Each further one must wait longer for the program to have run more than it pauses. */
    bool is_late = index > 4 * series->turn.skip &&
                   since_s > series->pause_s * series->recordings * series->recordings;
    if (series->is_chasing || is_brief || follows || tracker->settings.checks_all)
        return can_afford(tracker, series->pause_s);
    return is_late && begin_round(tracker, series);
}

struct turn *schedule_take(struct tracker *tracker, struct timed_class *class, uint64_t index,
                           CUcontext context)
{
    const char *picks = tracker->settings.picks;
    if (!class->series) {
        class->series = ARENA_NEW(tracker->arena, struct series, 1);
        *class->series = (struct series){.class = class,
                                         .next = picks ? next_pick(picks, class->fact.id, 0) : 0};
        LIST_PUSH(tracker->arena, &all_series, class->series);
    }
    struct series *series = class->series;
    if (!series->is_open) {
        if (index < series->next ||
            (!picks && series->next && !is_worth_recording(tracker, series, index, context)))
            return NULL;
        series->turn.skip = picks ? series->next : index;
        series->turn.folder =
            arena_format(tracker->arena, "%s/recordings/%s-%" PRIu64, tracker->settings.folder,
                         class->fact.id, (uint64_t)series->turn.skip);
        series->turn.is_needed = picks || series->is_chasing;
        series->turn.is_spare = series->kept && !series->turn.is_needed;
        series->next = picks                  ? next_pick(picks, class->fact.id, series->next + 1)
                       : series->next > index ? series->next
                                              : index + 1;
    }
    series->is_open = series->turn.is_taken = true;
    series->times = timeline_times(class, NULL, 0);
    series->clock_s = process_clock_s();
    series->waited_s = tracker->waited_s;
    return &series->turn;
}

static void drop(struct series *series, size_t place)
{
    file_remove_tree(series->kept_folders[place]);
    for (series->kept--; place < series->kept; place++) {
        series->kept_ns[place] = series->kept_ns[place + 1];
        series->kept_folders[place] = series->kept_folders[place + 1];
    }
}

/* The first recording stays: its data is often unlike all later launches'. Gives whether the new
 * one is like an earlier one. */
static bool keep(struct series *series, uint64_t elapsed_ns)
{
    bool is_alike = false;
    for (size_t place = series->kept; place-- > 0;) {
        if (timeline_are_alike(series->kept_ns[place], elapsed_ns)) {
            is_alike = true;
            if (place)
                drop(series, place);
        }
    }
    series->kept_ns[series->kept] = elapsed_ns;
    series->kept_folders[series->kept++] = series->turn.folder;
    if (series->kept > MOST_KEPT)
        drop(series, 1);
    return is_alike;
}

void schedule_end(struct tracker *tracker, struct turn *turn, bool is_recorded)
{
    if (!tracker->settings.is_profile)
        return;
    struct series *series = (struct series *)turn;
    series->is_open = false;
    if (!is_recorded) {
        if (++series->failures >= MOST_FAILURES)
            series->next = UINT64_MAX;
        return;
    }
    struct class_times times = collect_times(series);
    /* No other launch was made meanwhile, so the latest is the one that was recorded. */
    uint64_t elapsed_ns = times.launches > series->times.launches ? times.latest_ns : 0;
    FACT_ADD(&tracker->facts, recording, .id = series->class->fact.id, .skip = turn->skip,
             .ns = elapsed_ns);
    if (!tracker->settings.picks && keep(series, elapsed_ns) && series->is_chasing) {
        series->misses++;
        series->next = turn->skip + 1;
    }
    double now_s = process_clock_s();
    series->pause_s = now_s - series->clock_s - (tracker->waited_s - series->waited_s);
    series->recordings++;
    series->times = times;
    series->clock_s = now_s;
}
