// Each fetch becomes a run-time constant that still depends on its inputs:
//
//     value = ((x | y | ...) & zero) * z + constant
//
// Neither compiler can see that `zero` is, so what feeds the fetch stays, and so does what follows
// it. Channels, and instructions with the same inputs, have constants of their own, because the
// work after equal values would merge.
//
// The shape keeps the guard cheap. The mask is shared by all channels, and by fetches that differ
// only in z. Its instruction and the multiply go to different pipes, and each has one run-time
// operand: a second would need a vector load, and two of those cost one short kernel 11 points.
#include "operands.cuh"

using tc::u32;

// Another form of the same guard: it multiplies by its first input, and masks the rest.
constexpr bool MIRRORED = tc::USE.guard == tc::Guard::mirrored;

template <int number> TC_INLINE u32 zero()
{
    u32 bits;
    asm volatile("mov.b32 %0, %%tc_zero%1;" : "=r"(bits) : "n"(number));
    return bits;
}

template <int channel> TC_INLINE u32 constant()
{
    u32 bits;
    asm volatile("mov.b32 %0, %%tc_constant%1;" : "=r"(bits) : "n"(channel));
    return bits;
}

// These two are each one instruction, which the compiler cannot take apart.
TC_INLINE u32 multiply_add(u32 a, u32 b, u32 c)
{
    u32 value;
    asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(value) : "r"(a), "r"(b), "r"(c));
    return value;
}

// (x | y) & zero
TC_INLINE u32 mask_pair(u32 x, u32 y, u32 zero)
{
    u32 value;
    asm("lop3.b32 %0, %1, %2, %3, 0xA8;" : "=r"(value) : "r"(x), "r"(y), "r"(zero));
    return value;
}

TC_INLINE constexpr int bits_set(u32 bits)
{
    return bits ? (bits & 1) + bits_set(bits >> 1) : 0;
}

// The operands that take work to compute.
constexpr int INPUTS = bits_set(tc::USE.inputs) + tc::USE.handle;

template <int number = 0> TC_INLINE void collect(u32 *inputs)
{
    if constexpr (tc::USE.inputs >> number != 0) {
        if constexpr (tc::USE.inputs >> number & 1)
            *inputs++ = tc::input<number>();
        collect<number + 1>(inputs);
    } else if constexpr (tc::USE.handle) {
        *inputs = (u32)tc::handle();
    }
}

// Zero, from `count` inputs. The second guard joins them with XOR, to share nothing with the first.
template <bool again> TC_INLINE u32 mask(const u32 *inputs, int count)
{
    if (count == 0)
        return zero<again>();
    if (count == 1) // not by multiplying: ptxas would merge that with a float multiply before it
        return inputs[0] & zero<again>();
    u32 joined = inputs[0];
#pragma unroll
    for (int i = 1; i < count - 1; i++)
        joined = again ? joined ^ inputs[i] : joined | inputs[i];
    return mask_pair(joined, inputs[count - 1], zero<again>());
}

// saturate(x * y + z) * -zero + constant. Saturating clears NaNs and infinities, and adding minus
// zero changes no number. These issue at twice the rate of the integer ones, so warps take
// turns more as they would with no guard.
template <bool again> TC_INLINE u32 float_guard(u32 first, const u32 *inputs, u32 constant)
{
    const auto other = [&](int i) { return __uint_as_float(inputs[i < INPUTS ? i : 0]); };
    float joined = __uint_as_float(first);
#pragma unroll
    for (int i = 1; i < (INPUTS > 1 ? INPUTS : 2); i += 2)
        asm("fma.rn.sat.f32 %0, %0, %1, %2;" : "+f"(joined) : "f"(other(i)), "f"(other(i + 1)));
    return __float_as_uint(
        __fmaf_rn(joined, -__uint_as_float(zero<again>()), __uint_as_float(constant)));
}

// Applied again, to learn what a guard costs, it takes its first result in place of one input.
template <int channel> TC_INLINE u32 guard(const u32 *inputs)
{
    if (!(tc::USE.outputs >> channel & 1))
        return 0;
    if (INPUTS == 0)
        return constant<channel>();
    if (tc::USE.guard == tc::Guard::floating) {
        const u32 value = float_guard<false>(inputs[0], inputs, constant<channel>());
        return tc::USE.guards == 1 ? value : float_guard<true>(value, inputs, constant<channel>());
    }
    constexpr int others = INPUTS ? INPUTS - 1 : 0;
    const u32 *masked = inputs + MIRRORED;
    const u32 factor = inputs[MIRRORED ? 0 : others];
    const u32 value = multiply_add(mask<false>(masked, others), factor, constant<channel>());
    if (tc::USE.guards == 1)
        return value;
    return multiply_add(mask<true>(masked, others), value, constant<channel>());
}

TC_BODY
{
    u32 inputs[INPUTS + 1] = {};
    collect(inputs);
    tc::set_results({{guard<0>(inputs), guard<1>(inputs), guard<2>(inputs), guard<3>(inputs)}});
    if (tc::FORM.sparse)
        tc::set_resident(~mask<false>(inputs, INPUTS));
}
