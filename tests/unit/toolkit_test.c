#include "unit.h"

#include "base/file.h"
#include "compile/toolkit.h"

#include <stdlib.h>
#include <unistd.h>

static void owns_the_headers_that_its_links_lead_to(void **state)
{
    struct arena *arena = *state;
    struct toolkit real, linked;
    struct error err;
    char root[] = "/tmp/texcost-toolkit.XXXXXX";
    assert_true(toolkit_find(arena, &real, &err) && mkdtemp(root));
    bool found =
        symlink(file_folder(arena, real.ptxas), arena_format(arena, "%s/bin", root)) == 0 &&
        symlink(real.headers, arena_format(arena, "%s/include", root)) == 0 &&
        setenv("CUDA_HOME", root, 1) == 0 && toolkit_find(arena, &linked, &err);
    file_remove_tree(root);
    assert_true(found);

    const char *header = file_real_path(arena, arena_format(arena, "%s/cuda_fp16.h", real.headers));
    assert_true(toolkit_owns(&linked, header));
    assert_false(toolkit_owns(&linked, "/project/include/cuda_fp16.h"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(owns_the_headers_that_its_links_lead_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
