// Scattered reads of linear memory through tex1Dfetch. TEXEL is float or float2.

__device__ float total(float texel)
{
    return texel;
}

__device__ float total(float2 texel)
{
    return texel.x + texel.y;
}

__global__ void look_up(cudaTextureObject_t table, float *out, unsigned count, int samples)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = (i ^ i >> 7) * 2654435761u;
    float sum = 0;
    for (int n = 0; n < samples; n++) {
        state = state * 1664525u + 1013904223u;
        sum += total(tex1Dfetch<TEXEL>(table, __umulhi(state, count))); // @site table
    }
    out[i] = sum / samples;
}
