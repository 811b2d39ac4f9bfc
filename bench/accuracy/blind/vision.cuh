// Features, matching and resampling of images.
#pragma once
#include "helpers.cuh"

// Circular local binary patterns on two radii, reduced to their uniform codes.
__global__ void uniform_patterns(Texture image, uchar2 *codes)
{
    constexpr float circle[8] = {1, 0.7071f, 0, -0.7071f, -1, -0.7071f, 0, 0.7071f};
    const float2 pixel = grid_pixel();
    const float center = sample(image, pixel.x, pixel.y);
    unsigned char code[2];
#pragma unroll
    for (int ring = 0; ring < 2; ring++) {
        unsigned bits = 0;
#pragma unroll
        for (int n = 0; n < 8; n++) {
            const float value = sample(image, pixel.x + (ring + 1) * circle[n],
                                       pixel.y + (ring + 1) * circle[(n + 6) % 8]);
            bits = __funnelshift_l(__float_as_uint(center - value), bits, 1);
        }
        const int changes = __popc((bits ^ (bits >> 1 | bits << 7)) & 255);
        code[ring] = changes <= 2 ? __popc(bits) : 9;
    }
    codes[grid_index()] = {code[0], code[1]};
}

// Plane-sweep stereo: the best normalized correlation of a strip of five pixels over 16 depths.
__global__ void plane_sweep(Texture other, const float *reference, float *best_scores,
                            float3 baseline)
{
    const float2 pixel = grid_pixel();
    float strip[5], best = -1;
#pragma unroll
    for (int n = 0; n < 5; n++)
        strip[n] = reference[grid_index() + n];
#pragma unroll 1
    for (int plane = 0; plane < 16; plane++) {
        const float scale = __fdividef(1, 1 + plane * baseline.z);
        const float x = (pixel.x + plane * baseline.x) * scale,
                    y = (pixel.y + plane * baseline.y) * scale;
        float sum = 0, squares = 1e-4f, products = 0;
#pragma unroll
        for (int n = 0; n < 5; n++) {
            const float value = sample(other, x + (n - 2) * scale, y);
            sum += value;
            squares += value * value;
            products += value * strip[n];
        }
        best = fmaxf(best, products * rsqrtf(squares - 0.2f * sum * sum));
    }
    best_scores[grid_index()] = best;
}

// The Shi-Tomasi response of a half-size level, from a tile of gradients in shared memory.
__global__ void tiled_corner_response(Texture image, float *response)
{
    __shared__ float2 gradients[20][36];
#pragma unroll 1
    for (unsigned n = threadIdx.y * 32 + threadIdx.x; n < 20 * 36; n += 512) {
        const float x = 2.f * (blockIdx.x * 32 + n % 36) - 3,
                    y = 2.f * (blockIdx.y * 16 + n / 36) - 3;
        gradients[n / 36][n % 36] = {sample(image, x + 2, y) - sample(image, x - 2, y),
                                     sample(image, x, y + 2) - sample(image, x, y - 2)};
    }
    __syncthreads();
    float xx = 0, xy = 0, yy = 0;
#pragma unroll
    for (int n = 0; n < 25; n++) {
        const float2 g = gradients[threadIdx.y + n / 5][threadIdx.x + n % 5];
        xx += g.x * g.x;
        xy += g.x * g.y;
        yy += g.y * g.y;
    }
    const float spread = (xx - yy) * (xx - yy) + 4 * xy * xy + 1e-12f;
    response[grid_index()] = xx + yy - spread * rsqrtf(spread);
}

// Binary descriptors: a warp compares 256 pairs of points, turned and scaled to suit its keypoint.
__global__ void steered_pairs(Texture image, const float4 *keypoints, const float4 *pairs,
                              unsigned char *descriptors)
{
    const float4 key = keypoints[grid_x() / 32];
    const float size = 0.6f + key.w, c = size * __cosf(6.28319f * key.z),
                s = size * __sinf(6.28319f * key.z);
    const float x = 32 + 1984 * key.x, y = 32 + 1984 * key.y;
    unsigned bits = 0;
#pragma unroll 2
    for (int n = 0; n < 8; n++) {
        const float4 pair = pairs[n * 32 + threadIdx.x % 32];
        const float first = sample(image, x + c * pair.x - s * pair.y, y + s * pair.x + c * pair.y);
        const float second =
            sample(image, x + c * pair.z - s * pair.w, y + s * pair.z + c * pair.w);
        bits = __funnelshift_l(__float_as_uint(first - second), bits, 1);
    }
    descriptors[grid_x()] = bits;
}

