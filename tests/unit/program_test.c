/* An edited header must reach the PTX, however the compiler came to find it. */
#include "unit.h"

#include "base/file.h"
#include "compile/program.h"

#include <stdlib.h>
#include <unistd.h>

struct project {
    struct arena *arena;
    const char *root;
    struct toolkit toolkit;
    string_list options;
};

static const char *path_in(const struct project *project, const char *name)
{
    return arena_format(project->arena, "%s/%s", project->root, name);
}

static void write_in(const struct project *project, const char *name, const char *text)
{
    struct error err;
    assert_true(file_write(path_in(project, name), span_of(text), &err));
}

static int open_project(void **state)
{
    struct arena *arena = arena_create();
    struct project *project = *state = ARENA_NEW(arena, struct project, 1);
    *project = (struct project){
        .arena = arena, .root = mkdtemp(arena_format(arena, "/tmp/texcost-program.XXXXXX"))};
    struct error err;
    assert_true(project->root && toolkit_find(arena, &project->toolkit, &err));
    project->toolkit.cache = path_in(project, "cache");
    write_in(project, "k.cu", "#include \"outer.h\"\n__device__ char table[SIZE];\n");
    return 0;
}

static int close_project(void **state)
{
    struct project *project = *state;
    file_remove_tree(project->root);
    arena_destroy(project->arena);
    return unsetenv("NVCC_APPEND_FLAGS") | unsetenv("CPATH");
}

/* Says whether the header was listed among the user's sources, which key NVRTC's builds. */
static bool assert_follows_edits(const struct project *project, const char *header)
{
    const struct program_request request = {.source = path_in(project, "k.cu"),
                                            .compiler = COMPILER_NVCC,
                                            .arch = "sm_75",
                                            .options = project->options};
    bool listed = true;
    for (size_t size = 2; size <= 3; size++) {
        write_in(project, header, arena_format(project->arena, "#define SIZE %zu\n", size));
        struct error err;
        const struct program *program =
            program_compile(project->arena, &project->toolkit, &request, &err);
        if (!program)
            fail_msg("%s", err.text);
        else
            assert_int_equal(module_find(&program->module, span_of("table"))->variable->bytes,
                             size);
        listed &= program && !program->sources.incomplete && program->sources.files.count == 3;
    }
    return listed;
}

static void beside_a_link_to_the_header_that_includes_it(void **state)
{
    write_in(*state, "library/outer.h", "#include \"inner.h\"\n");
    assert_int_equal(symlink("library/outer.h", path_in(*state, "outer.h")), 0);
    assert_true(assert_follows_edits(*state, "inner.h"));
}

static void included_after_a_comment(void **state)
{
    write_in(*state, "outer.h", "/* a */ /* b */ #include \"inner.h\"\n");
    assert_true(assert_follows_edits(*state, "inner.h"));
}

static void in_a_system_folder(void **state)
{
    struct project *project = *state;
    project->options = (string_list){(const char *[]){"-isystem", path_in(project, "library")}, 2};
    assert_follows_edits(project, "library/outer.h");
}

static void named_by_a_macro_in_a_system_folder(void **state)
{
    struct project *project = *state;
    project->options = (string_list){(const char *[]){"-isystem", path_in(project, "library")}, 2};
    write_in(project, "library/outer.h", "#define INNER <inner.h>\n#include INNER\n");
    assert_follows_edits(project, "library/inner.h");
}

static void named_by_a_macro_in_a_folder_of_cpath(void **state)
{
    setenv("CPATH", path_in(*state, "library"), 1);
    write_in(*state, "library/outer.h", "#define INNER <inner.h>\n#include INNER\n");
    assert_follows_edits(*state, "library/inner.h");
}

static void in_a_folder_given_to_the_host_compiler(void **state)
{
    struct project *project = *state;
    const char *option = arena_format(project->arena, "-Xcompiler=-I%s/library", project->root);
    project->options = (string_list){&option, 1};
    assert_follows_edits(project, "library/outer.h");
}

static void in_a_folder_that_the_environment_gives(void **state)
{
    struct project *project = *state;
    setenv("NVCC_APPEND_FLAGS", arena_format(project->arena, "-I%s/library", project->root), 1);
    assert_follows_edits(project, "library/outer.h");
}

#define PROJECT_TEST(test) cmocka_unit_test_setup_teardown(test, open_project, close_project)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROJECT_TEST(beside_a_link_to_the_header_that_includes_it),
        PROJECT_TEST(included_after_a_comment),
        PROJECT_TEST(in_a_system_folder),
        PROJECT_TEST(named_by_a_macro_in_a_system_folder),
        PROJECT_TEST(named_by_a_macro_in_a_folder_of_cpath),
        PROJECT_TEST(in_a_folder_given_to_the_host_compiler),
        PROJECT_TEST(in_a_folder_that_the_environment_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
