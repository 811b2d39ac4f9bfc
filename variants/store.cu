// Untimed kernels that fill a variant's own storage. The variant's file comes first.
#include "record.cuh"

extern "C" __global__ void texcost_storage_bytes(tc_record record, tc::u64 *bytes)
{
    *bytes = tc_storage_bytes(tc::texture_of(record));
}

extern "C" __global__ void texcost_store(tc_record record, tc::u64 texels)
{
    const tc::Texture texture = tc::texture_of(record);
    for (tc::u64 i = (tc::u64)blockIdx.x * blockDim.x + threadIdx.x; i < texels;
         i += (tc::u64)gridDim.x * blockDim.x) {
        const tc::u64 row = i / texture.width;
        tc_store((void *)record.storage, texture, i % texture.width, row % texture.height,
                 row / texture.height);
    }
}
