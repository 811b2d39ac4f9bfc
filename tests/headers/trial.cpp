#include "trial.hpp"

#include "host.hpp"
#include "precision.cuh"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

namespace
{

bool is_layered(const matrix::Case &c)
{
    return c.form.geometry == tc::Geometry::layered1 || c.form.geometry == tc::Geometry::layered2;
}

cudaExtent extent_of(const matrix::Case &c)
{
    const bool is_row =
        c.form.geometry == tc::Geometry::d1 || c.form.geometry == tc::Geometry::layered1;
    const tc::u32 depth = c.form.geometry == tc::Geometry::d3 ? c.texture.depth : 0;
    return {c.texture.width, is_row ? 0 : c.texture.height,
            is_layered(c) ? c.texture.layers : depth};
}

float largest_value(const Texture &texture)
{
    const tc::Format &format = texture.c.format;
    float largest = format.kind == tc::Kind::floating ? 0 : 1;
    for (size_t at = 0; at < texture.texels.size() && format.kind == tc::Kind::floating;
         at += size_t(format.bits / 8)) {
        tc::Texel texel = {};
        memcpy(texel.word, &texture.texels[at], size_t(format.bits / 8));
        largest = std::fmax(largest, std::fabs(tc::channel_float(format, texel, 0)));
    }
    return largest;
}

} // namespace

matrix::Case case_of(const Subject &subject)
{
    matrix::Case c = matrix::make_case(subject.number);
    if (!subject.is_recorded)
        memset(c.format.border, 0, sizeof c.format.border);
    return c;
}

const Subject &find_subject(const std::string &name, bool (*suits)(const matrix::Case &))
{
    for (const Subject &subject : subjects())
        if (name == subject.name && suits(case_of(subject)))
            return subject;
    throw std::runtime_error("there is no such subject: " + name);
}

void resize(matrix::Case &c, tc::u32 width, tc::u32 height, tc::u32 depth)
{
    const cudaExtent axes = extent_of(c);
    tc::Texture &t = c.texture;
    t.width = width;
    t.height = axes.height != 0 ? height : 1;
    (is_layered(c) ? t.layers : t.depth) = axes.depth != 0 ? depth : 1;
    t.pitch = c.format.memory == tc::Memory::pitch ? (width / 32 + 1) * 32 : width;
}

Texture::Texture(const matrix::Case &description, bool is_positive)
    : c(description), texels(matrix::level_starts(c).back() * tc::texel_bytes(c.format))
{
    const tc::Format &f = c.format;
    const auto channel_bytes = size_t(f.bits / 8);
    for (size_t at = 0; at < texels.size(); at++) {
        const bool has_sign = is_positive && (at + 1) % channel_bytes == 0;
        texels[at] = matrix::byte_at(c, at) & (has_sign ? 0x7f : 0xff);
    }
    constexpr cudaChannelFormatKind KINDS[] = {
        cudaChannelFormatKindUnsigned, cudaChannelFormatKindSigned, cudaChannelFormatKindFloat};
    const int z = f.channels > 2 ? f.bits : 0;
    const cudaChannelFormatDesc format = {f.bits, f.channels > 1 ? f.bits : 0, z, z,
                                          KINDS[int(f.kind)]};
    void *memory = nullptr;
    if (f.memory == tc::Memory::array)
        cudaMalloc3DArray(&resource.res.array.array, &format, extent_of(c),
                          is_layered(c) ? cudaArrayLayered : 0);
    else
        cudaMalloc(&memory, texels.size());
    if (f.memory == tc::Memory::linear) {
        resource.resType = cudaResourceTypeLinear;
        resource.res.linear = {memory, format, texels.size()};
    } else if (f.memory == tc::Memory::pitch) {
        resource.resType = cudaResourceTypePitch2D;
        resource.res.pitch2D = {memory, format, c.texture.width, c.texture.height,
                                size_t(c.texture.pitch) * tc::texel_bytes(f)};
    }
    upload();
    for (int axis = 0; axis < 3; axis++)
        modes.addressMode[axis] = cudaTextureAddressMode(f.address[axis]);
    const bool has_modes = f.memory != tc::Memory::linear;
    modes.filterMode = f.linear && has_modes ? cudaFilterModeLinear : cudaFilterModePoint;
    modes.readMode = TC_IS_SCALED(f) ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    modes.normalizedCoords = int(f.normalized && has_modes);
    memcpy(modes.borderColor, f.border, sizeof f.border);
    if (cudaCreateTextureObject(&handle, &resource, &modes, nullptr) != cudaSuccess)
        throw std::runtime_error("case " + std::to_string(c.number) + " makes no texture");
}

Texture::~Texture()
{
    cudaDestroyTextureObject(handle);
    if (resource.resType == cudaResourceTypeArray)
        cudaFreeArray(resource.res.array.array);
    else
        cudaFree(resource.res.linear.devPtr);
}

