// Copies a cubic volume out of a filtered texture, as many times over as the grid allows.
// A voxel's centre is at its index plus a half: there the filter returns the voxel itself.

__global__ void read_voxels(cudaTextureObject_t volume, float *out, unsigned side)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned x = i % side, y = i / side % side, z = i / (side * side) % side;
    out[i] = tex3D<float>(volume, x + 0.5f, y + 0.5f, z + 0.5f); // @site voxel
}
