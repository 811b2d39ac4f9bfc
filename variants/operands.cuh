// A body's view of the instruction that it is pasted over (harness/rewrite/paste.c is the other
// side). Operands and results travel through agreed registers, and the harness fills in the TC_
// words.
//
// The harness has already defined tc::FORM, tc::FORMAT, tc::SHAPE and tc::USE.
#pragma once

#include "record.cuh"

namespace tc
{

// Inputs 0 to 4 are x, y, z, layer and level; gradients and offsets follow.
template <int number> TC_INLINE u32 input()
{
    u32 bits;
    asm volatile("mov.b32 %0, %%tc_in%1;" : "=r"(bits) : "n"(number));
    return bits;
}

template <int number> TC_INLINE void set_input(u32 bits)
{
    asm volatile("mov.b32 %%tc_in%1, %0;" ::"r"(bits), "n"(number));
}

TC_INLINE u64 handle()
{
    u64 value;
    asm volatile("mov.b64 %0, %%tc_handle;" : "=l"(value));
    return value;
}

TC_INLINE void set_handle(u64 value)
{
    asm volatile("mov.b64 %%tc_handle, %0;" ::"l"(value));
}

TC_INLINE void set_results(Value value)
{
    asm volatile("mov.b32 %%tc_out0, %0; mov.b32 %%tc_out1, %1;"
                 "mov.b32 %%tc_out2, %2; mov.b32 %%tc_out3, %3;" ::"r"(value.bits[0]),
                 "r"(value.bits[1]), "r"(value.bits[2]), "r"(value.bits[3]));
}

TC_INLINE void set_resident(u32 resident)
{
    asm volatile("mov.b32 %%tc_resident, %0;" ::"r"(resident));
}

// Runs the real instruction on the inputs and the handle as they now stand, and leaves its results
// in place. Channels that the kernel does not use read as zero, and so are not fetched.
TC_INLINE Value hardware()
{
    Value value;
    asm volatile("TC_HARDWARE; mov.b32 %0, %%tc_out0; mov.b32 %1, %%tc_out1;"
                 "mov.b32 %2, %%tc_out2; mov.b32 %3, %%tc_out3;"
                 : "=r"(value.bits[0]), "=r"(value.bits[1]), "=r"(value.bits[2]),
                   "=r"(value.bits[3]));
#pragma unroll
    for (int i = 0; i < 4; i++)
        value.bits[i] = USE.outputs >> i & 1 ? value.bits[i] : 0;
    return value;
}

template <bool own, int offset, int bytes> TC_INLINE auto block_word()
{
    if constexpr (bytes == 8) {
        u64 word;
        if (own)
            asm("ld.TC_SPACE.b64 %0, [TC_OWN+%1];" : "=l"(word) : "n"(offset));
        else
            asm("ld.TC_SPACE.b64 %0, [texcost_block+%1];" : "=l"(word) : "n"(offset));
        return word;
    } else {
        u32 word;
        if (own)
            asm("ld.TC_SPACE.b32 %0, [TC_OWN+%1];" : "=r"(word) : "n"(offset));
        else
            asm("ld.TC_SPACE.b32 %0, [texcost_block+%1];" : "=r"(word) : "n"(offset));
        return word;
    }
}

#define TC_BLOCK_FIELD(own, type, field)                                                           \
    tc::block_word<own, (int)__INTADDR__(&((type *)0)->field), sizeof(((type *)0)->field)>()
#define TC_COMMON(field) TC_BLOCK_FIELD(false, tc_common, field)
#define TC_OWN(field) TC_BLOCK_FIELD(true, tc_own, field)

TC_INLINE const tc_record *record()
{
    return (const tc_record *)TC_OWN(table) + ((u32)handle() & TC_COMMON(handle_mask));
}

// A fact about the texture being read: a plain operand if the instruction reads only one.
#define TC_RECORD(field) (tc::USE.many ? __ldg(&tc::record()->field) : TC_OWN(first.field))

// Turns the instruction to the flat texture. Linear memory has no address mode, and reads
// zero past its end, so there the index is clamped.
TC_INLINE void redirect_to_flat()
{
    if (FORM.integer_coordinates && USE.strays)
        set_input<0>(min(input<0>(), TC_RECORD(width) - 1));
    set_handle(TC_RECORD(flat));
}

// `which` is 0 for dPdx, and 1 for dPdy.
template <int which, int axis> TC_INLINE float gradient()
{
    constexpr Geometry shape = FORM.geometry;
    constexpr int axes = shape == Geometry::d1 || shape == Geometry::layered1   ? 1
                         : shape == Geometry::d2 || shape == Geometry::layered2 ? 2
                                                                                : 3;
    if constexpr (FORM.level_mode == LevelMode::gradient && axis < axes)
        return __uint_as_float(input<5 + which * axes + axis>());
    else
        return 0.0f;
}

TC_INLINE Gradients gradients()
{
    return {{gradient<0, 0>(), gradient<0, 1>(), gradient<0, 2>()},
            {gradient<1, 0>(), gradient<1, 1>(), gradient<1, 2>()}};
}

TC_INLINE Fetch fetch()
{
    return {FORM,
            FORMAT,
            TC_TEXTURE(TC_RECORD),
            __uint_as_float(input<0>()),
            __uint_as_float(input<1>()),
            __uint_as_float(input<2>()),
            (int)input<0>(),
            input<3>(),
            __uint_as_float(input<4>()),
            gradients(),
            handle()};
}

// This warp's cell of one of the instruction's counters. ptxas sees that the lanes share it, and
// makes one atomic operation of theirs.
TC_INLINE u32 *counter(int which)
{
    u32 warp;
    asm("mov.u32 %0, %%warpid;" : "=r"(warp));
    warp += 37 * blockIdx.x + 101 * blockIdx.y + 211 * blockIdx.z;
    u32 *cell = (u32 *)TC_OWN(counters) + which * TC_CELLS + warp % TC_CELLS;
    __builtin_assume(__isGlobal(cell));
    return cell;
}

} // namespace tc

#define TC_BODY extern "C" __global__ void texcost_body()
