// Built twice, each time with another header whose namespace is `tuned_k`, and another NAME.
#include HEADER

static __global__ void compare(cudaTextureObject_t texture, int *counts)
{
    TEXCOST_ASK_ONCE(tuned_k::is_ready(texture))
    {
        const float x = threadIdx.x * 0.3f - 2, y = blockIdx.x * 0.7f - 2,
                    z = threadIdx.x % 20 - 1.5f;
        const float gap = tuned_k::fetch(texture, x, y, z) - tex3D<float>(texture, x, y, z);
        atomicAdd(&counts[0], !(fabsf(gap) < 0.02f));
        atomicAdd(&counts[1], tuned_k::is_ready(texture));
    };
}

// Adds the wrong fetches to counts[0], and those that had a copy to counts[1].
void NAME(cudaTextureObject_t texture, int *counts, cudaStream_t stream)
{
    compare<<<32, 64, 0, stream>>>(texture, counts);
}

#ifdef UPDATE
cudaError_t UPDATE(cudaTextureObject_t texture)
{
    return tuned_k::update(texture);
}
#endif
