#include "unit.h"

#include "base/text.h"
#include "compile/options.h"

static void assert_list(struct arena *arena, string_list list, const char *expected)
{
    struct text text = {.arena = arena};
    LIST_EACH (item, &list)
        text_format(&text, "%s%s", text.length ? "|" : "", *item);
    assert_string_equal(text_string(&text), expected);
}

static void each_option_reaches_the_tools_that_need_it(void **state)
{
    const char *given[] = {"--use_fast_math",      "-maxrregcount", "40", "--fmad=false",
                           "-Xptxas -O2,-dlcm=cg", " -I/a b",       "-I", "/c",
                           "-include=/d.h",        "-rdc=false"};
    struct options options;
    struct error err;
    assert_true(options_sort(*state, (string_list){given, COUNT_OF(given)}, &options, &err));
    assert_list(*state, options.front, "--use_fast_math|--maxrregcount=40|--fmad=false|-rdc=false");
    assert_list(*state, options.assembler, "--maxrregcount=40|--fmad=false|-O2|-dlcm=cg");
    assert_list(*state, options.folders, "/a b|/c");
    assert_list(*state, options.files, "/d.h");
}

static void a_value_stays_with_its_option(void **state)
{
    const char *given[] = {"-Xcompiler", "-I/a", "-Xptxas", "-O2, -v", "-isystem /b c,/d"};
    struct options options;
    struct error err;
    assert_true(options_sort(*state, (string_list){given, COUNT_OF(given)}, &options, &err));
    assert_list(*state, options.front, "-Xcompiler=-I/a|-isystem=/b c,/d");
    assert_list(*state, options.assembler, "-O2|-v");
}

static void refuses_what_would_defeat_the_measurement(void **state)
{
    const char *refused[] = {"-G",  "--device-debug", "-arch=sm_80", "-gencode arch=compute_80",
                             "-dc", "-rdc=true",      "-Irelative",  "-include"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        struct options options;
        struct error err;
        assert_false(options_sort(*state, (string_list){&refused[i], 1}, &options, &err));
        assert_int_equal(err.kind, ERROR_INPUT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_option_reaches_the_tools_that_need_it),
        ARENA_TEST(a_value_stays_with_its_option),
        ARENA_TEST(refuses_what_would_defeat_the_measurement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
