// Each fetch becomes a run-time constant that still depends on its inputs:
//
//     value = dot((x | y | ...) & zero, z) + constant
//
// Neither compiler can see that `zero` is, so what feeds the fetch stays, and so does what follows
// it. Channels, and instructions with the same inputs, have constants of their own, because the
// work after equal values would merge.
//
// The shape keeps the guard cheap: its two instructions go to different pipes, and the mask is
// shared by all channels, and by fetches that differ only in z. A dot product stands in for a
// multiply, which ptxas would merge with a float multiply that gives z, and so drop that work.
#include "operands.cuh"

using tc::u32;

// Another form of the same guard: its first input is z, and it masks the rest.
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

// Of the operands' four bytes, plus c.
TC_INLINE u32 dot(u32 a, u32 b, u32 c)
{
    u32 value;
    asm("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(value) : "r"(a), "r"(b), "r"(c));
    return value;
}

// (x | y) & zero, as one instruction.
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
    if (count == 1)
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

// A dot product needs its constant in a vector register, and loading two of those cost one short
// kernel 11 points. A shift can take it from a uniform one, but shares its pipe with mask_pair.
constexpr bool SHIFTS =
    tc::USE.guard == tc::Guard::forward && (INPUTS == 2 || (INPUTS > 2 && !tc::USE.in_loop));

// `z` is the input that is not masked.
template <bool again> TC_INLINE u32 apply(u32 z, const u32 *inputs, u32 constant)
{
    if constexpr (tc::USE.guard == tc::Guard::floating)
        return float_guard<again>(z, inputs, constant);
    else if constexpr (SHIFTS && INPUTS == 2)
        return __funnelshift_lc(z, constant, dot(inputs[0], zero<again>(), 0));
    else if constexpr (SHIFTS)
        return __funnelshift_lc(z, constant, mask<again>(inputs, INPUTS - 1));
    else
        return dot(z, mask<again>(inputs + MIRRORED, INPUTS - 1), constant);
}

// Applied again, to learn what a guard costs, it takes its first result for z.
template <int channel> TC_INLINE u32 guard(const u32 *inputs)
{
    if constexpr (!(tc::USE.outputs >> channel & 1)) {
        return 0;
    } else if constexpr (INPUTS == 0) {
        return constant<channel>();
    } else {
        const u32 z = inputs[tc::USE.guard == tc::Guard::forward ? INPUTS - 1 : 0];
        const u32 value = apply<false>(z, inputs, constant<channel>());
        return tc::USE.guards == 1 ? value : apply<true>(value, inputs, constant<channel>());
    }
}

TC_BODY
{
    u32 inputs[INPUTS + 1] = {};
    collect(inputs);
    tc::set_results({{guard<0>(inputs), guard<1>(inputs), guard<2>(inputs), guard<3>(inputs)}});
    if (tc::FORM.sparse)
        tc::set_resident(~mask<false>(inputs, INPUTS));
}
