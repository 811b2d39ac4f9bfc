// Each thread copies one element from a random place. ELEMENT is float or float2.

__device__ unsigned random_below(unsigned count, unsigned seed)
{
    unsigned bits = seed * 2654435761u;
    bits = (bits ^ bits >> 15) * 2246822519u;
    return __umulhi(bits, count);
}

__global__ void gather_texture(cudaTextureObject_t table, ELEMENT *out, unsigned count)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = tex1Dfetch<ELEMENT>(table, random_below(count, i)); // @site element
}

__global__ void gather_loads(const ELEMENT *table, ELEMENT *out, unsigned count)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = table[random_below(count, i)];
}
