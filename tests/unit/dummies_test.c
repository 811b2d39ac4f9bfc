#include "unit.h"

#include "measure/trial.h"

static struct dummy timed(struct arena *arena, double time_us, bool is_level)
{
    struct entrant *entrant = ARENA_NEW(arena, struct entrant, 1);
    entrant->samples_us = ARENA_NEW(arena, double, FEWEST_ROUNDS);
    for (int round = 0; round < FEWEST_ROUNDS; round++)
        entrant->samples_us[round] = time_us;
    return (struct dummy){.entrant = entrant, .is_level = is_level};
}

static ptrdiff_t best_of(const struct dummy dummies[3], size_t rounds)
{
    struct trial trial = {.outcome = &(struct outcome){.rounds = rounds}};
    return dummies_best(&trial, dummies, 3) - dummies;
}

static void the_fastest_form_counts(void **state)
{
    const struct dummy dummies[] = {timed(*state, 60, true), timed(*state, 50, true),
                                    timed(*state, 55, true)};
    assert_int_equal(best_of(dummies, FEWEST_ROUNDS), 1);
}

static void a_form_with_another_occupancy_does_not_win(void **state)
{
    const struct dummy dummies[] = {timed(*state, 20, false), timed(*state, 60, true),
                                    timed(*state, 30, false)};
    assert_int_equal(best_of(dummies, FEWEST_ROUNDS), 1);
}

static void before_the_race_the_first_level_form_stands(void **state)
{
    const struct dummy dummies[] = {timed(*state, 20, false), timed(*state, 60, true),
                                    timed(*state, 30, true)};
    assert_int_equal(best_of(dummies, 0), 1);
}

static void a_second_guard_that_saves_time_shows_the_luck(void **state)
{
    struct trial trial = {.outcome = &(struct outcome){.rounds = FEWEST_ROUNDS}};
    struct contest contest = {.singles = {timed(*state, 40, true), timed(*state, 60, true)},
                              .doubles = {timed(*state, 44, true), timed(*state, 66, true)},
                              .forms = 2};
    assert_near(dummies_luck_us(&trial, &contest), 0);
    contest.doubles[1] = timed(*state, 55, true);
    assert_near(dummies_luck_us(&trial, &contest), 5);
    contest.singles[1] = timed(*state, 200, true);
    assert_near(dummies_luck_us(&trial, &contest), 10);
    contest.singles[1].is_level = false;
    assert_near(dummies_luck_us(&trial, &contest), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_fastest_form_counts),
        ARENA_TEST(a_form_with_another_occupancy_does_not_win),
        ARENA_TEST(before_the_race_the_first_level_form_stands),
        ARENA_TEST(a_second_guard_that_saves_time_shows_the_luck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
