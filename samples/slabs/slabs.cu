// Each thread picks a scattered place, and sums the column of a data set that lies under it.

__device__ unsigned thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ float2 place(int side)
{
    unsigned bits = thread_number() * 2654435761u;
    bits = (bits ^ bits >> 15) * 2246822519u;
    return {side * 0x1p-16f * (bits >> 16), side * 0x1p-16f * ((bits ^ bits >> 13) & 0xffff)};
}

__global__ void sum_slabs(const cudaTextureObject_t *slabs, float *out, int side, int depth)
{
    const float2 at = place(side);
    float sum = 0;
    for (int z = 0; z < depth; z++)
        sum += tex2D<float>(slabs[z], at.x, at.y); // @site slab
    out[thread_number()] = sum;
}

__global__ void sum_layers(cudaTextureObject_t layers, float *out, int side, int depth)
{
    const float2 at = place(side);
    float sum = 0;
    for (int z = 0; z < depth; z++)
        sum += tex2DLayered<float>(layers, at.x, at.y, z); // @site layer
    out[thread_number()] = sum;
}

__global__ void sum_volume(cudaTextureObject_t volume, float *out, int side, int depth)
{
    const float2 at = place(side);
    float sum = 0;
    for (int z = 0; z < depth; z++)
        sum += tex3D<float>(volume, at.x, at.y, z + 0.5f); // @site volume
    out[thread_number()] = sum;
}
