#include "case/tape.h"

#include "case/tally.h"
#include "driver/memory.h"

enum { STREAM_ALIGNMENT = 256 };

/* A block takes whole warps of the tape. */
static double padded_threads(const struct gpu_shape *shape)
{
    return ceil((double)gpu_block_threads(shape) / TAPE_LANES) * TAPE_LANES;
}

static double launch_threads(const struct gpu_shape *shape)
{
    return padded_threads(shape) * shape->grid[0] * shape->grid[1] * shape->grid[2];
}

static struct tape_parameter parameter_of(const struct tape *tape, const struct gpu_shape *shape)
{
    uint32_t block = (uint32_t)padded_threads(shape);
    return (struct tape_parameter){
        .counters = tape->counters,
        .block_step = {block, block * shape->grid[0], block * shape->grid[0] * shape->grid[1]},
        .thread_step = {1, shape->block[0], shape->block[0] * shape->block[1]}};
}

/* Moves a stream's start on by less than a warp's bytes, so that if the stream crosses a multiple
 * of 4 GiB, it does so between two warps. */
static gpu_address avoid_carries(gpu_address start, size_t warp_bytes)
{
    gpu_address boundary = (start | UINT32_MAX) + 1;
    return start + (boundary - start) % warp_bytes;
}

/* Gives each launch its stretch of each stream, in both copies. The tape gets no rows until it has
 * memory. Returns the bytes of one copy. */
static double lay_out(struct tape *tape, const struct case_resources *resources)
{
    double bytes = 0;
    for (size_t i = resources->first_timed; i < resources->launches.count; i++) {
        const struct gpu_shape *shape = &resources->launches.items[i].plan->shape;
        struct tape_parameter *copies = &tape->parameters[i * TAPE_COPIES];
        copies[0] = copies[1] = parameter_of(tape, shape);
        for (enum tape_stream stream = 0; stream < STREAM_COUNT; stream++) {
            uint32_t rows = tape_format_rows(&tape->format, stream);
            uint32_t word_bytes = (uint32_t)tape_format_word_bytes(&tape->format, stream);
            size_t warp_bytes = (size_t)rows * word_bytes * TAPE_LANES;
            if (tape->memory && rows) {
                for (size_t copy = 0; copy < TAPE_COPIES; copy++) {
                    copies[copy].start[stream] = avoid_carries(
                        tape->memory + copy * tape->bytes + (size_t)bytes, warp_bytes);
                    copies[copy].rows[stream] = rows;
                    copies[copy].word_bytes[stream] = word_bytes;
                    copies[copy].warp_skip[stream] = (rows - 1) * word_bytes * TAPE_LANES;
                }
            }
            double warps = launch_threads(shape) / TAPE_LANES + 1;
            bytes += ceil(warps * (double)warp_bytes / STREAM_ALIGNMENT) * STREAM_ALIGNMENT;
        }
    }
    return bytes;
}

void tape_discard(struct tape *tape)
{
    arena_destroy(tape->memory_arena);
    tape->memory_arena = NULL;
    tape->memory = 0;
}

static void release_tape(void *tape)
{
    tape_discard(tape);
}

static size_t counter_bytes(const struct tape *tape)
{
    return (tape->format.decisions.count * SURVEY_COUNTERS + RECORD_COUNTERS) * COUNTER_BYTES;
}

struct tape *tape_create(struct device_case *device, decision_list decisions, struct error *err)
{
    struct arena *arena = device->arena;
    const struct case_resources *resources = &device->resources;
    struct tape *tape = ARENA_NEW(arena, struct tape, 1);
    arena_defer(arena, release_tape, tape);
    tape->parameters =
        ARENA_NEW(arena, struct tape_parameter, TAPE_COPIES * resources->launches.count);
    LIST_EACH (decision, &decisions)
        LIST_PUSH(arena, &tape->format.decisions, (struct taped_decision){.decision = *decision});
    for (size_t i = resources->first_timed; i < resources->launches.count; i++) {
        const struct gpu_shape *shape = &resources->launches.items[i].plan->shape;
        for (int axis = 0; axis < 3; axis++) {
            tape->format.grid_axes[axis] |= shape->grid[axis] > 1;
            tape->format.block_axes[axis] |= shape->block[axis] > 1;
        }
    }
    if (!gpu_alloc(arena, resources->gpu, counter_bytes(tape), &tape->counters, err))
        return NULL;
    lay_out(tape, resources);
    return tape;
}

