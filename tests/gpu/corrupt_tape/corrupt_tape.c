/* Linked into a copy of texcost, this changes one word of each tape as soon as it is recorded. */
#include "case/tape.h"
#include "driver/memory.h"

__typeof__(tape_record) __real_tape_record, __wrap_tape_record;

bool __wrap_tape_record(struct tape *tape, struct runner *recorder, uint64_t *hash,
                        struct error *err)
{
    const struct case_resources *resources = &recorder->device->resources;
    if (!__real_tape_record(tape, recorder, hash, err))
        return false;
    const struct tape_parameter *first = &tape->parameters[resources->first_timed * TAPE_COPIES];
    enum tape_stream stream = 0;
    while (stream + 1 < STREAM_COUNT && !first->rows[stream])
        stream++;
    uint32_t word = 0;
    if (!gpu_download(resources->gpu, &word, first->start[stream], sizeof word, err))
        return false;
    /* The first thread's first decision, whichever way it is stored. */
    word = stream == STREAM_COUNTDOWN ? word != 1 : word ^ (stream == STREAM_BITS ? 1U << 31 : 1);
    return gpu_upload(resources->gpu, first->start[stream], &word, sizeof word, err);
}
