/* The checks that a result lists, as pure functions of what the GPU was seen to do. */
#pragma once

#include "judge/outcome.h"
#include "judge/steering.h"

struct check check_block_counts(struct steering steering);
struct check check_addresses(struct steering steering);

struct output_evidence {
    uint32_t written; /* `enum difference` flags: the flat run's output against the start */
    uint32_t steady, unsteady; /* the dummy's output against the flat run's */
    bool has_atomics;
    bool mixed_formats; /* one instruction reads different values from different flat textures */
};

struct check check_flat_output(struct output_evidence evidence);

struct trace_evidence {
    size_t decisions, tape_bytes;
    /* With real fetches: how often the kernel's own decision is not the tape's, and its output
     * against that of the user's kernel. */
    uint64_t disagreements;
    struct output_evidence output;
    struct steering steering; /* that is left, with the dummy's constants */
};

/* A trace may be followed only if this passes. */
struct check check_trace(struct trace_evidence evidence);
struct check check_no_trace(const char *reason);

struct witness_evidence {
    const char *refusal;     /* why the overwritten machine code was not raced, or NULL */
    bool may_be_slowed;      /* its arbitrary values may take slow paths */
    struct estimate witness; /* the cost by it */
    double dummy;            /* the cost by the dummy */
};

struct check check_machine_code(struct witness_evidence evidence);

/* A variant against the user's kernel. */
struct occupancy_evidence {
    bool same_blocks; /* as many blocks run at once, in every launch */
    double variant, kernel;
    long added_spill_bytes;
};

struct check check_occupancy(struct occupancy_evidence evidence);

/* Floating-point instructions that ptxas adds, and that the two counts need not share. */
struct arithmetic_allowance {
    double in_fetches; /* which the dummy lacks */
    double predicated; /* which either may skip, depending on the values */
};

struct check check_arithmetic(double baseline, double dummy, struct arithmetic_allowance allowance);

struct timing_evidence {
    const double *baseline_us;
    size_t rounds, launches;
    struct estimate noise; /* the baseline's time over its own */
    double clock_mhz, nominal_clock_mhz;
};

struct check check_self_race(struct estimate noise);
bool check_is_too_short(const struct timing_evidence *evidence);

/* What makes the timing noisy. There is no cause if it is not. */
struct facts check_noise(struct arena *arena, const struct timing_evidence *evidence);
