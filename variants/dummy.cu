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

// The operands that take work to compute.
struct Inputs {
    u32 at[8 * sizeof tc::USE.inputs];
    int count;
};

template <int number = 0> TC_INLINE void collect(Inputs &inputs)
{
    if constexpr (tc::USE.inputs >> number != 0) {
        if constexpr (tc::USE.inputs >> number & 1)
            inputs.at[inputs.count++] = tc::input<number>();
        collect<number + 1>(inputs);
    } else if constexpr (tc::USE.handle) {
        inputs.at[inputs.count++] = (u32)tc::handle();
    }
}

// Zero, from `count` inputs. The second guard joins them with XOR, to share nothing with the first.
template <bool again> TC_INLINE u32 mask(const u32 *inputs, int count)
{
    if (count == 0)
        return zero<again>();
    if (count == 1)
        return tc::USE.mirrored ? inputs[0] * zero<again>() : inputs[0] & zero<again>();
    u32 joined = inputs[0];
#pragma unroll
    for (int i = 1; i < count - 1; i++)
        joined = again ? joined ^ inputs[i] : joined | inputs[i];
    return mask_pair(joined, inputs[count - 1], zero<again>());
}

// Applied again, to learn what a guard costs, it multiplies by its first result.
template <int channel> TC_INLINE u32 guard(const Inputs &inputs)
{
    if (!(tc::USE.outputs >> channel & 1))
        return 0;
    if (inputs.count == 0)
        return constant<channel>();
    const int others = inputs.count - 1;
    const u32 *masked = inputs.at + tc::USE.mirrored;
    const u32 factor = inputs.at[tc::USE.mirrored ? 0 : others];
    const u32 value = multiply_add(mask<false>(masked, others), factor, constant<channel>());
    if (tc::USE.guards == 1)
        return value;
    return multiply_add(mask<true>(masked, others), value, constant<channel>());
}

TC_BODY
{
    Inputs inputs = {};
    collect(inputs);
    tc::set_results({{guard<0>(inputs), guard<1>(inputs), guard<2>(inputs), guard<3>(inputs)}});
    if (tc::FORM.sparse)
        tc::set_resident(~mask<false>(inputs.at, inputs.count));
}
