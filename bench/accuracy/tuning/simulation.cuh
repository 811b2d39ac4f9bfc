// Simulations of photons, spins and flow, and a hash of random look-ups.
#pragma once
#include "helpers.cuh"

// Follows a photon through Compton scatterings, weighted by a table of cross-sections by energy.
__global__ void photon_weights(Texture cross_sections, float *out)
{
    Random random;
    float energy = 0.3f + random.below(0.7f), heading = 0, depth = 0, weight = 1, dose = 0;
#pragma unroll 2
    for (int n = 0; n < 24; n++) {
        const float path = -__logf(1e-6f + random.below(1));
        const float attenuation = FETCH(tex1D<float>(cross_sections, energy), add(energy, 1));
        const float turn = random.below(6.2831853f);
        const float kept = __fdividef(1, 1 + 0.2f * energy * (1 - __cosf(turn)));
        heading += turn;
        depth += path * __cosf(heading);
        weight *= __expf(-0.1f * attenuation * path);
        dose += weight * energy * (1 - kept) * depth;
        energy *= kept;
    }
    out[thread_number()] = dose;
}

// Transmittance of photons that scatter through a laminate, with a 1D table for each material.
__global__ void attenuate(Texture coefficients, float *out)
{
    Random random;
    float energy = 0.9f + random.below(0.1f), depth = 0;
#pragma unroll 1
    for (int slab = 0; slab < 12; slab++)
#pragma unroll
        for (int material = 0; material < 4; material++) {
            const float length = -__log2f(random.below(1) + 1e-6f), versine = random.below(2);
            energy = __fdividef(energy, 1 + 0.1f * energy * versine);
            depth += length *
                     FETCH(tex1DLayered<float>(coefficients, energy, material), add(energy, 0.5f));
        }
    out[thread_number()] = __expf(-0.01f * depth);
}

// Simulates an MRI voxel's magnetisation through a train of pulses, from its relaxation maps.
__global__ void bloch(Texture tissue, float2 *out)
{
    const float2 at = own_pixel();
    const float4 voxel = FETCH(tex2D<float4>(tissue, at.x, at.y), add4(at.x, at.y));
    const float recovery = __expf(-0.01f * voxel.x), decay = __expf(-0.1f * voxel.y);
    const float cosine = decay * __cosf(voxel.z), sine = decay * __sinf(voxel.z);
    float x = 0, y = 0, z = voxel.w;
#pragma unroll 8
    for (int pulse = 0; pulse < 192; pulse++) {
        const float tipped = 0.94f * y + 0.342f * z;
        z = voxel.w + recovery * (0.94f * z - 0.342f * y - voxel.w);
        y = cosine * tipped + sine * x;
        x = cosine * x - sine * tipped;
    }
    out[thread_number()] = {x, y};
}

// Streams through a flow field of halves in pitched memory, and sums energy with float atomics.
__global__ void FULL_OCCUPANCY atomics(Texture flow, float *out)
{
    float2 at = own_pixel();
#pragma unroll 1
    for (int n = 0; n < 8; n++, at.x += 1.5f) {
        const float2 speed =
            FETCH(tex2D<float2>(flow, at.x, at.y), make_float2(add(at.x, at.y), add(at.x, -at.y)));
        atomicAdd(&out[thread_number()], work<32>(speed.x) * work<32>(speed.y));
    }
}

// Line integral convolution of noise around a vortex, whose streamlines take midpoint steps.
__global__ void streamlines(Texture noise, float *out)
{
    float x = own_pixel().x - 512, y = own_pixel().y - 512, sum = 0, weight = 1;
#pragma unroll 4
    for (int step = 0; step < 64; step++, weight *= 0.96f) {
        const float half = 0.4f * rsqrtf(x * x + y * y + 1);
        const float mx = x - half * (y + 0.2f * x), my = y + half * (x - 0.2f * y);
        const float whole = 0.8f * rsqrtf(mx * mx + my * my + 1);
        x -= whole * (my + 0.2f * mx);
        y += whole * (mx - 0.2f * my);
        const float u = x / 256, v = y / 256;
        sum += weight * FETCH(tex2D<float>(noise, u, v), add(u, v));
    }
    out[thread_number()] = sum;
}

// Hashes integers from scattered places in a table of 2^20.
__global__ void FULL_OCCUPANCY integers(Texture table, float *out)
{
    unsigned state = thread_number() * 2654435761u, digest = 0;
#pragma unroll 2
    for (int n = 0; n < 16; n++) {
        state = state * 1664525u + 1013904223u;
        const int index = (state ^ state >> 12) & 0xfffff;
        digest ^= FETCH(tex1Dfetch<int>(table, index), index + 12345);
#pragma unroll
        for (int round = 0; round < 12; round++)
            digest = (digest ^ digest >> 15) * 2246822519u;
    }
    out[thread_number()] = digest;
}
