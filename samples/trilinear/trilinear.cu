// Trilinear interpolation of a volume at scattered, non-integer coordinates.

// The next of a thread's pseudo-random numbers, in [0, 1).
__device__ float next_random(unsigned &state)
{
    state = state * 1664525u + 1013904223u;
    return (state >> 8) * 0x1p-24f;
}

__global__ void resample(cudaTextureObject_t volume, float *out, int size, int samples)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = (i ^ i >> 7) * 2654435761u;
    float sum = 0;
    for (int n = 0; n < samples; n++) {
        const float x = size * next_random(state);
        const float y = size * next_random(state);
        const float z = size * next_random(state);
        sum += tex3D<float>(volume, x, y, z); // @site density
    }
    out[i] = sum / samples;
}
