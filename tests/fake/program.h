/* What the programs in programs/ share. Each C file there becomes build/tests/fake/NAME, and
 * fake.capture in init.lua runs it. A call that the injected library watches needs a line in
 * reported.c, and a kernel that changes memory a row in effects.c. */
#pragma once

#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ends the program with status 1 if the call fails. */
#define CHECK(call) check(call, #call)

static inline void check(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS) {
        printf("%s failed with %d\n", call, result);
        exit(1);
    }
}

#define PTX_HEADING ".version 8.0\n.target sm_90\n.address_size 64\n"

/* With one thread for each word: out = 3 * out + in + what `value` puts into %r5. */
#define ACCUMULATE_KERNEL(name, value)                                                             \
    ".visible .entry " name "(.param .u64 image, .param .u64 in, .param .u64 out,\n"               \
    "    .param .u32 count)\n"                                                                     \
    "{\n"                                                                                          \
    "    .reg .b32 %r<9>;\n"                                                                       \
    "    .reg .b64 %rd<8>;\n"                                                                      \
    "    ld.param.u64 %rd1, [image];\n"                                                            \
    "    ld.param.u64 %rd2, [in];\n"                                                               \
    "    ld.param.u64 %rd3, [out];\n"                                                              \
    "    mov.u32 %r1, %tid.x;\n"                                                                   \
    "    mul.wide.u32 %rd4, %r1, 4;\n"                                                             \
    "    add.s64 %rd5, %rd2, %rd4;\n"                                                              \
    "    add.s64 %rd6, %rd3, %rd4;\n"                                                              \
    "    ld.global.u32 %r2, [%rd5];\n"                                                             \
    "    ld.global.u32 %r3, [%rd6];\n"                                                             \
    "    " value "\n"                                                                              \
    "    mad.lo.u32 %r4, %r3, 3, %r2;\n"                                                           \
    "    add.u32 %r4, %r4, %r5;\n"                                                                 \
    "    st.global.u32 [%rd6], %r4;\n"                                                             \
    "    ret;\n"                                                                                   \
    "}\n"

#define ACCUMULATE_FETCH "tex.2d.v4.u32.s32 {%r5, %r6, %r7, %r8}, [%rd1, {%r1, %r1}];"

/* Of these, accumulate_plain does not fetch. */
#define ACCUMULATE_PTX                                                                             \
    PTX_HEADING ACCUMULATE_KERNEL("accumulate", ACCUMULATE_FETCH)                                  \
        ACCUMULATE_KERNEL("accumulate_other", ACCUMULATE_FETCH)                                    \
            ACCUMULATE_KERNEL("accumulate_plain", "mov.u32 %r5, 1;")

/* If a program sets this, it is called in the middle of each launch. */
extern void (*fake_during_launch)(void);

/* If a program sets this, its launches take so many times as long as their replays. */
extern double fake_slowdown;

/* And if it sets this, each launch seems to start so long before the one before it ends. */
extern uint64_t fake_overlap_ns;

enum { WORDS = 32 };

/* Starts the driver, and loads the code. */
static inline CUmodule start(const void *code)
{
    CUcontext context = NULL;
    CUmodule module = NULL;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, code));
    return module;
}

static inline CUfunction function_of(CUmodule module, const char *name)
{
    CUfunction function = NULL;
    CHECK(cuModuleGetFunction(&function, module, name));
    return function;
}

/* A buffer of WORDS words that count up from `first`. */
static inline CUdeviceptr new_words(uint32_t first)
{
    uint32_t words[WORDS];
    CUdeviceptr buffer = 0;
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = first + i;
    CHECK(cuMemAlloc(&buffer, sizeof words));
    CHECK(cuMemcpyHtoD(buffer, words, sizeof words));
    return buffer;
}

/* Prints the first and the last. */
static inline void print_words(const char *name, CUdeviceptr buffer)
{
    uint32_t words[WORDS];
    CHECK(cuMemcpyDtoH(words, buffer, sizeof words));
    printf("%s %u %u\n", name, words[0], words[WORDS - 1]);
}

/* A texture over an array of WORDS by WORDS words that all have one value. */
static inline CUtexObject new_texture_of(uint32_t value)
{
    uint32_t texels[WORDS * WORDS];
    for (int i = 0; i < WORDS * WORDS; i++)
        texels[i] = value;
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
    CUDA_ARRAY3D_DESCRIPTOR shape = {
        .Width = WORDS, .Height = WORDS, .Format = CU_AD_FORMAT_UNSIGNED_INT32, .NumChannels = 1};
    CHECK(cuArray3DCreate(&resource.res.array.hArray, &shape));
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = texels,
                          .srcPitch = sizeof texels / WORDS,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = resource.res.array.hArray,
                          .WidthInBytes = sizeof texels / WORDS,
                          .Height = WORDS,
                          .Depth = 1};
    CHECK(cuMemcpy3D(&copy));
    CUDA_TEXTURE_DESC sampling = {
        .addressMode = {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP},
        .flags = CU_TRSF_READ_AS_INTEGER};
    CUtexObject texture = 0;
    CHECK(cuTexObjectCreate(&texture, &resource, &sampling, NULL));
    return texture;
}

static inline CUtexObject new_texture(void)
{
    return new_texture_of(1);
}

static inline void launch_accumulate(CUfunction function, CUstream stream, CUtexObject texture,
                                     CUdeviceptr in, CUdeviceptr out)
{
    uint32_t count = WORDS;
    void *params[] = {&texture, &in, &out, &count};
    CHECK(cuLaunchKernel(function, 1, 1, 1, WORDS, 1, 1, 0, stream, params, NULL));
}
