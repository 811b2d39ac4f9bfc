// Cone-beam back-projection: each voxel sums where it falls in every view of a circular scan.
// Lengths are in sides of the volume, from its centre.

constexpr int VIEWS = 64;
constexpr float SOURCE_DISTANCE = 3;
constexpr float FIELD_OF_VIEW = 1.6f; // the detector's side, scaled to the axis of rotation

__constant__ float2 directions[VIEWS]; // the cosine and sine of each view's angle

__global__ void backproject(cudaTextureObject_t views, float *volume, int side, int detector)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    const int k = blockIdx.z;
    const float x = (i + 0.5f) / side - 0.5f, y = (j + 0.5f) / side - 0.5f;
    const float z = (k + 0.5f) / side - 0.5f;
    const float pixels = detector / FIELD_OF_VIEW, centre = 0.5f * detector;
    float sum = 0;
    for (int view = 0; view < VIEWS; view++) {
        const float2 d = directions[view];
        const float zoom = __fdividef(SOURCE_DISTANCE, SOURCE_DISTANCE - (x * d.x + y * d.y));
        const float u = centre + pixels * zoom * (y * d.x - x * d.y);
        const float v = centre + pixels * zoom * z;
        sum += zoom * zoom * tex2DLayered<float>(views, u, v, view); // @site projection
    }
    volume[(k * side + j) * side + i] = sum / VIEWS;
}
