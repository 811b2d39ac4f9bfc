/* How a trace's decisions are stored on its tape.
 *
 * Each thread has up to three streams, which all its decisions share in the order in which it makes
 * them, so that following a tape takes a few registers however many decisions there are. A stream
 * is a column of words. A warp's 32 columns lie side by side, so that its loads coalesce. */
#pragma once

#include "trace/decisions.h"

enum tape_stream {
    /* For predicates that seldom leave their usual outcome: how many executions it is to the next
     * rare one. Zero means never. */
    STREAM_COUNTDOWN,
    /* For other predicates: an outcome in each of a word's upper 31 bits, from the top. Bit 0 is
     * set, and reaches the top when the word has been shifted empty. */
    STREAM_BITS,
    /* For values: each as it is, in as few bytes as the largest needs. */
    STREAM_VALUES,
    STREAM_COUNT,
    /* For a decision that always came out the same. */
    STREAM_NONE = STREAM_COUNT,
};

enum { OUTCOMES_PER_WORD = 31, TAPE_LANES = 32 };

struct taped_decision {
    struct decision decision;
    enum tape_stream stream;
    uint32_t usual; /* a predicate's more frequent outcome, or the value that never changes */
};

struct tape_format {
    LIST(struct taped_decision) decisions;
    bool grid_axes[3], block_axes[3]; /* those along which some launch has more than one */
    size_t value_bytes;
    /* The most entries that any thread has in each stream: rare outcomes, outcomes and values. */
    uint32_t longest[STREAM_COUNT];
};

/* What one launch of the real kernel showed of a decision. A predicate counts as 0 or 1. */
struct decision_survey {
    uint32_t ever_set, ever_clear; /* its bits */
    double times_true;
};

/* Gives each decision a stream, from a survey of each, for launches of so many threads in all. */
void tape_format_choose(struct tape_format *format, const struct decision_survey *surveys,
                        double threads);

size_t tape_format_word_bytes(const struct tape_format *format, enum tape_stream stream);

/* Whether any thread needs more than its first word. */
bool tape_format_reloads(const struct tape_format *format, enum tape_stream stream);

/* The words of each thread's column. A thread loads one ahead, so the last is never used. */
uint32_t tape_format_rows(const struct tape_format *format, enum tape_stream stream);

/* What a traced kernel gets as its last parameter, once for each copy of the tape. */
struct tape_parameter {
    uint64_t start[STREAM_COUNT];
    uint64_t counters; /* what the recording and checking builds report in */
    uint32_t rows[STREAM_COUNT], word_bytes[STREAM_COUNT];
    uint32_t warp_skip[STREAM_COUNT];       /* a warp's bytes, without its first row */
    uint32_t block_step[3], thread_step[3]; /* a thread's number is its indices times these */
    uint32_t zero;
};

enum { TAPE_COPIES = 2 };

/* The counters, each of TC_CELLS cells. A survey has the first three for each decision. */
enum { SURVEY_SET, SURVEY_CLEAR, SURVEY_TRUE, SURVEY_COUNTERS };
/* The recorder has `longest` for each stream, and then a sum of hashes of all that it saw. */
enum { RECORD_HASH = STREAM_COUNT, RECORD_COUNTERS };
enum { CHECK_DISAGREEMENTS };
