#include "capture/timing/timeline.h"

#include "base/demangle.h"
#include "capture/timing/graph_names.h"
#include "capture/timing/overlap.h"
#include "capture/timing/part.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { BANDS_PER_OCTAVE = 8 };

/* Records come some hundreds of launches late, and in any order. A call may lie in any of WAYS
 * slots. One that has lost its slot by then is treated as that of a graph. */
enum { SLOTS = 1 << 16, WAYS = 8 };

struct call {
    uint32_t correlation; /* 0 if the slot is free */
    bool is_counted, is_early;
    struct timed_class *class;
    uint64_t index; /* in its class */
    const char *model;
};

static struct {
    pthread_mutex_t lock;
    struct arena *arena;
    struct fact_file file;
    struct fact_timing timing;
    void *classes; /* of tsearch */
    SHRINKING_LIST(struct band *) unsaved_bands;
    SHRINKING_LIST(struct timed_class *) unsaved_classes;
    struct graph_names names;
    struct call *calls;
    bool has_textures;
    uint64_t calls_made;
    int64_t awaited;   /* counted launches that have no record yet */
    const char *model; /* of the GPU that was used last */
    uint64_t wanted_ns;
    LIST(struct overlap *) overlaps; /* by the number of the GPU */
} timeline = {.lock = PTHREAD_MUTEX_INITIALIZER, .model = ""};

bool timeline_open(const char *folder)
{
    timeline.arena = timeline.names.arena = arena_create();
    timeline.calls = ARENA_NEW(timeline.arena, struct call, SLOTS + WAYS);
    timeline.file.descriptor =
        mkostemp(arena_format(timeline.arena, "%s/process-times-XXXXXX", folder), O_CLOEXEC);
    return timeline.file.descriptor >= 0;
}

static void mark_changed(struct timed_class *timed)
{
    if (!timed->has_changed)
        SHRINKING_LIST_PUSH(timeline.arena, &timeline.unsaved_classes, timed);
    timed->has_changed = true;
}

static struct timed_class *find_class(struct launch_class class)
{
    struct arena *arena = timeline.arena;
    struct timed_class *const *found =
        (struct timed_class *const *)tfind(&class, &timeline.classes, launch_class_compare);
    if (found)
        return *found;
    struct timed_class *timed = ARENA_NEW(arena, struct timed_class, 1);
    timed->class = class;
    timed->class.symbol = span_copy(arena, span_of(class.symbol));
    timed->fact = (struct fact_class){.id = launch_class_id(arena, &class),
                                      .symbol = timed->class.symbol,
                                      .name = demangle_name(arena, span_of(class.symbol)),
                                      .code = class.code,
                                      .model = class.model,
                                      .early = class.is_early,
                                      .grid = {timed->class.grid, 3},
                                      .block = {timed->class.block, 3}};
    (void)tsearch(timed, &timeline.classes, launch_class_compare);
    return timed;
}

struct timed_class *timeline_class(struct launch_class class)
{
    pthread_mutex_lock(&timeline.lock);
    struct timed_class *timed = find_class(class);
    graph_names_note_launch(&timeline.names, timed->class.symbol, NULL);
    timeline.model = class.model;
    pthread_mutex_unlock(&timeline.lock);
    return timed;
}

static uint64_t count_seen(struct timed_class *class)
{
    mark_changed(class);
    timeline.awaited++;
    return class->fact.seen++;
}

static struct call *find_call(uint32_t correlation)
{
    struct call *first = &timeline.calls[correlation % SLOTS];
    for (struct call *call = first; correlation && call < first + WAYS; call++)
        if (call->correlation == correlation)
            return call;
    return NULL;
}

uint64_t timeline_note_call(uint32_t correlation, struct timed_class *class, bool is_counted)
{
    pthread_mutex_lock(&timeline.lock);
    struct call *first = &timeline.calls[correlation % SLOTS], *slot = first;
    for (struct call *call = first; slot->correlation && call < first + WAYS; call++)
        if (!call->correlation || correlation - call->correlation > correlation - slot->correlation)
            slot = call;
    uint64_t index = class && is_counted ? count_seen(class) : 0;
    *slot = (struct call){correlation, is_counted, !timeline.has_textures,
                          class,       index,      timeline.model};
    timeline.calls_made++;
    pthread_mutex_unlock(&timeline.lock);
    return index;
}

void timeline_note_graph(uint32_t correlation, const char *model, bool is_counted)
{
    pthread_mutex_lock(&timeline.lock);
    timeline.model = model;
    pthread_mutex_unlock(&timeline.lock);
    (void)timeline_note_call(correlation, NULL, is_counted);
}

