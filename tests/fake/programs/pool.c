/* Usage: pool, with $MODE
 * Takes 30 steps with a texture over the first half of an allocation. Three times, something else
 * is given the second half: a kernel if the mode is `kernel`, and a copy if it is `copy`. */
#include "../program.h"

#define FETCH "tex.2d.v4.u32.f32 {%r5, %r6, %r7, %r8}, [%rd1, {%r1, %r1}];"

enum { STEPS = 30, HALF = WORDS * sizeof(uint32_t) };

int main(void)
{
    static const char ZEROS[2 * HALF];
    const char *given = getenv("MODE"), *mode = given ? given : "";
    CUmodule module = start(PTX_HEADING ACCUMULATE_KERNEL("accumulate", FETCH)
                                ACCUMULATE_KERNEL("accumulate_plain", "mov.u32 %r5, 1;"));
    CUdeviceptr in = new_words(10), out = new_words(100), pool = 0;
    CHECK(cuMemAlloc(&pool, sizeof ZEROS));
    CHECK(cuMemcpyHtoD(pool, ZEROS, sizeof ZEROS));
    CUDA_RESOURCE_DESC resource = {
        CU_RESOURCE_TYPE_PITCH2D,
        .res.pitch2D = {pool, CU_AD_FORMAT_UNSIGNED_INT32, 1, WORDS, 1, HALF}};
    CUDA_TEXTURE_DESC sampling = {.flags = CU_TRSF_READ_AS_INTEGER};
    CUtexObject texture = 0;
    CHECK(cuTexObjectCreate(&texture, &resource, &sampling, NULL));
    for (int step = 0; step < STEPS; step++) {
        if (step % 10 == 9 && strcmp(mode, "kernel") == 0)
            launch_accumulate(function_of(module, "accumulate_plain"), NULL, 0, in, pool + HALF);
        if (step % 10 == 9 && strcmp(mode, "copy") == 0)
            CHECK(cuMemcpyHtoD(pool + HALF, ZEROS, HALF));
        launch_accumulate(function_of(module, "accumulate"), NULL, texture, in, out);
    }
    print_words("out", out);
    printf("steps %d\n", STEPS);
    return 0;
}
