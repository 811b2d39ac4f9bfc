/* The fake cannot run PTX, so a kernel whose output matters to a test is written again here. Every
 * variant of it has this effect, in a program and in a replay alike. */
#include "fake.h"

#include "rewrite/touches.h"

#include <unistd.h>

#define PARAM(type, number) (*(__typeof__(type) *)params[number])

/* Some tests run this over 64 MiB many times, so the sanitizers leave it alone. */
__attribute__((no_sanitize("address", "undefined"))) static void
add_up(uint32_t *out, const uint32_t *in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = 3 * out[i] + in[i] + 1;
}

/* (texture, const uint32_t *in, uint32_t *out, uint32_t count), as ACCUMULATE_PTX declares it.
 * The result shows how often it ran, and in what order with others. */
static void accumulate(void **params)
{
    const uint32_t *in = PARAM(uint32_t *, 1);
    uint32_t *out = PARAM(uint32_t *, 2);
    size_t count = PARAM(uint32_t, 3);
    if (count == 0)
        return;
    /* The sanitizers see a buffer that is freed or too short by its ends. */
    const volatile uint32_t *ends[] = {in, in + count - 1, out, out + count - 1};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        (void)*ends[i];
    add_up(out, in, count);
}

/* (const struct { texture, const uint32_t *value, uint64_t number } *table, uint32_t *out) */
static void read_table(void **params)
{
    const uint64_t *table = PARAM(uint64_t *, 0);
    *PARAM(uint32_t *, 1) = (uint32_t)(1000 * table[0] + *(const uint32_t *)table[1] + table[2]);
}

/* As accumulate. It writes something else in every launch and every process. */
static void append(void **params)
{
    static uint32_t launches;
    *PARAM(uint32_t *, 2) = (uint32_t)getpid() << 8 | ++launches;
}

/* As accumulate, but it adds the constant `gain` too, and counts in the global `steps`. A module
 * that has borrowed that (harness/rewrite/borrow.h) holds its address. */
static void scale(struct CUmod_st *module, void **params)
{
    CUdeviceptr gain = 0, steps = 0;
    size_t bytes = 0;
    cuModuleGetGlobal(&gain, &bytes, module, "gain");
    cuModuleGetGlobal(&steps, &bytes, module, "steps");
    accumulate(params);
    *PARAM(uint32_t *, 2) += *(uint32_t *)gain;
    ++*(bytes == sizeof(uint32_t) ? (uint32_t *)steps : *(uint32_t **)steps);
}

/* What the code of touches_mark would do in the kernel named accumulate. */
static void mark_touches(struct CUmod_st *module, void **params)
{
    CUdeviceptr marks = 0;
    size_t bytes = 0;
    if (cuModuleGetGlobal(&marks, &bytes, module, TOUCH_SYMBOL) != CUDA_SUCCESS)
        return;
    for (int buffer = 1; buffer <= 2; buffer++)
        for (size_t i = 0; i < PARAM(uint32_t, 3); i++)
            (*(char **)
                 marks)[((PARAM(uint64_t, buffer) + 4 * i) >> TOUCH_CHUNK_BITS) % TOUCH_CHUNKS] = 1;
}

static const struct {
    const char *prefix; /* of the kernel's name */
    void (*run)(void **params);
} EFFECTS[] = {
    {"accumulate", accumulate},
    {"table", read_table},
    {"append", append},
};

void (*fake_during_launch)(void);

void fake_run_effect(CUfunction function, void **params)
{
    struct span name = function->function->name;
    if (span_is(name, "accumulate"))
        mark_touches(function->owner, params);
    if (span_is(name, "scaled"))
        scale(function->owner, params);
    if (fake_during_launch)
        fake_during_launch();
    for (size_t i = 0; i < COUNT_OF(EFFECTS); i++)
        if (span_starts(name, EFFECTS[i].prefix))
            EFFECTS[i].run(params);
}
