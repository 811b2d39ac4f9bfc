// Each fetch becomes a run-time constant that still depends on the coordinates:
//
//     value = ((x | y | ...) & zero) | constant
//
// Neither compiler can see that `zero` is, so what feeds the fetch stays, and so does what follows
// it. OR, because with XOR equal coordinates would cancel. Channels, and instructions with the same
// inputs, have constants of their own, because the work after equal values would merge.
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

// (inputs & zero) | base, as one instruction that ptxas cannot merge with another.
TC_INLINE u32 mask_into(u32 inputs, u32 zero, u32 base)
{
    u32 value;
    asm("lop3.b32 %0, %1, %2, %3, 0xEA;" : "=r"(value) : "r"(inputs), "r"(zero), "r"(base));
    return value;
}

// (x | y) & zero, likewise.
TC_INLINE u32 mask_pair(u32 x, u32 y, u32 zero)
{
    u32 value;
    asm("lop3.b32 %0, %1, %2, %3, 0xA8;" : "=r"(value) : "r"(x), "r"(y), "r"(zero));
    return value;
}

// The second guard joins its inputs with XOR, so that it shares no instruction with the first.
template <u32 which, bool again, int number = 0> TC_INLINE u32 join(u32 start)
{
    if constexpr (which >> number == 0)
        return start;
    else if constexpr (which >> number & 1)
        return join<which, again, number + 1>(again ? start ^ tc::input<number>()
                                                    : start | tc::input<number>());
    else
        return join<which, again, number + 1>(start);
}

// Applied again, to learn what a guard costs, it takes the first result in place of one input.
template <int channel, bool again> TC_INLINE u32 guard(const tc::Value &first)
{
    constexpr u32 inputs = tc::USE.inputs, outputs = tc::USE.outputs;
    constexpr u32 later = inputs & (inputs - 1); // all but the first
    constexpr bool is_pair = later && !(later & (later - 1)) && !tc::USE.handle;
    const u32 handle = tc::USE.handle ? (u32)tc::handle() : 0;
    if constexpr (!(outputs >> channel & 1)) {
        return 0;
    } else if constexpr (!inputs && !tc::USE.handle) {
        return constant<channel>();
    } else if constexpr (is_pair && outputs == 1 << channel) {
        // As many instructions as below, but each has one run-time operand, and so needs no load.
        const u32 x = again ? first.bits[channel] : join<inputs & ~later, false>(0);
        return mask_pair(x, join<later, false>(0), zero<again>()) | constant<channel>();
    } else if constexpr (!again) {
        return mask_into(join<inputs, false>(handle), zero<0>(), constant<channel>());
    } else {
        const u32 result = first.bits[outputs & 1 ? 0 : outputs & 2 ? 1 : outputs & 4 ? 2 : 3];
        return mask_into(join<later, true>(inputs ? result ^ handle : result), zero<1>(),
                         first.bits[channel]);
    }
}

template <bool again> TC_INLINE tc::Value guard_all(const tc::Value &first)
{
    return {{guard<0, again>(first), guard<1, again>(first), guard<2, again>(first),
             guard<3, again>(first)}};
}

TC_BODY
{
    const tc::Value value = guard_all<false>({});
    tc::set_results(tc::USE.guards > 1 ? guard_all<true>(value) : value);
    if (tc::FORM.sparse)
        tc::set_resident(~(join<tc::USE.inputs, false>(0) & zero<0>()));
}