/* Gives the counters' contents afterwards, in the case's arena. */
static const char *run(const struct tape *tape, struct runner *runner, struct error *err)
{
    struct gpu *gpu = runner->device->resources.gpu;
    size_t bytes = counter_bytes(tape);
    char *counters = arena_alloc(runner->device->arena, bytes, 1);
    runner->tape = tape->parameters;
    bool ok = gpu_clear(gpu, tape->counters, bytes, err) && runner_try(runner, NULL, err) &&
              gpu_download(gpu, counters, tape->counters, bytes, err);
    return ok ? counters : NULL;
}

bool tape_survey(struct tape *tape, struct runner *survey, struct error *err)
{
    const struct case_resources *resources = &survey->device->resources;
    const char *counters = run(tape, survey, err);
    if (!counters)
        return false;
    size_t count = tape->format.decisions.count;
    struct decision_survey *surveys =
        ARENA_NEW(survey->device->arena, struct decision_survey, count);
    for (size_t i = 0; i < count; i++)
        surveys[i] = (struct decision_survey){
            .ever_set = tally_of(counters, i * SURVEY_COUNTERS + SURVEY_SET).bits,
            .ever_clear = tally_of(counters, i * SURVEY_COUNTERS + SURVEY_CLEAR).bits,
            .times_true = (double)tally_of(counters, i * SURVEY_COUNTERS + SURVEY_TRUE).sum};
    double threads = 0;
    for (size_t i = resources->first_timed; i < resources->launches.count; i++)
        threads += launch_threads(&resources->launches.items[i].plan->shape);
    tape_format_choose(&tape->format, surveys, threads);
    return true;
}

bool tape_measure(struct tape *tape, struct runner *recorder, uint64_t *hash, struct error *err)
{
    const char *counters = run(tape, recorder, err);
    if (!counters)
        return false;
    for (enum tape_stream stream = 0; stream < STREAM_COUNT; stream++)
        tape->format.longest[stream] = tally_of(counters, stream).largest;
    tape->bytes = (size_t)fmin(lay_out(tape, &recorder->device->resources), 0x1p62);
    *hash = (uint32_t)tally_of(counters, RECORD_HASH).sum;
    return true;
}

static bool copy_streams(const struct tape *tape, const struct case_resources *resources,
                         struct error *err)
{
    for (size_t i = resources->first_timed; i < resources->launches.count; i++) {
        const struct tape_parameter *copies = &tape->parameters[i * TAPE_COPIES];
        size_t threads = (size_t)launch_threads(&resources->launches.items[i].plan->shape);
        for (enum tape_stream stream = 0; stream < STREAM_COUNT; stream++) {
            size_t bytes = threads * copies->rows[stream] * copies->word_bytes[stream];
            if (bytes && !gpu_copy(resources->gpu, copies[1].start[stream], copies[0].start[stream],
                                   bytes, err))
                return false;
        }
    }
    return true;
}

bool tape_record(struct tape *tape, struct runner *recorder, uint64_t *hash, struct error *err)
{
    struct gpu *gpu = recorder->device->resources.gpu;
    tape->memory_arena = arena_create();
    if (!gpu_alloc(tape->memory_arena, gpu, TAPE_COPIES * tape->bytes, &tape->memory, err) ||
        !gpu_clear(gpu, tape->memory, tape->bytes, err))
        return false;
    lay_out(tape, &recorder->device->resources);
    const char *counters = run(tape, recorder, err);
    if (!counters)
        return false;
    *hash = (uint32_t)tally_of(counters, RECORD_HASH).sum;
    return copy_streams(tape, &recorder->device->resources, err);
}

bool tape_check(struct tape *tape, struct runner *checker, uint64_t *disagreements,
                struct error *err)
{
    const char *counters = run(tape, checker, err);
    *disagreements = counters ? tally_of(counters, CHECK_DISAGREEMENTS).sum : 0;
    return counters;
}
