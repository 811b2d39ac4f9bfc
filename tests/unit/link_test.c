#include "unit.h"

#include "ptx/link.h"
#include "ptx/needs.h"

#define FETCH "tex.1d.v4.f32.s32 {%a, %b, %c, %d}, [%h, {%x}];"
#define POINTER_CALL "p: .callprototype _ (); call %f, (), p;"

/* The first object defines the kernel `k`. */
static const struct module *join(struct arena *arena, const char *const *texts)
{
    struct link_request request = {0};
    for (; *texts; texts++)
        LIST_PUSH(arena, &request.objects, parse(arena, *texts));
    request.kernel = module_find(request.objects.items[0], span_of("k"))->function;
    return parse(arena, link_kernel(arena, &request).text.at);
}
#define JOIN(...) join(*state, (const char *const[]){__VA_ARGS__, NULL})

static struct reach reach_of(struct arena *arena, const struct module *module)
{
    return module_reach(arena, module, &module_find(module, span_of("k"))->function, 1);
}

static size_t fetches_of(struct arena *arena, const struct module *module)
{
    struct reach reach = reach_of(arena, module);
    size_t count = 0;
    LIST_EACH (function, &module->functions)
        if (reach.functions[function - module->functions.items])
            count += function_count_fetches(function);
    return count;
}

#define assert_has(module, part) assert_non_null(span_find((module)->text, part))
#define assert_lacks(module, part) assert_null(span_find((module)->text, part))

static void private_names_stay_apart(void **state)
{
    const struct module *module =
        JOIN(PTX_HEADER ".extern .func f(); .global .u32 own = 1; .func helper() { ld %r, [own]; }"
                        ".entry k() { call helper; call f; }",
             PTX_HEADER ".global .u32 own = 2; .func helper() { ld %r, [own];" FETCH "}"
                        ".visible .func f() { call helper; } .visible .func unused() {}");
    assert_has(module, "own$in0 = 1");
    assert_has(module, "own$in1 = 2");
    assert_has(module, "helper$in1() { ld %r, [own$in1];");
    assert_has(module, "call helper$in0; call f;");
    assert_has(module, LINK_TABLE "[1] = {f}");
    assert_lacks(module, "unused");
    assert_int_equal(fetches_of(*state, module), 1);
}

static void a_new_name_is_none_that_nvcc_gives(void **state)
{
    const struct module *module =
        JOIN(PTX_HEADER ".extern .func f(); .global .b8 $str[1]; .global .b8 $str$1[2];"
                        ".entry k() { mov.u64 %a, $str; mov.u64 %b, $str$1; call f; }",
             PTX_HEADER ".global .b8 $str[3]; .visible .func f() { mov.u64 %a, $str; }");
    LIST_EACH (variable, &module->variables)
        assert_ptr_equal(module_find(module, variable->name)->variable, variable);
}

static void a_strong_definition_beats_weak_ones(void **state)
{
    const char *caller = PTX_HEADER ".weak .func f() {} .entry k() { call f; }";
    const char *weak = PTX_HEADER ".weak .func f() {" FETCH FETCH "}";
    const char *strong = PTX_HEADER ".visible .func f() {" FETCH "}";
    assert_int_equal(fetches_of(*state, JOIN(caller, weak)), 0);
    assert_int_equal(fetches_of(*state, JOIN(caller, weak, strong)), 1);
}

static void another_objects_private_function_defines_nothing(void **state)
{
    const struct module *module = JOIN(
        PTX_HEADER ".extern .func f(); .extern .const .u32 c; .entry k() { call f; ld %r, [c]; }",
        PTX_HEADER ".func f() {}");
    struct needs needs = needs_find(module, reach_of(*state, module));
    assert_true(span_is(needs.function, "f") && span_is(needs.variable, "c"));
}

static void variables_are_defined_once_and_before_their_use(void **state)
{
    const struct module *module =
        JOIN(PTX_HEADER ".extern .global .u64 outer; .extern .shared .b8 tile[]; .extern .func f();"
                        ".entry k() { ld %r, [outer]; ld %r, [tile]; call f; }",
             PTX_HEADER ".extern .global .u32 inner; .visible .global .u64 outer = generic(inner);"
                        ".extern .shared .b8 tile[]; .visible .func f() { ld %r, [tile]; }",
             PTX_HEADER ".visible .global .u32 inner = 5;");
    const char *const names[] = {"tile", "inner", "outer", LINK_TABLE};
    assert_int_equal(module->variables.count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_true(span_is(module->variables.items[i].name, names[i]));
}

static void a_pointer_reaches_what_any_object_points_at(void **state)
{
    const char *caller = PTX_HEADER ".entry k() {" POINTER_CALL "}";
    const char *sampler = PTX_HEADER ".visible .func f() {" FETCH "}";
    const char *setup = PTX_HEADER ".extern .func f(); .entry setup() { mov.u64 %f, f; }";
    const char *table = PTX_HEADER ".extern .func f(); .global .u64 table[1] = {f};";
    const char *direct = PTX_HEADER ".extern .func f(); .entry other() { call f; }";
    assert_int_equal(fetches_of(*state, JOIN(caller, sampler, setup)), 1);
    assert_int_equal(fetches_of(*state, JOIN(caller, sampler, table)), 1);
    assert_int_equal(fetches_of(*state, JOIN(caller, sampler, direct)), 0);
}

static void lines_keep_their_files_and_function_names(void **state)
{
    const struct module *module = JOIN(
        PTX_HEADER ".extern .func f(); .entry k() {\n.loc 1 5 0\n"
                   ".loc 2 7 0, function_name $s0, inlined_at 1 5 0\ncall f; }\n"
                   ".file 1 \"k.cu\"\n.file 2 \"both.h\"\n.section .debug_str { $s0: .b8 97, 0 }",
        ".version 8.5\n.target sm_80\n.visible .func f() {\n.loc 2 3 0\n"
        ".loc 1 7 0, function_name $s1, inlined_at 2 3 0\nret; }\n"
        ".file 1 \"both.h\"\n.file 2 \"\\303\\251.cu\"\n"
        ".section .debug_str { $s0: .b8 98, 0 $s1: .b8 99, 0 }");
    assert_has(module, ".version 8.5\n.target sm_80\n");
    assert_has(module, ".loc 2 7 0, function_name $s0$0, inlined_at 1 5 0");
    assert_has(module, ".loc 2 7 0, function_name $s1$1, inlined_at 3 3 0");
    assert_has(module, "$s0$1: .b8 98, 0 \n$s1$1: .b8 99, 0");
    assert_int_equal(module->files.count, 3);
    assert_string_equal(module->files.items[2].path, "\303\251.cu");
}

static void one_debug_object_makes_a_debug_build(void **state)
{
    const char *caller = PTX_HEADER ".extern .func f(); .entry k() { call f; }";
    const char *debug = ".version 8.0\n.target sm_75, debug\n.visible .func f() {}";
    assert_true(module_is_debug(JOIN(caller, debug)));
    assert_false(module_is_debug(JOIN(caller, PTX_HEADER ".visible .func f() {}", debug)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(private_names_stay_apart),
        ARENA_TEST(a_new_name_is_none_that_nvcc_gives),
        ARENA_TEST(a_strong_definition_beats_weak_ones),
        ARENA_TEST(another_objects_private_function_defines_nothing),
        ARENA_TEST(variables_are_defined_once_and_before_their_use),
        ARENA_TEST(a_pointer_reaches_what_any_object_points_at),
        ARENA_TEST(lines_keep_their_files_and_function_names),
        ARENA_TEST(one_debug_object_makes_a_debug_build),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
