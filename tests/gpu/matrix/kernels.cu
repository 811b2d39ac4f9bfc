// Eighteen textures of one shape, each read at the same places by a fetch of its own.
// The script defines FETCH, and the scalar types of the first nine results and of the last nine.

struct Slot {
    cudaTextureObject_t texture;
    float3 scale; // from texels to the texture's coordinates
};

struct Slots {
    Slot at[18];
};

#define JOIN_NOW(scalar, channels) scalar##channels
#define JOIN(scalar, channels) JOIN_NOW(scalar, channels)

using A1 = JOIN(FIRST, 1);
using A2 = JOIN(FIRST, 2);
using A4 = JOIN(FIRST, 4);
using B1 = JOIN(LAST, 1);
using B2 = JOIN(LAST, 2);
using B4 = JOIN(LAST, 4);

// What a gather of T gives.
template <class T> struct Four;
template <> struct Four<float> {
    using type = float4;
};
template <> struct Four<int> {
    using type = int4;
};
template <> struct Four<unsigned> {
    using type = uint4;
};

template <class T> __device__ unsigned fold(T value)
{
    unsigned words[sizeof(T) / 4], bits = 0;
    memcpy(words, &value, sizeof value);
    for (unsigned word : words)
        bits = 31 * bits + word;
    return bits;
}

struct Query {
    float3 place; // in texels, or a direction
    float level;
    int index, layer;

    template <class T, int channel> __device__ unsigned read(Slot slot) const
    {
        using Gathered = typename Four<decltype(T::x)>::type;
        const cudaTextureObject_t t = slot.texture;
        const float x = place.x * slot.scale.x;
        const float y = place.y * slot.scale.y;
        const float z = place.z * slot.scale.z;
        return fold(FETCH);
    }
};

__global__ void read_all(Slots slots, const Query *queries, unsigned *out)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const Query query = queries[i];
    unsigned bits = 0;
    bits ^= query.read<A1, 0>(slots.at[0]);  // @site slot1
    bits ^= query.read<A2, 0>(slots.at[1]);  // @site slot2
    bits ^= query.read<A4, 0>(slots.at[2]);  // @site slot3
    bits ^= query.read<A1, 0>(slots.at[3]);  // @site slot4
    bits ^= query.read<A2, 1>(slots.at[4]);  // @site slot5
    bits ^= query.read<A4, 1>(slots.at[5]);  // @site slot6
    bits ^= query.read<A1, 0>(slots.at[6]);  // @site slot7
    bits ^= query.read<A2, 0>(slots.at[7]);  // @site slot8
    bits ^= query.read<A4, 2>(slots.at[8]);  // @site slot9
    bits ^= query.read<B1, 0>(slots.at[9]);  // @site slot10
    bits ^= query.read<B2, 1>(slots.at[10]); // @site slot11
    bits ^= query.read<B4, 3>(slots.at[11]); // @site slot12
    bits ^= query.read<B1, 0>(slots.at[12]); // @site slot13
    bits ^= query.read<B2, 0>(slots.at[13]); // @site slot14
    bits ^= query.read<B4, 0>(slots.at[14]); // @site slot15
    bits ^= query.read<B1, 0>(slots.at[15]); // @site slot16
    bits ^= query.read<B2, 1>(slots.at[16]); // @site slot17
    bits ^= query.read<B4, 1>(slots.at[17]); // @site slot18
    out[i] = bits;
}
