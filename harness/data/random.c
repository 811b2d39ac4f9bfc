#include "data/random.h"

#include <math.h>
#include <string.h>

/* Loops of a fixed length vectorise at -O2. */
enum { BLOCK = 512 };

/* SSE2 has no 32-bit vector multiply, which makes the hash three times slower. */
#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

union block {
    uint8_t u8[BLOCK];
    uint16_t u16[BLOCK];
    uint32_t u32[BLOCK];
    uint64_t u64[BLOCK];
    float f32[BLOCK];
    double f64[BLOCK];
};

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

/* Half of the key enters midway, so that no block is a shifted copy of another. */
VECTORISED static void hash_block(uint64_t key, uint32_t *restrict words)
{
    for (uint32_t i = 0; i < BLOCK; i++) {
        uint32_t x = (uint32_t)key + i * 0x9e3779b9U;
        x = (x ^ (x >> 16)) * 0x7feb352dU + (uint32_t)(key >> 32);
        x = (x ^ (x >> 15)) * 0x846ca68bU;
        words[i] = x ^ (x >> 16);
    }
}

/* Rounding may reach the open end of the range; `top` is the last value inside it. */
VECTORISED static void scale_floats(const uint32_t *restrict words, float low, float step,
                                    float top, float *restrict out)
{
    for (size_t i = 0; i < BLOCK; i++) {
        float value = low + (float)(int32_t)(words[i] >> 8) * step;
        out[i] = value < top ? value : top;
    }
}

static double half_below(double limit)
{
    uint16_t bits = scalar_half_bits(limit);
    if (scalar_half_value(bits) < limit)
        return scalar_half_value(bits);
    if (scalar_half_value(bits) == 0)
        return -0x1p-24;
    return scalar_half_value((uint16_t)(limit > 0 ? bits - 1 : bits + 1));
}

static void float_block(const struct random_stream *stream, const uint32_t *words, union block *out)
{
    float low = (float)stream->low;
    float step = (float)((stream->high - stream->low) * 0x1p-24);
    if (stream->format.bytes == sizeof(float)) {
        float top = fmaxf(low, nextafterf((float)stream->high, -INFINITY));
        scale_floats(words, low, step, top, out->f32);
        return;
    }
    float values[BLOCK];
    scale_floats(words, low, step, fmaxf(low, (float)half_below(stream->high)), values);
    for (size_t i = 0; i < BLOCK; i++)
        out->u16[i] = scalar_half_bits(values[i]);
}

static void integer_block(const struct random_stream *stream, uint32_t *words, union block *out)
{
    uint32_t first = (uint32_t)stream->first;
    uint32_t maximum = (uint32_t)stream->maximum;
    for (size_t i = 0; i < BLOCK; i++)
        words[i] = first + (uint32_t)(((uint64_t)words[i] * maximum + words[i]) >> 32);
    if (stream->format.bytes == sizeof(uint8_t))
        for (size_t i = 0; i < BLOCK; i++)
            out->u8[i] = (uint8_t)words[i];
    else if (stream->format.bytes == sizeof(uint16_t))
        for (size_t i = 0; i < BLOCK; i++)
            out->u16[i] = (uint16_t)words[i];
    else
        memcpy(out->u32, words, sizeof out->u32);
}

static void wide_block(const struct random_stream *stream, uint64_t key, union block *out)
{
    double top = fmax(stream->low, nextafter(stream->high, -INFINITY));
    uint64_t span = stream->maximum + 1; /* 0 for the whole range */
    for (size_t i = 0; i < BLOCK; i++) {
        uint64_t word = mix(key + i * UINT64_C(0x9e3779b97f4a7c15));
        double share = (double)(word >> 11) * 0x1p-53;
        if (stream->format.kind == SCALAR_FLOAT)
            out->f64[i] = fmin(stream->low + share * (stream->high - stream->low), top);
        else
            out->u64[i] = stream->first + (span ? word % span : word);
    }
}

static void make_block(const struct random_stream *stream, uint64_t number, union block *out)
{
    uint64_t key = mix(mix(stream->key + 1) + number);
    if (stream->format.bytes == sizeof(uint64_t)) {
        wide_block(stream, key, out);
        return;
    }
    uint32_t words[BLOCK];
    hash_block(key, words);
    if (stream->format.kind == SCALAR_FLOAT)
        float_block(stream, words, out);
    else
        integer_block(stream, words, out);
}

void random_fill(const struct random_stream *stream, uint64_t index, size_t count, void *out)
{
    size_t bytes = stream->format.bytes;
    for (size_t done = 0; done < count;) {
        union block block;
        make_block(stream, (index + done) / BLOCK, &block);
        size_t skipped = (index + done) % BLOCK;
        size_t taken = count - done < BLOCK - skipped ? count - done : BLOCK - skipped;
        memcpy((char *)out + done * bytes, (char *)&block + skipped * bytes, taken * bytes);
        done += taken;
    }
}
