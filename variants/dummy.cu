// Each fetch becomes a run-time constant that still depends on the coordinates:
//
//     value = ((x | y | ...) & zero) | constant[instruction][channel]
//
// Neither compiler can see that `zero` is, so what feeds the fetch stays, and so does what follows
// it. OR, because with XOR equal coordinates would cancel. A constant for each instruction and
// channel, because the work after equal values would merge.
#include "operands.cuh"

template <int number = 0> TC_INLINE tc::u32 live_inputs()
{
    if constexpr (tc::USE.inputs >> number == 0)
        return tc::USE.handle ? (tc::u32)tc::handle() : 0;
    else if constexpr (tc::USE.inputs >> number & 1)
        return live_inputs<number + 1>() | tc::input<number>();
    else
        return live_inputs<number + 1>();
}

// The guard once more, to learn what a guard costs. It starts from the first one's result, and
// joins the inputs another way, so that the two share no instruction.
template <int number = 0> TC_INLINE tc::u32 live_inputs_again(tc::u32 first)
{
    constexpr tc::u32 others = tc::USE.inputs & (tc::USE.inputs - 1);
    if constexpr (others >> number == 0)
        return tc::USE.handle && tc::USE.inputs ? first ^ (tc::u32)tc::handle() : first;
    else if constexpr (others >> number & 1)
        return live_inputs_again<number + 1>(first) ^ tc::input<number>();
    else
        return live_inputs_again<number + 1>(first);
}

template <int channel> TC_INLINE tc::u32 guarded(tc::u32 inputs, tc::u32 zero)
{
    if (tc::USE.outputs >> channel & 1)
        return (inputs & zero) | tc::block_word<true, 4 * channel, 4>();
    return 0;
}

TC_INLINE tc::Value guard(tc::u32 inputs, tc::u32 zero)
{
    return {{guarded<0>(inputs, zero), guarded<1>(inputs, zero), guarded<2>(inputs, zero),
             guarded<3>(inputs, zero)}};
}

TC_BODY
{
    const tc::u32 inputs = live_inputs();
    tc::Value value = guard(inputs, TC_COMMON(zero));
    if (tc::USE.guards > 1) {
        const tc::u32 first = value.bits[0] | value.bits[1] | value.bits[2] | value.bits[3];
        value = guard(live_inputs_again(first), TC_COMMON(second_zero));
    }
    tc::set_results(value);
    if (tc::FORM.sparse)
        tc::set_resident(~(inputs & TC_COMMON(zero)));
}
