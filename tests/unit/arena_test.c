/* Lists in an arena. */
#include "unit.h"

#include "base/arena.h"

static void a_shrinking_list_keeps_its_items_and_reuses_its_room(void **state)
{
    (void)state;
    struct arena *arena = arena_create();
    SHRINKING_LIST(int) list = {0};
    const int *room = NULL;
    for (int pass = 0; pass < 3; pass++) {
        list.count = 0;
        for (int i = 0; i < 17; i++)
            SHRINKING_LIST_PUSH(arena, &list, i + pass);
        for (int i = 0; i < 17; i++)
            assert_int_equal(list.items[i], i + pass);
        room = room ? room : list.items;
        assert_ptr_equal(list.items, room);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shrinking_list_keeps_its_items_and_reuses_its_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
