#include "unit.h"

#include "base/demangle.h"

static void spells_names_as_the_source_does(void **state)
{
    static const char *const NAMES[][2] = {
        {"plain", "plain"},
        {"_Znot_mangled", "_Znot_mangled"},
        {"_Z1kPfi", "k"},
        {"_ZN2ns1kIfLi4EEEvPT_", "ns::k<float, 4>"},
        {"_Z1kIjEvPFvT_E", "k<unsigned int>"},
        {"_ZN12_GLOBAL__N_11kEv", "k"},
        {"_ZN13_INTERNAL_abc2ns5tableE", "ns::table"},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        assert_string_equal(demangle_name(*state, span_of(NAMES[i][0])), NAMES[i][1]);
}

static void a_signature_keeps_its_types(void **state)
{
    assert_string_equal(demangle_signature(*state, span_of("_ZN2ns1kIfLi4EEEvPT_")),
                        "void ns::k<float, 4>(float*)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(spells_names_as_the_source_does),
        ARENA_TEST(a_signature_keeps_its_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
