#include "capture/timing/counting.h"

#include "capture/timing/activity.h"
#include "capture/track/gpus.h"
#include "capture/track/writes.h"

#include <string.h>

static void add_fresh_counts(struct tracker *tracker, struct kernel *kernel,
                             struct timed_class *class)
{
    const use_list *handles = &writes_uses(tracker, kernel)->handles;
    class->fresh_counts = ARENA_NEW(tracker->arena, uint64_t, 1 + handles->count);
    timeline_add_fresh(class, 0, 0);
    /* Past the last parameter stands for a handle that lies elsewhere. */
    LIST_EACH (use, handles) {
        size_t number = use->extent == EXTENT_WORD ? writes_parameter(kernel, use) : 0;
        timeline_add_fresh(class, number ? number : kernel->code->params.count + 1, use->offset);
    }
}

struct seen_launch counting_classify(struct tracker *tracker, struct kernel *kernel,
                                     const char *symbol, const struct launch *launch)
{
    const struct program_gpu *gpu = gpus_current(tracker);
    activity_note_gpu(gpu->uuid);
    struct launch_class described = {.symbol = kernel ? kernel->symbol : symbol,
                                     .code = kernel ? kernel->fact.code : "",
                                     .model = gpu->model,
                                     .is_early = !tracker->has_textures};
    memcpy(described.grid, launch->grid, sizeof described.grid);
    memcpy(described.block, launch->block, sizeof described.block);
    struct timed_class *class = timeline_class(described);
    if (kernel && kernel->is_reloaded)
        timeline_note_reload(class);
    class->is_wanted = kernel && kernel->fact.wanted;
    if (class->is_wanted && tracker->settings.counts_writes && !class->fresh_counts)
        add_fresh_counts(tracker, kernel, class);
    return (struct seen_launch){*launch, kernel, class};
}

void counting_note_textures(struct tracker *tracker, const struct seen_launch *known,
                            const struct launch *launch, bool is_counted)
{
    if (!tracker->settings.counts_writes)
        return;
    if (is_counted && known->class->fresh_counts)
        writes_count_fresh(tracker, known->kernel, launch, known->class->fresh_counts);
    writes_note_launch(tracker, known->kernel, launch);
}
