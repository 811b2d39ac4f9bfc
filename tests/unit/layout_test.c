#include "base/file.h"
#include "base/process.h"
#include "compile/layout.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

struct fixture {
    struct arena *arena;
    struct layout layout;
};

static int compile_sample(void **state)
{
    struct arena *arena = arena_create();
    struct fixture *fixture = ARENA_NEW(arena, struct fixture, 1);
    fixture->arena = arena;
    *state = fixture;
    char folder[] = "/tmp/texcost-layout.XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *cubin = arena_format(arena, "%s/layout.cubin", folder);
    const char *nvcc = arena_format(arena, "%s/bin/nvcc", getenv("CUDA_HOME"));
    const char *argv[] = {nvcc, "-G", "-w", "-cubin", "tests/unit/layout.cu", "-o", cubin, NULL};
    struct process_request request = {.argv = argv, .descriptors = {-1, 2, 2, -1}};
    struct error err;
    assert_int_equal(process_wait(process_start(arena, &request, &err)).status, 0);
    struct span image;
    assert_true(file_read(arena, cubin, SIZE_MAX, &image, &err));
    file_remove_tree(folder);
    return layout_read(arena, image.at, image.length, &fixture->layout, &err) ? 0 : -1;
}

static int release(void **state)
{
    arena_destroy(((struct fixture *)*state)->arena);
    return 0;
}

static const struct declaration *find(void **state, const char *symbol)
{
    const struct layout *layout = &((struct fixture *)*state)->layout;
    for (size_t i = 0; i < layout->functions.count; i++)
        if (strcmp(layout->functions.items[i].symbol, symbol) == 0)
            return &layout->functions.items[i];
    for (size_t i = 0; i < layout->globals.count; i++)
        if (strcmp(layout->globals.items[i].symbol, symbol) == 0)
            return &layout->globals.items[i];
    print_error("%s is not declared\n", symbol);
    abort();
}

static void parameters_have_names_and_types(void **state)
{
    const struct declaration *kernel = find(state, "render");
    assert_int_equal(kernel->params.count, 3);
    assert_string_equal(kernel->params.items[1].name, "in");
    assert_string_equal(kernel->params.items[1].type->name, "float *");
    assert_int_equal(kernel->params.items[1].type->element->kind, TYPE_FLOAT);
    assert_string_equal(kernel->params.items[2].name, "");
}

static void bases_and_anonymous_unions_are_flattened(void **state)
{
    static const struct {
        const char *name;
        size_t bit;
        enum type_kind kind;
    } EXPECTED[] = {
        {"id", 0, TYPE_SIGNED},      {"image", 64, TYPE_TEXTURE}, {"matrix", 128, TYPE_ARRAY},
        {"gain", 320, TYPE_FLOAT},   {"mode", 336, TYPE_ENUM},    {"low", 344, TYPE_UNSIGNED},
        {"high", 352, TYPE_SIGNED},  {"whole", 384, TYPE_SIGNED}, {"real", 384, TYPE_FLOAT},
        {"next", 448, TYPE_POINTER},
    };
    const struct type *view = find(state, "_ZN5scene5viewsE")->type->element;
    assert_int_equal(view->size, 64);
    assert_int_equal(view->fields.count, COUNT_OF(EXPECTED));
    for (size_t i = 0; i < COUNT_OF(EXPECTED); i++) {
        const struct field *field = &view->fields.items[i];
        assert_string_equal(field->name, EXPECTED[i].name);
        assert_int_equal(8 * field->offset + field->bit_offset, EXPECTED[i].bit);
        assert_int_equal(field->type->kind, EXPECTED[i].kind);
    }
    assert_string_equal(view->fields.items[2].type->name, "float[2][3]");
    assert_int_equal(view->fields.items[2].type->element->size, 12);
    const struct type *mode = view->fields.items[4].type;
    assert_string_equal(mode->enumerators.items[0].name, "Mode3x1");
    assert_int_equal(mode->enumerators.items[1].value, 200);
}

static void deep_nesting_ends_in_an_opaque_type(void **state)
{
    const struct type *type = find(state, "nest")->type;
    int depth = 0;
    for (; type->kind == TYPE_STRUCT; depth++)
        type = type->fields.items[0].type;
    assert_int_equal(depth, 32);
    assert_int_equal(type->kind, TYPE_OPAQUE);
    assert_int_equal(type->size, 4);
}

static void other_bytes_are_refused(void **state)
{
    struct layout layout;
    struct error err;
    assert_false(layout_read(((struct fixture *)*state)->arena, "no cubin", 8, &layout, &err));
    assert_int_equal(err.kind, ERROR_SYSTEM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_have_names_and_types),
        cmocka_unit_test(bases_and_anonymous_unions_are_flattened),
        cmocka_unit_test(deep_nesting_ends_in_an_opaque_type),
        cmocka_unit_test(other_bytes_are_refused),
    };
    return cmocka_run_group_tests(tests, compile_sample, release);
}