uint64_t timeline_note_node(struct timed_class *class)
{
    pthread_mutex_lock(&timeline.lock);
    graph_names_note_launch(&timeline.names, class->class.symbol, class->class.code);
    uint64_t index = count_seen(class);
    pthread_mutex_unlock(&timeline.lock);
    return index;
}

void timeline_cancel_call(uint32_t correlation)
{
    pthread_mutex_lock(&timeline.lock);
    struct call *call = find_call(correlation);
    if (call && call->class && call->is_counted) {
        call->class->fact.seen--;
        timeline.awaited--;
        mark_changed(call->class);
        call->correlation = 0;
    }
    pthread_mutex_unlock(&timeline.lock);
}

void timeline_note_unload(uint32_t correlation)
{
    pthread_mutex_lock(&timeline.lock);
    graph_names_note_unload(&timeline.names, correlation);
    pthread_mutex_unlock(&timeline.lock);
}

void timeline_note_reload(const struct timed_class *class)
{
    pthread_mutex_lock(&timeline.lock);
    graph_names_note_reload(&timeline.names, class->class.symbol);
    pthread_mutex_unlock(&timeline.lock);
}

void timeline_note_texture(void)
{
    pthread_mutex_lock(&timeline.lock);
    timeline.has_textures = true;
    pthread_mutex_unlock(&timeline.lock);
}

void timeline_add_fresh(struct timed_class *class, size_t parameter, size_t offset)
{
    pthread_mutex_lock(&timeline.lock);
    LIST_PUSH(timeline.arena, &class->fresh,
              (struct fact_fresh){.id = class->fact.id, .parameter = parameter, .offset = offset});
    pthread_mutex_unlock(&timeline.lock);
}

static struct band *band_of(struct timed_class *timed, uint64_t elapsed_ns, unsigned others)
{
    unsigned step = (unsigned)(log2((double)elapsed_ns) * BANDS_PER_OCTAVE);
    LIST_EACH (each, &timed->bands)
        if ((*each)->fact.step == step && (*each)->fact.others == others)
            return *each;
    struct band *band = ARENA_NEW(timeline.arena, struct band, 1);
    band->fact = (struct fact_band){.id = timed->fact.id, .step = step, .others = others};
    LIST_PUSH(timeline.arena, &timed->bands, band);
    return band;
}

/* For a launch that no call of its own made. NULL if its name cannot be trusted. */
static struct timed_class *class_by_name(const CUpti_ActivityKernel9 *kernel, struct call call)
{
    bool is_early = call.is_early;
    /* A graph's kernels are not identified until there is a texture. */
    const char *code =
        is_early ? "" : graph_names_find(&timeline.names, kernel->correlationId, kernel->name);
    timeline.timing.misnamed += !code;
    if (!code)
        return NULL;
    return find_class((struct launch_class){
        kernel->name,
        code,
        call.model,
        is_early,
        {(unsigned)kernel->gridX, (unsigned)kernel->gridY, (unsigned)kernel->gridZ},
        {(unsigned)kernel->blockX, (unsigned)kernel->blockY, (unsigned)kernel->blockZ}});
}

static void add_time(struct timed_class *timed, uint64_t index, const CUpti_ActivityKernel9 *kernel,
                     unsigned others)
{
    uint64_t elapsed_ns = kernel->end - kernel->start;
    struct band *band = band_of(timed, elapsed_ns, others);
    /* A band's first launch may lie in it only because it was recorded, or came first. */
    band->fact.example = band->fact.launches < 2 ? index : band->fact.example;
    band->fact.launches++;
    band->fact.ns += elapsed_ns;
    band->fact.blocks +=
        (uint64_t)kernel->gridX * (uint64_t)kernel->gridY * (uint64_t)kernel->gridZ;
    if (!band->has_changed)
        SHRINKING_LIST_PUSH(timeline.arena, &timeline.unsaved_bands, band);
    band->has_changed = true;
    if (!timed->fact.position)
        mark_changed(timed);
    timed->timed++;
    timed->ns += elapsed_ns;
    while (timeline.overlaps.count <= kernel->deviceId)
        LIST_PUSH(timeline.arena, &timeline.overlaps, ARENA_NEW(timeline.arena, struct overlap, 1));
    timeline.timing.overlap_ns += overlap_add(timeline.overlaps.items[kernel->deviceId],
                                              (struct stretch){kernel->start, kernel->end});
    timeline.wanted_ns += timed->is_wanted ? elapsed_ns : 0;
    if (kernel->start >= timed->latest_start) {
        timed->latest_start = kernel->start;
        timed->latest_ns = elapsed_ns;
    }
}

