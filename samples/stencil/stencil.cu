// A box blur over whole texels: the texture unit clamps at the edges, and filters nothing.

__global__ void blur(cudaTextureObject_t image, float *out, int width)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
#pragma unroll
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
#pragma unroll
        for (int dx = -RADIUS; dx <= RADIUS; dx++)
            sum += tex2D<float>(image, x + dx + 0.5f, y + dy + 0.5f); // @site tap
    out[y * width + x] = sum * (1.0f / ((2 * RADIUS + 1) * (2 * RADIUS + 1)));
}
