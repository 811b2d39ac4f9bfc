// Sixteen scattered trilinear fetches a thread. POINT changes the code, so each point needs a
// compile. texcost uses the fetch alone; the peer chooses one of three hand-made builds with MODE.

__device__ float next_random(unsigned &state)
{
    state = state * 1664525u + (1013904223u + 2 * POINT);
    return (state >> 8) * 0x1p-24f;
}

__device__ float texel(const float *data, int x, int y, int z)
{
    return __ldg(
        &data[(min(max(z, 0), 127) * 128 + min(max(y, 0), 127)) * 128 + min(max(x, 0), 127)]);
}

__device__ float by_hand(const float *data, float x, float y, float z)
{
    const int i = floorf(x - 0.5f), j = floorf(y - 0.5f), k = floorf(z - 0.5f);
    const float a = x - 0.5f - i, b = y - 0.5f - j, c = z - 0.5f - k;
    float sum = 0;
    for (int corner = 0; corner < 8; corner++)
        sum += (corner & 1 ? a : 1 - a) * (corner & 2 ? b : 1 - b) * (corner & 4 ? c : 1 - c) *
               texel(data, i + (corner & 1), j + (corner >> 1 & 1), k + (corner >> 2));
    return sum;
}

extern "C" __global__ void resample(cudaTextureObject_t volume, const float *data, float *out,
                                    int samples)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = (i ^ i >> 7) * 2654435761u;
    float sum = 0;
    for (int n = 0; n < samples; n++) {
        const float x = 128 * next_random(state);
        const float y = 128 * next_random(state);
        const float z = 128 * next_random(state);
#if MODE == 1
        sum += 0.5f;
#elif MODE == 2
        sum += by_hand(data, x, y, z);
#else
        sum += tex3D<float>(volume, x, y, z);
#endif
    }
    out[i] = sum;
}
