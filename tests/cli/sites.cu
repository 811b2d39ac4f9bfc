// A kernel for each way in which a fetch can be hard to place. sites_spec.lua finds lines by text.
#define KERNEL(name) extern "C" __global__ void name(cudaTextureObject_t t, float *out, float x)

KERNEL(unrolled)
{
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        sum += tex2D<float>(t, x, i);     // @site rows
        sum *= tex2D<float>(t, i, x + 1); // @site columns
    }
    *out = sum;
}

__device__ __forceinline__ float wrapper(cudaTextureObject_t t, float x)
{
    return tex2D<float>(t, x, 0.5f); // @site inner
}

KERNEL(wrapped)
{
    out[0] = wrapper(t, x);     // @site first_call
    out[1] = wrapper(t, x + 1); // @site second_call
    out[2] = wrapper(t, x + 2);
}

#define BOTH(t, x) (tex2D<float>(t, x, 0.5f) + tex2D<float>(t, x, 1.5f))

KERNEL(macro)
{
    out[0] = BOTH(t, x);     // @site pair
    out[1] = BOTH(t, x + 1); // unmarked
}

KERNEL(long_statement)
{
    // clang-format off
    out[0] = x *
             tex2D<float>(t, x, 0.5f) +
             x; // @site above
    out[1] = x * // @site below
             tex2D<float>(t, x, 1.5f);
    // clang-format on
}

KERNEL(assembly)
{
    float4 v;
    asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %5}];" // @site by_hand
        : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
        : "l"(t), "f"(x));
    *out = v.x + v.w;
}

__device__ __noinline__ float apart(cudaTextureObject_t t, float x)
{
    return tex2D<float>(t, x, 0.5f); // @site callee
}

KERNEL(not_inlined)
{
    *out = apart(t, x) + apart(t, x + 1);
}

KERNEL(dead)
{
    tex2D<float>(t, x, 0.5f);        // @site unused
    *out = tex2D<float>(t, x, 1.5f); // @site used
}

KERNEL(ambiguous)
{
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        sum += wrapper(t, x + i);     // @site left
        sum *= wrapper(t, x - i - 9); // @site right
    }
    *out = sum;
}

KERNEL(one_name)
{
    out[0] = tex2D<uchar4>(t, x, 0.5f).y; // @site shared
    out[1] = tex2D<uchar4>(t, x, 1.5f).y; // @site shared
}

KERNEL(no_fetch)
{
    *out = x;
}