void Texture::upload()
{
    const cudaExtent size = extent_of(c);
    cudaMemcpy3DParms copy = {};
    copy.extent = {size.width, std::max<size_t>(size.height, 1), std::max<size_t>(size.depth, 1)};
    copy.srcPtr = {texels.data(), size.width * tc::texel_bytes(c.format), size.width,
                   copy.extent.height};
    copy.dstArray = resource.res.array.array;
    copy.kind = cudaMemcpyDefault;
    if (resource.resType == cudaResourceTypeArray)
        cudaMemcpy3D(&copy);
    else
        cudaMemcpy(resource.res.linear.devPtr, texels.data(), texels.size(), cudaMemcpyDefault);
    cudaDeviceSynchronize();
}

std::vector<matrix::Query> queries_for(const Subject &subject, const matrix::Case &c,
                                       unsigned count)
{
    std::vector<matrix::Query> queries;
    const tc::u32 sizes[] = {c.texture.width, c.texture.height, c.texture.depth};
    for (unsigned number = 0; number < count; number++) {
        matrix::Query query = matrix::make_query(c, 1000 + number);
        float *coordinates[] = {&query.x, &query.y, &query.z};
        for (int axis = 0; axis < 3 && (subject.is_proven || number % 2 == 0); axis++) {
            const float size = c.format.normalized ? float(sizes[axis]) : 1;
            float &x = *coordinates[axis];
            if ((subject.centred >> axis & 1) != 0)
                x = (std::floor(std::isfinite(x * size) ? x * size : 0) + 0.5f) / size;
        }
        queries.push_back(query);
    }
    return queries;
}

bool is_allowed(const Subject &subject, const matrix::Query &query)
{
    const float coordinates[] = {query.x, query.y, query.z};
    bool allowed = true;
    for (int axis = 0; axis < 3 && subject.is_proven; axis++) {
        const float x = coordinates[axis];
        const bool is_far = std::isfinite(x) && std::fabs(x) >= 0x1p23f;
        allowed &= (subject.centred >> axis & 1) == 0 || x - std::floor(x) == 0.5f || is_far;
    }
    return allowed;
}

std::vector<Answer> probe(const Subject &subject, cudaTextureObject_t texture,
                          std::vector<matrix::Query> queries, cudaStream_t stream)
{
    std::vector<Answer> answers(queries.size());
    matrix::Query *asked = nullptr;
    Answer *answered = nullptr;
    cudaMalloc(&asked, queries.size() * sizeof *asked);
    cudaMalloc(&answered, answers.size() * sizeof *answered);
    cudaMemcpy(asked, queries.data(), queries.size() * sizeof *asked, cudaMemcpyDefault);
    void *arguments[] = {&texture, &asked, &answered};
    cudaLaunchKernel(subject.probe, 1, unsigned(queries.size()), arguments, 0, stream);
    cudaStreamSynchronize(stream);
    cudaMemcpy(answers.data(), answered, answers.size() * sizeof *answered, cudaMemcpyDefault);
    cudaFree(asked);
    cudaFree(answered);
    return answers;
}

void judge(const Subject &subject, const Texture &texture,
           const std::vector<matrix::Query> &queries, const std::vector<Answer> &answers,
           Tally &tally)
{
    const float loss = subject.loss > 0 ? subject.loss * largest_value(texture) + 0x1p-126f : 0;
    const host::Texture memory(texture.c, texture.texels.data());
    for (size_t i = 0; i < queries.size(); i++) {
        if (!is_allowed(subject, queries[i]))
            continue;
        tc::Value ours = answers[i].ours;
        const tc::Value hardware = answers[i].hardware;
        bool is_right = true;
        for (int channel = 0; channel < 4 && TC_RETURNS_FLOATS(texture.c.format); channel++) {
            const float found = tc::as_float(ours.bits[channel]),
                        wanted = tc::as_float(hardware.bits[channel]);
            // The precision check does not judge beside an infinity, but a change must get that
            // right.
            is_right &= std::isfinite(found) == std::isfinite(wanted) &&
                        std::isnan(found) == std::isnan(wanted);
            if (answers[i].is_ready != 0 && loss > 0 && std::isfinite(found))
                ours.bits[channel] = tc::as_bits(std::clamp(wanted, found - loss, found + loss));
        }
        is_right &= tc::disagreement(memory.fetch(queries[i]), hardware, ours, 0) <= 1;
        if (!is_right && tally.wrong++ < 10)
            std::printf("# %s, case %u, %ux%ux%u: %08x for %08x at %.9g %.9g %.9g\n", subject.name,
                        subject.number, texture.c.texture.width, texture.c.texture.height,
                        texture.c.texture.depth, answers[i].ours.bits[0], hardware.bits[0],
                        double(queries[i].x), double(queries[i].y), double(queries[i].z));
        tally.fetches++;
        tally.ready += answers[i].is_ready;
    }
}

void try_out(const Subject &subject, const Texture &texture, Tally &tally)
{
    const auto queries = queries_for(subject, texture.c, 96);
    tally.wrong += subject.update(texture.handle, nullptr) != cudaSuccess ? 1 : 0;
    judge(subject, texture, queries, probe(subject, texture.handle, queries), tally);
    tally.wrong += subject.destroy(texture.handle) != cudaSuccess ? 1 : 0;
}
