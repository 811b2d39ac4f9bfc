// Each of CUDA's 23 fetch functions, in a loop that is unrolled.

template <class T>
__global__ void every_fetch(const cudaTextureObject_t *t, T *out, float4 u4, float4 v4)
{
    const float2 u2 = {u4.x, u4.y}, v2 = {v4.x, v4.y};
    int n = 46 * threadIdx.x;
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const float x = threadIdx.x / u4.w, y = sqrtf(x + i), z = x * y;
        out[n++] = tex1Dfetch<T>(t[0], i);
        out[n++] = tex2Dgather<T>(t[1], x, y, 1);
        out[n++] = tex1D<T>(t[2], x);
        out[n++] = tex1DLod<T>(t[3], x, z);
        out[n++] = tex1DGrad<T>(t[4], x, x, y);
        out[n++] = tex2D<T>(t[5], x, y);
        out[n++] = tex2DLod<T>(t[6], x, y, z);
        out[n++] = tex2DGrad<T>(t[7], x, y, u2, v2);
        out[n++] = tex3D<T>(t[8], x, y, z);
        out[n++] = tex3DLod<T>(t[9], x, y, z, z);
        out[n++] = tex3DGrad<T>(t[10], x, y, z, u4, v4);
        out[n++] = tex1DLayered<T>(t[11], x, i);
        out[n++] = tex1DLayeredLod<T>(t[12], x, i, z);
        out[n++] = tex1DLayeredGrad<T>(t[13], x, i, x, y);
        out[n++] = tex2DLayered<T>(t[14], x, y, i);
        out[n++] = tex2DLayeredLod<T>(t[15], x, y, i, z);
        out[n++] = tex2DLayeredGrad<T>(t[16], x, y, i, u2, v2);
        out[n++] = texCubemap<T>(t[17], x, y, z);
        out[n++] = texCubemapLod<T>(t[18], x, y, z, z);
        out[n++] = texCubemapGrad<T>(t[19], x, y, z, u4, v4);
        out[n++] = texCubemapLayered<T>(t[20], x, y, z, i);
        out[n++] = texCubemapLayeredLod<T>(t[21], x, y, z, i, z);
        out[n++] = texCubemapLayeredGrad<T>(t[22], x, y, z, i, u4, v4);
    }
}

// Only for nvcc's own build; texcost has to instantiate what the script names.
#ifdef TEXEL
template __global__ void every_fetch(const cudaTextureObject_t *, TEXEL *, float4, float4);
#endif
