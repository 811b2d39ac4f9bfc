/* Plain contents: parts of files with holes, read and compared by several threads. */
#include "unit.h"

#include "data/plain.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { FLOATS = 5 * RELAY_PIECE_BYTES / sizeof(float) + 3, BYTES = FLOATS * sizeof(float) };
enum { HEADER = 12, EARLY = 7, LATE = FLOATS - 2 };

static const struct scalar_format FLOAT = {SCALAR_FLOAT, sizeof(float)};

static void remove_file(void *path)
{
    unlink(path);
}

/* A header, and then holes except for two values. */
static const char *new_file(struct arena *arena, float early, float late)
{
    const char *folder = getenv("TMPDIR");
    char *path = arena_format(arena, "%s/plain-XXXXXX", folder ? folder : "/tmp");
    int descriptor = mkstemp(path);
    arena_defer(arena, remove_file, path);
    assert_int_equal(write(descriptor, "not any data", HEADER), HEADER);
    assert_int_equal(pwrite(descriptor, &early, 4, HEADER + EARLY * sizeof(float)), 4);
    assert_int_equal(pwrite(descriptor, &late, 4, HEADER + LATE * sizeof(float)), 4);
    assert_int_equal(ftruncate(descriptor, HEADER + BYTES), 0);
    close(descriptor);
    return path;
}

static struct plain *open_whole(struct arena *arena, const char *path, struct error *err)
{
    struct plain_part whole = {path, HEADER, 0, BYTES};
    return plain_open(arena, (plain_part_list){&whole, 1}, BYTES, err);
}

static bool copy_in(void *context, size_t offset, const char *piece, size_t bytes,
                    struct error *err)
{
    (void)err;
    if (piece)
        memcpy((char *)context + offset, piece, bytes);
    else
        memset((char *)context + offset, 0, bytes);
    return true;
}

static bool copy_out(void *context, size_t offset, char *to, size_t bytes, struct error *err)
{
    (void)err;
    memcpy(to, (char *)context + offset, bytes);
    return true;
}

static void parts_of_two_files_and_the_gap_between_them_arrive(void **state)
{
    size_t late = LATE * sizeof(float);
    struct plain_part parts[] = {{new_file(*state, 1, 2), HEADER, 0, 100},
                                 {new_file(*state, 3, 4), HEADER + late, late, 8}};
    float *found = ARENA_NEW(*state, float, FLOATS), *wanted = ARENA_NEW(*state, float, FLOATS);
    memset(found, 1, BYTES);
    wanted[EARLY] = 1;
    wanted[LATE] = 4;
    struct error err;
    assert_true(plain_send(plain_open(*state, (plain_part_list){parts, 2}, BYTES, &err), copy_in,
                           found, &err));
    assert_memory_equal(found, wanted, BYTES);
}

static void a_difference_has_the_magnitude_of_all_pieces(void **state)
{
    struct error err;
    struct plain *plain = open_whole(*state, new_file(*state, -1000, 2), &err);
    float *found = ARENA_NEW(*state, float, FLOATS);
    found[EARLY] = -1000;
    found[LATE] = 2;
    struct scalar_difference difference;
    assert_true(plain_compare(plain, FLOAT, copy_out, found, &difference, &err));
    assert_int_equal(difference.unequal, 0);
    found[LATE] = 2.25F;
    found[FLOATS / 2] = 0.5F; /* in a hole */
    assert_true(plain_compare(plain, FLOAT, copy_out, found, &difference, &err));
    assert_int_equal(difference.unequal, 2);
    assert_near(difference.worst, 0.5);
    assert_near(difference.magnitude, 1000);
}

static void a_file_that_shrinks_is_an_error(void **state)
{
    struct error err;
    const char *path = new_file(*state, 1, 2);
    struct plain *plain = open_whole(*state, path, &err);
    assert_int_equal(truncate(path, BYTES / 2), 0);
    assert_false(plain_send(plain, copy_in, ARENA_NEW(*state, float, FLOATS), &err));
    assert_non_null(strstr(err.text, "cannot read"));
    assert_null(open_whole(*state, path, &err));
    assert_non_null(strstr(err.text, "shrank"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(parts_of_two_files_and_the_gap_between_them_arrive),
        ARENA_TEST(a_difference_has_the_magnitude_of_all_pieces),
        ARENA_TEST(a_file_that_shrinks_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