static void add_record(const CUpti_ActivityKernel9 *kernel, unsigned others)
{
    /* `try` converts texels inside the program's calls, whose correlation its kernels may have. */
    bool converts = kernel->name && span_starts(span_of(kernel->name), "texcost_change_");
    struct call *found = converts ? NULL : find_call(kernel->correlationId);
    struct call call =
        found ? *found
              : (struct call){0, part_is_open(), !timeline.has_textures, NULL, 0, timeline.model};
    bool is_own = call.class != NULL;
    if (found && is_own)
        found->correlation = 0;
    if (!call.is_counted ||
        (!found && !converts && kernel->name && span_starts(span_of(kernel->name), "texcost_")))
        return;
    timeline.awaited -= timeline.awaited > 0;
    if (!kernel->name || !kernel->start || kernel->end <= kernel->start) {
        timeline.timing.untimed++;
        return;
    }
    struct timed_class *timed = is_own ? call.class : class_by_name(kernel, call);
    if (timed)
        add_time(timed, is_own ? call.index : timed->timed, kernel, others);
}

void timeline_add(const CUpti_ActivityKernel9 *kernel, unsigned others)
{
    pthread_mutex_lock(&timeline.lock);
    add_record(kernel, others);
    pthread_mutex_unlock(&timeline.lock);
}

static void save_class(struct timed_class *timed)
{
    fact_write_class(&timeline.file, &timed->fact);
    LIST_EACH (fresh, &timed->fresh) {
        uint64_t count = timed->fresh_counts[fresh - timed->fresh.items];
        if (count != fresh->launches || !fresh->position) {
            fresh->launches = count;
            fact_write_fresh(&timeline.file, fresh);
        }
    }
    timed->has_changed = false;
}

void timeline_save(struct fact_timing totals)
{
    pthread_mutex_lock(&timeline.lock);
    LIST_EACH (timed, &timeline.unsaved_classes)
        save_class(*timed);
    LIST_EACH (band, &timeline.unsaved_bands) {
        fact_write_band(&timeline.file, &(*band)->fact);
        (*band)->has_changed = false;
    }
    timeline.unsaved_classes.count = timeline.unsaved_bands.count = 0;
    totals.position = timeline.timing.position;
    totals.damaged = timeline.file.is_cut_short;
    totals.untimed += timeline.timing.untimed;
    totals.overlap_ns = timeline.timing.overlap_ns;
    totals.misnamed = timeline.timing.misnamed;
    fact_write_timing(&timeline.file, &totals);
    timeline.timing.position = totals.position;
    pthread_mutex_unlock(&timeline.lock);
}

uint64_t timeline_count_calls(void)
{
    pthread_mutex_lock(&timeline.lock);
    uint64_t count = timeline.calls_made;
    pthread_mutex_unlock(&timeline.lock);
    return count;
}

bool timeline_awaits_records(void)
{
    pthread_mutex_lock(&timeline.lock);
    bool awaits = timeline.awaited > 0;
    pthread_mutex_unlock(&timeline.lock);
    return awaits;
}

bool timeline_are_alike(uint64_t one_ns, uint64_t other_ns)
{
    /* A launch that is recorded starts on an idle GPU, with a cold cache, so the factor is wide. */
    static const double FACTOR = 1.35, SLACK_NS = 5000;
    double one = (double)one_ns + SLACK_NS, other = (double)other_ns + SLACK_NS;
    return one <= FACTOR * other && other <= FACTOR * one;
}

struct class_times timeline_times(const struct timed_class *class, const uint64_t *given_ns,
                                  size_t count)
{
    pthread_mutex_lock(&timeline.lock);
    struct class_times times = {class->timed, class->ns, class->latest_ns, 1, 0};
    if (timeline.wanted_ns)
        times.share = (double)class->ns / (double)timeline.wanted_ns;
    LIST_EACH (each, &class->bands) {
        const struct fact_band *band = &(*each)->fact;
        bool is_alike = false;
        for (size_t i = 0; i < count; i++)
            is_alike |= timeline_are_alike(given_ns[i], band->ns / band->launches);
        times.unlike += is_alike ? 0 : (double)band->ns / (double)class->ns;
    }
    pthread_mutex_unlock(&timeline.lock);
    return times;
}
