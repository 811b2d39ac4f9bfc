// A pixel to a thread, the commonest texture kernel. Its many blocks are short, so whatever a timer
// adds to each block shows in its time.
#include "helpers.cuh"

__global__ void pixel(Texture image, float *out)
{
    const float x = thread_number() % 4096 * 0.3f, y = thread_number() / 4096 * 0.3f;
    float sum = 0;
#pragma unroll
    for (int n = 0; n < TAPS; n++)
        sum += sample(image, x + n, y);
    out[thread_number()] = sum;
}
