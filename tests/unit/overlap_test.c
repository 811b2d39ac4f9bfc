#include "unit.h"

/* The injected library is no part of the core. */
#include "capture/timing/overlap.c" /* NOLINT(bugprone-suspicious-include) */

#include <stdlib.h>

/* Launches come out of order, and there are more than it keeps. */
static void it_agrees_with_marking_each_nanosecond(void **state)
{
    enum { LAUNCHES = 3 * OVERLAP_STRETCHES, STEP_NS = 40, LATE_NS = 300, LONGEST_NS = 50 };
    struct overlap *overlap = ARENA_NEW(*state, struct overlap, 1);
    bool *is_busy = ARENA_NEW(*state, bool, (size_t)LAUNCHES *STEP_NS + LATE_NS + LONGEST_NS);
    unsigned short seed[3] = {1, 2, 3};
    for (uint64_t i = 0; i < LAUNCHES; i++) {
        uint64_t start = i * STEP_NS + (uint64_t)nrand48(seed) % LATE_NS, covered = 0;
        uint64_t end = start + 1 + (uint64_t)nrand48(seed) % LONGEST_NS;
        for (uint64_t at = start; at < end; at++) {
            covered += is_busy[at];
            is_busy[at] = true;
        }
        assert_int_equal(overlap_add(overlap, (struct stretch){start, end}), covered);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_agrees_with_marking_each_nanosecond)};
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
