// What blur.cu calls.
__constant__ float slope;

#ifdef ONE_FILE
#define gain own_gain
#endif
static __device__ float gain = 3;

__device__ float trail(cudaTextureObject_t image, float x, float y)
{
    float sum = 0;
    for (int i = 0; i < 24; i++)
        sum += tex2D<float>(image, x + 0.4f * i, y + slope * i); // @site trail
    return gain * sum;
}
#undef gain
