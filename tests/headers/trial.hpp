// Makes textures through the CUDA runtime, and compares a subject's fetches with another's. The
// same code runs on a GPU and on the stand-in of runtime/.
#pragma once

#include "subject.hpp"

#include <string>

// The subject's own recorded case.
matrix::Case case_of(const Subject &subject);

// The first whose name is this, and that is for such a case.
const Subject &find_subject(const std::string &name, bool (*suits)(const matrix::Case &));

void resize(matrix::Case &c, tc::u32 width, tc::u32 height, tc::u32 depth);

class Texture
{
  public:
    explicit Texture(const matrix::Case &description, bool is_positive = false);
    ~Texture();
    Texture(const Texture &) = delete;
    Texture &operator=(const Texture &) = delete;

    // Puts `texels` on the device again.
    void upload();

    matrix::Case c;
    std::vector<unsigned char> texels;
    cudaResourceDesc resource = {};
    cudaTextureDesc modes = {};
    cudaTextureObject_t handle = 0;
};

// Seeded coordinates: inside and outside, on boundaries, and not finite. Along the subject's
// centred axes, half are at centres, or all if it has a proof.
std::vector<matrix::Query> queries_for(const Subject &subject, const matrix::Case &c,
                                       unsigned count);

bool is_allowed(const Subject &subject, const matrix::Query &query);

std::vector<Answer> probe(const Subject &subject, cudaTextureObject_t texture,
                          std::vector<matrix::Query> queries, cudaStream_t stream = nullptr);

struct Tally {
    int fetches = 0, wrong = 0;
    int ready = 0; // fetches for which the texture had a copy
};

// A fetch is wrong if it differs from `hardware` by more than the filter's precision.
void judge(const Subject &subject, const Texture &texture,
           const std::vector<matrix::Query> &queries, const std::vector<Answer> &answers,
           Tally &tally);

// Updates, probes, judges and destroys.
void try_out(const Subject &subject, const Texture &texture, Tally &tally);
