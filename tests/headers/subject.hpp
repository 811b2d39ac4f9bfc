// One generated `fetch` under test. write.lua makes some hundreds, which between them have every
// layout with every mode, format and kind of texture.
#pragma once

#include "matrix.hpp"

#include <cuda_runtime.h>

struct Answer {
    tc::Value ours, hardware;
    int is_ready;
};

struct Subject {
    const char *name;
    unsigned number;  // of the recorded case that it was written for
    bool is_recorded; // otherwise it is for that case with a border colour of 0
    unsigned centred; // a bit for each axis along which it is fast only at texels' centres
    bool is_proven;   // it does not test that
    float loss;       // the most that its texels are rounded by, as a share of the largest
    cudaError_t (*update)(cudaTextureObject_t, cudaStream_t);
    cudaError_t (*destroy)(cudaTextureObject_t);
    void (*probe)(cudaTextureObject_t, const matrix::Query *, Answer *); // a kernel
};

inline std::vector<Subject> &subjects()
{
    static std::vector<Subject> all;
    return all;
}

// The arguments after the texture may use the query `q`.
#define SUBJECT(space, facts, hardware_fetch, Wide, ...)                                           \
    static __global__ void probe_##space(cudaTextureObject_t texture,                              \
                                         const matrix::Query *queries, Answer *answers)            \
    {                                                                                              \
        const matrix::Query q = queries[threadIdx.x];                                              \
        const Wide ours = space::fetch<Wide>(texture, __VA_ARGS__);                                \
        const Wide hardware = hardware_fetch<Wide>(texture, __VA_ARGS__);                          \
        memcpy(&answers[threadIdx.x].ours, &ours, sizeof ours);                                    \
        memcpy(&answers[threadIdx.x].hardware, &hardware, sizeof hardware);                        \
        answers[threadIdx.x].is_ready = space::is_ready(texture);                                  \
    }                                                                                              \
    static const bool has_##space = (subjects().push_back({SUBJECT_FACTS facts, space::update,     \
                                                           space::destroy, probe_##space}),        \
                                     true)
#define SUBJECT_FACTS(...) __VA_ARGS__
