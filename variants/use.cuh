// How the kernel uses one fetch instruction. The harness defines tc::USE from it.
#pragma once

#include "fetch.cuh"

namespace tc
{

enum class Guard { forward, mirrored, floating }; // see dummy.cu

struct Use {
    u32 inputs;  // a bit for each input that takes work to compute
    bool handle; // so does the handle
    u32 outputs; // a bit for each channel that is read
    bool many;   // it reads more than one texture
    bool strays; // some of its fetches fall outside the texture
    int guards;  // how many times the dummy applies its guard
    Guard guard;
    bool in_loop; // told only to a dummy
};

} // namespace tc
