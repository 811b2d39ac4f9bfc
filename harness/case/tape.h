/* A trace's tape on the GPU, and the launches that survey, record and check it. */
#pragma once

#include "case/runner.h"

struct tape {
    struct tape_format format;
    struct arena *memory_arena; /* NULL while the tape has no memory */
    gpu_address memory;         /* the first copy; the second follows it */
    size_t bytes;               /* of one copy */
    gpu_address counters;
    struct tape_parameter *parameters; /* TAPE_COPIES for each of the case's launches */
};

/* A tape for these decisions, with no streams chosen and no memory yet. */
struct tape *tape_create(struct device_case *device, decision_list decisions, struct error *err);

/* Each of these runs a build of the kind that it names once, from the starting state. */

/* KIND_SURVEY. Chooses each decision's stream. */
bool tape_survey(struct tape *tape, struct runner *survey, struct error *err);

/* KIND_RECORDER, before the tape has memory, to learn its size. That completes the format, and
 * sets `bytes`. `hash` gets a hash of all the decisions. */
bool tape_measure(struct tape *tape, struct runner *recorder, uint64_t *hash, struct error *err);

/* KIND_RECORDER. Allocates both copies, and fills them. */
bool tape_record(struct tape *tape, struct runner *recorder, uint64_t *hash, struct error *err);

/* KIND_TAPE_CHECK. Counts the decisions in which the kernel, with real fetches, is not the tape. */
bool tape_check(struct tape *tape, struct runner *checker, uint64_t *disagreements,
                struct error *err);

/* Frees the memory of a tape that will not be followed. */
void tape_discard(struct tape *tape);