// Scales an NV12 frame and converts it to the normalized planes that a network takes.
__global__ void frame_to_tensor(Texture luma, Texture chroma, float *planes, float scale)
{
    const float x = scale * grid_pixel().x, y = scale * grid_pixel().y;
    const float gray = 1.164f * (sample(luma, x, y) - 0.0627f);
    const float u = 0.5f * x + 0.25f, v = 0.5f * y;
    const float2 color = FETCH(tex2D<float2>(chroma, u, v), add2(u, v));
    const float blue = color.x - 0.5f, red = color.y - 0.5f;
    const unsigned plane = gridDim.x * blockDim.x * gridDim.y * blockDim.y;
    planes[grid_index()] = 4.367f * __saturatef(gray + 1.793f * red) - 2.118f;
    planes[grid_index() + plane] =
        4.464f * __saturatef(gray - 0.213f * blue - 0.533f * red) - 2.036f;
    planes[grid_index() + 2 * plane] = 4.444f * __saturatef(gray + 2.112f * blue) - 1.804f;
}

// The corners of each box of a detector's stage, and the sum above which a box votes.
__constant__ float4 stage_boxes[32];
__constant__ int stage_thresholds[32];

__device__ inline int integral_at(Texture integral, float x, float y)
{
    return FETCH(tex2D<int>(integral, x, y), add_bits(x, y));
}

// A stage of a boosted detector, on windows two pixels apart in an integral image.
__global__ void boosted_boxes(Texture integral, int *votes)
{
    const float x = 2 * grid_pixel().x, y = 2 * grid_pixel().y;
    int count = 0;
#pragma unroll 2
    for (int n = 0; n < 32; n++) {
        const float4 box = stage_boxes[n];
        const float left = x + box.x, top = y + box.y, right = x + box.z, bottom = y + box.w;
        const unsigned sum = unsigned(integral_at(integral, right, bottom)) -
                             integral_at(integral, left, bottom) -
                             integral_at(integral, right, top) + integral_at(integral, left, top);
        count += (stage_thresholds[n] - sum) >> 31;
    }
    votes[grid_index()] = count;
}

// For each frame: its change of scale, its turn, and its shift in units of 400 pixels.
__constant__ float4 frame_motions[8];

// Merges a burst of frames, each aligned by its own similarity, weighing down what has moved.
__global__ void FULL_OCCUPANCY burst_merge(Texture frames, const float4 *base, float4 *merged)
{
    const float2 pixel = grid_pixel();
    const unsigned index = grid_y() * 1024 + grid_x();
    const float4 own = base[index];
    float4 sum = {own.x, own.y, own.z, 1};
#pragma unroll
    for (int frame = 0; frame < 8; frame++) {
        const float4 motion = frame_motions[frame];
        const float x = pixel.x + motion.x * pixel.x - motion.y * pixel.y + 400 * motion.z;
        const float y = pixel.y + motion.y * pixel.x + motion.x * pixel.y + 400 * motion.w;
        const float4 seen = FETCH(tex2DLayered<float4>(frames, x, y, frame), add4(x, y));
        const float change = fabsf(seen.x - own.x) + fabsf(seen.y - own.y) + fabsf(seen.z - own.z);
        const float weight = __fdividef(0.1f, 0.1f + change * change);
        sum = {sum.x + weight * seen.x, sum.y + weight * seen.y, sum.z + weight * seen.z,
               sum.w + weight};
    }
    merged[index] = sum;
}

// The numerators and denominators of a satellite image's column and row.
__constant__ double sensor_model[4][10];

// Orthorectifies a satellite image through rational polynomials, in double precision.
__global__ void orthorectify(Texture scene, const float *elevation, float *map)
{
    const double east = grid_x() / 1024. - 1, north = grid_y() / 1024. - 1;
    const double height = elevation[grid_index()];
    double values[4];
#pragma unroll
    for (int n = 0; n < 4; n++) {
        const double *c = sensor_model[n];
        values[n] = c[0] + east * (c[1] + c[4] * east + c[5] * north + c[6] * height) +
                    north * (c[2] + c[7] * north + c[8] * height) + height * (c[3] + c[9] * height);
    }
    const float column = 1024 + 1000 * __fdividef(values[0], values[1]);
    const float row = 1024 + 1000 * __fdividef(values[2], values[3]);
    map[grid_index()] = 1.2f * sample(scene, column, row) - 0.05f;
}
