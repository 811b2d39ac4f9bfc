/* How long the program's launches take, by the GPU's timestamps, in streams and graphs alike.
 * They are summed by class and by duration, so the file does not grow with their number.
 * CUPTI's callbacks take no context, so a process has one timeline. Any thread may call these. */
#pragma once

#include "capture/recording/facts.h"
#include "capture/timing/launch_class.h"

#include <cupti.h>

/* Launches of a class that took about as long. */
struct band {
    struct fact_band fact;
    bool has_changed; /* since it was written */
};

struct timed_class {
    struct launch_class class;
    struct fact_class fact; /* with the count of launches that were seen */
    bool has_changed;
    uint64_t timed, ns;
    uint64_t latest_start, latest_ns; /* of the launch that began last */
    LIST(struct band *) bands;
    bool is_wanted;        /* its kernel may be recorded */
    struct series *series; /* see schedule.h */

    /* See writes_count_fresh. Each count has its fact. */
    uint64_t *fresh_counts;
    LIST(struct fact_fresh) fresh;
};

/* Makes the file of times in that folder. */
bool timeline_open(const char *folder);

/* The class of that description, which is made if it is new. Its texts must last. */
struct timed_class *timeline_class(struct launch_class class);

/* Before a call that launches a kernel of that class. Only launches that are
 * counted get a time. Gives how many of the class were counted before. */
uint64_t timeline_note_call(uint32_t correlation, struct timed_class *class, bool is_counted);

/* The same for a graph, on that model of GPU, and then for each of its kernels if it is counted. */
void timeline_note_graph(uint32_t correlation, const char *model, bool is_counted);
uint64_t timeline_note_node(struct timed_class *class);

/* After a call that failed to launch its kernel. */
void timeline_cancel_call(uint32_t correlation);

/* Before a call that may unload code. */
void timeline_note_unload(uint32_t correlation);

/* The class's kernel has the name of one that was unloaded. */
void timeline_note_reload(const struct timed_class *class);

/* Launches until this call cannot have fetched. */
void timeline_note_texture(void);

/* Gives a class a count of fresh textures: see the fact `fresh`. */
void timeline_add_fresh(struct timed_class *class, size_t parameter, size_t offset);

/* Adds one of CUPTI's records. So many other processes were launching on the GPU. */
void timeline_add(const CUpti_ActivityKernel9 *kernel, unsigned others);

/* Writes what has changed, with these totals. */
void timeline_save(struct fact_timing totals);

/* How many calls have launched a kernel or a graph. */
uint64_t timeline_count_calls(void);

/* Whether launches are still queued, or their records are still to come. */
bool timeline_awaits_records(void);

/* What a class's launches have taken so far. */
struct class_times {
    uint64_t launches, ns, latest_ns;
    double share;  /* of the time in all classes that are wanted */
    double unlike; /* the share of its own time in launches that are unlike all the given ones */
};

struct class_times timeline_times(const struct timed_class *class, const uint64_t *given_ns,
                                  size_t count);

/* Whether two launches took about as long. */
bool timeline_are_alike(uint64_t one_ns, uint64_t other_ns);
