/* What measuring one case found. lua/texcost/result/schema.lua has the same as users see it.
 * NaN and NULL stand for "not measured". */
#pragma once

#include "compile/assemble.h"
#include "driver/counters.h"
#include "judge/stats.h"
#include "ptx/sites.h"

/* What a finding or a check is about. Either may be NULL. */
struct about {
    const char *site, *variant;
};

/* A text or, if that is NULL, a number. */
struct fact {
    const char *name, *text;
    double number;
};

/* What was found, as data. lua/texcost/result/sentences.lua has the words, by the same names. */
struct facts {
    const char *cause;   /* which of the code's or the check's cases it is, if it has several */
    const char *reason;  /* a message from elsewhere, such as a compiler's, to be quoted */
    struct fact more[6]; /* the last stays empty */
};

#define FACTS(...) ((struct facts){__VA_ARGS__})
#define TEXT(key, value)                                                                           \
    {                                                                                              \
        .name = (key), .text = (value)                                                             \
    }
#define NUMBER(key, value)                                                                         \
    {                                                                                              \
        .name = (key), .number = (double)(value)                                                   \
    }

struct facts facts_with(struct facts facts, const char *name, const char *text);

struct finding {
    const char *code;
    struct about about;
    struct facts facts;
};

typedef LIST(struct finding) finding_list;

enum verdict { CHECK_PASSED, CHECK_FAILED, CHECK_NOT_CHECKABLE };

struct check {
    const char *name;
    enum verdict verdict;
    struct about about;
    struct facts facts;
};

struct cost {
    struct estimate share;
    bool flat_basis;        /* it was measured on flat textures */
    bool from_machine_code; /* alone: the source is a .cubin */
};

#define NO_COST ((struct cost){.share = NO_ESTIMATE})

struct site_outcome {
    const struct site *site;
    bool kept;
    const char *texture;
    double fetches, outside;
    LIST(double) constant;
    struct cost cost;
};

struct variant_outcome {
    const char *name;
    struct resources resources; /* no registers: it was not built */
    double occupancy;
    double worst_error; /* at most 1 is a match */
    struct estimate time_us, ratio;
    LIST(double) samples_us;
    struct counter_values counters;
};

/* What a kernel that does nothing takes, and how a profile's records misread it. Each is NaN if it
 * could not be timed. */
struct overheads {
    double launch_us, block_us; /* its time is one of the first, and the second for each block */
    double gap_us;              /* between launches, which those records leave out */
    double thread_bias_us;      /* what they add for each thread, where blocks are large */
};

struct outcome {
    struct arena *arena;
    const struct error *failure;
    size_t rounds; /* 0 if it was not timed */
    struct cost cost;
    struct estimate miss_cost, ratio, noise;
    double work_difference, clock_mhz;
    struct estimate events_us, events_ratio; /* see measure/other_clocks.h */
    double recorded_us;
    const struct overheads *overheads; /* or NULL */
    size_t texture_bytes, footprint_bytes;
    LIST(struct site_outcome) sites;
    LIST(struct variant_outcome *) variants;
    LIST(struct check) checks;
    finding_list findings;
};

struct outcome outcome_start(struct arena *arena);

/* Adds the variant if it is new. */
struct variant_outcome *outcome_variant(struct outcome *outcome, const char *name);

/* A finding that is there already is not added again. The facts' texts must last as long as the
 * outcome, except for `reason`, which is copied. */
void outcome_find(struct outcome *outcome, const char *code, struct about about,
                  struct facts facts);

void outcome_check(struct outcome *outcome, struct about about, struct check check);
