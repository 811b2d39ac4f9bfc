/* Which variables a kernel that stands in for a program's takes from the program. */
#include "unit.h"

#include "rewrite/borrow.h"

/* The last is what clang makes of a local `float *all[] = {data, data}`. */
static const char PTX[] =
    PTX_HEADER ".visible .global .align 4 .b8 data[256];\n"
               ".const .align 4 .b8 weights[4] = {0, 0, 128, 63};\n"
               ".global .align 1 .b8 $str[2] = {65, 0};\n"
               ".global .align 4 .f32 __const_$_k_$_steps[2] = {0f3F800000, 0f40000000};\n"
               ".global .align 8 .u64 __const_$_k_$_all[2] = {generic(data), generic(data)};\n"
               ".entry k()\n{\n"
               "@%p ld.global.f32 %v, [data+4];\n"
               "mov.u64 %a, __const_$_k_$_all;\n"
               "}\n";

static bool borrows(const struct module *module, const char *name)
{
    return borrow_applies(module_find(module, span_of(name))->variable);
}

static void keeps_its_own_constants_and_the_compilers_numbers(void **state)
{
    const struct module *module = parse(*state, PTX);
    assert_true(borrows(module, "data"));
    assert_false(borrows(module, "weights"));
    assert_false(borrows(module, "$str"));
    assert_false(borrows(module, "__const_$_k_$_steps"));
}

static void leaves_no_address_of_its_own_copy_of_a_variable(void **state)
{
    struct span ptx = span_of(PTX);
    struct error err;
    assert_true(borrow_variables(*state, parse(*state, PTX), &ptx, &err));
    assert_null(span_find(ptx, "generic(data)"));
    assert_non_null(span_find(ptx, "ld.const.u64 %tc_borrowed0, [__const_$_k_$_all];"));
    assert_non_null(span_find(ptx, "[data]; @%p ld.global.f32 %v, [%tc_borrowed0+4];"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(keeps_its_own_constants_and_the_compilers_numbers),
        ARENA_TEST(leaves_no_address_of_its_own_copy_of_a_variable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
