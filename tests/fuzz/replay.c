/* Runs a target on the files that it is given: its seeds, and every input that once broke it. */
#include "fuzz.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "base/file.h"

static void survives_its_corpus(void **state)
{
    char **paths = *state;
    assert_non_null(paths[0]);
    for (; *paths; paths++) {
        struct arena *arena = arena_create();
        struct span bytes;
        struct error err;
        assert_true(file_read(arena, *paths, 1 << 20, &bytes, &err));
        fprintf(stderr, "%s\n", *paths);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes.at, bytes.length);
        arena_destroy(arena);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(survives_its_corpus, argv + 1)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
