#include "unit.h"

#include "base/text.h"
#include "ptx/marks.h"

/* Each mark as NAME:FIRST-LAST. */
static const char *marks_in(struct arena *arena, const char *source)
{
    struct text text = {.arena = arena};
    mark_list marks = marks_find(arena, span_of(source));
    LIST_EACH (mark, &marks)
        text_format(&text, "%s%s:%d-%d", text.length ? " " : "", mark->name, mark->first_line,
                    mark->last_line);
    return text_string(&text);
}

static void a_mark_covers_its_whole_statement(void **state)
{
    assert_string_equal(marks_in(*state, "a();\nb(); // @site one\nc();"), "one:2-2");
    assert_string_equal(marks_in(*state, "a();\nx = f(1,\n2); // @site end\nc();"), "end:2-3");
    assert_string_equal(marks_in(*state, "x = f(1, /* @site start */\n2);\nc();"), "start:1-2");
    assert_string_equal(marks_in(*state, "v = {1,\n2, // @site list\n3};\nc();"), "list:1-3");
}

static void a_mark_stops_at_the_head_of_a_loop_or_branch(void **state)
{
    assert_string_equal(marks_in(*state, "for (a; b; c)\nx = f(); // @site body"), "body:2-2");
    assert_string_equal(marks_in(*state, "if (f()) // @site test\nx = g();"), "test:1-1");
}

static void strings_and_prose_hold_no_marks(void **state)
{
    assert_string_equal(marks_in(*state, "s = \"\\\" // @site no\"; c = '\"'; // @site yes"),
                        "yes:1-1");
    assert_string_equal(marks_in(*state, "f(); // each @site mark names a fetch"), "");
    assert_string_equal(marks_in(*state, "f(); // @sites"), "");
    assert_string_equal(marks_in(*state, "n = 1'000; // @site digits\nf();"), "digits:1-1");
    assert_string_equal(marks_in(*state, "n = f() & 0xFF'FF'FF; // @site hex\nf();"), "hex:1-1");
}

static void line_endings_and_accents_change_nothing(void **state)
{
    assert_string_equal(
        marks_in(*state, "\xEF\xBB\xBF#define A \\\r\n(\r\nf(); // @site densité\r\n"),
        "densité:3-3");
}

static void a_mark_without_a_name_is_passed_on(void **state)
{
    assert_string_equal(marks_in(*state, "f(); // @site\n"), ":1-1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_mark_covers_its_whole_statement),
        ARENA_TEST(a_mark_stops_at_the_head_of_a_loop_or_branch),
        ARENA_TEST(strings_and_prose_hold_no_marks),
        ARENA_TEST(line_endings_and_accents_change_nothing),
        ARENA_TEST(a_mark_without_a_name_is_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
