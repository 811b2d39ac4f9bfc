/* NVIDIA does not document the encoding. tests/unit/overwrite_test.c holds it to nvdisasm. */
#include "builds/overwrite.h"

#include "cubin/encoding.h"

#include <elf.h>
#include <string.h>

static const struct bits OPCODE_AND_FORM = {0, 12}, GUARD = {12, 4}, DESTINATION = {16, 8};
static const struct bits MOV_VALUE = {32, 32}, MOV_BYTES = {72, 4};
static const struct bits DEPBAR_COUNT = {38, 6}, DEPBAR_BARRIER = {44, 3};
static const struct bits RESULT_PREDICATE = {81, 3};
/* Scheduling. An instruction of variable latency holds one barrier until it has read its operands,
 * and one until it has written its results. Later instructions wait for those in their masks. */
static const struct bits STALL = {105, 4}, YIELD = {109, 1}, WRITE_BARRIER = {110, 3},
                         READ_BARRIER = {113, 3}, WAIT_MASK = {116, 6};

enum { MOV_IMMEDIATE = 0x802, NOP = 0x918, DEPBAR = 0x91a, EXIT = 0x94d, R2UR = 0x2ca };
enum { ZERO_REGISTER = 255, TRUE_PREDICATE = 7, NO_BARRIER = 7, ALL_BYTES = 0xf, NEGATED = 8 };

/* No barrier protects a move's result, so it must be ready when the next instruction issues. */
enum { MOV_LATENCY = 5 };

/* The instructions of one section, which need not be aligned in memory. */
struct code {
    char *bytes;
    size_t count;
};

typedef LIST(struct code) code_list;

/* False if the image is not a well-formed cubin. */
static bool find_code(struct arena *arena, char *image, size_t length, code_list *sections)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (length < sizeof header)
        return false;
    memcpy(&header, image, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_machine != EM_CUDA ||
        header.e_shentsize != sizeof section || header.e_shoff > length ||
        header.e_shnum > (length - header.e_shoff) / sizeof section)
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        memcpy(&section, image + header.e_shoff + i * sizeof section, sizeof section);
        if (section.sh_type != SHT_PROGBITS || !(section.sh_flags & SHF_EXECINSTR))
            continue;
        if (section.sh_offset > length || section.sh_size > length - section.sh_offset ||
            section.sh_size % sizeof(struct encoded))
            return false;
        LIST_PUSH(
            arena, sections,
            (struct code){image + section.sh_offset, section.sh_size / sizeof(struct encoded)});
    }
    return sections->count > 0;
}

static bool has_sparse_fetch(struct code code)
{
    for (size_t i = 0; i < code.count; i++) {
        struct encoded each = encoding_at(code.bytes, i);
        if (encoding_request(each) == REQUEST_FETCH &&
            encoding_get(each, RESULT_PREDICATE) != TRUE_PREDICATE)
            return true;
    }
    return false;
}

/* DEPBAR waits until at most so many instructions hold a barrier. With the fetches gone from that
 * count, it would stop waiting for a query or a surface access too soon. */
static bool counts_fetches_with_others(struct code code)
{
    unsigned counted = 0, of_fetches = 0, of_others = 0;
    for (size_t i = 0; i < code.count; i++) {
        struct encoded each = encoding_at(code.bytes, i);
        unsigned held =
            1U << encoding_get(each, WRITE_BARRIER) | 1U << encoding_get(each, READ_BARRIER);
        enum request request = encoding_request(each);
        if (request == REQUEST_FETCH)
            of_fetches |= held;
        else if (request != REQUEST_NONE)
            of_others |= held;
        else if (encoding_get(each, OPCODE_AND_FORM) == DEPBAR && encoding_get(each, DEPBAR_COUNT))
            counted |= 1U << encoding_get(each, DEPBAR_BARRIER);
    }
    return (counted & of_fetches & of_others) != 0;
}

/* The texture unit works in order, so ptxas gives no barrier to a request that a later one's
 * covers. If that later one is a fetch, overwriting it leaves the earlier request's registers
 * unprotected.
 */
static bool fetch_covers_another(struct code code)
{
    bool operands_open = false, results_open = false;
    for (size_t i = 0; i < code.count; i++) {
        struct encoded each = encoding_at(code.bytes, i);
        enum request request = encoding_request(each);
        if (encoding_get(each, OPCODE_AND_FORM) == EXIT &&
            encoding_get(each, GUARD) == TRUE_PREDICATE)
            operands_open = results_open = false;
        if (request == REQUEST_NONE)
            continue;
        if (request == REQUEST_FETCH) {
            if (operands_open || results_open)
                return true;
            continue;
        }
        bool has_write_barrier = encoding_get(each, WRITE_BARRIER) != NO_BARRIER;
        operands_open = !has_write_barrier && encoding_get(each, READ_BARRIER) == NO_BARRIER;
        results_open = !has_write_barrier && (results_open || request == REQUEST_LOAD);
    }
    return false;
}

/* Such a loop has `R2UR P0, UR4, R4`, which sets P0 in the lanes that have another handle than the
 * first, and soon after it `@!P0 TEX`. */
bool overwrite_leaves_handle_loop(struct span code)
{
    enum { REACH = 16 };
    size_t count = code.length / sizeof(struct encoded);
    for (size_t i = 0; i < count; i++) {
        struct encoded copy = encoding_at(code.at, i);
        if (encoding_get(copy, OPCODE_AND_FORM) != R2UR)
            continue;
        for (size_t next = i + 1; next < count && next <= i + REACH; next++) {
            struct encoded fetch = encoding_at(code.at, next);
            if (encoding_request(fetch) == REQUEST_FETCH &&
                encoding_get(fetch, GUARD) == (NEGATED | encoding_get(copy, RESULT_PREDICATE)))
                return true;
        }
    }
    return false;
}

/* The bits of a float in [0.25, 1). Steps of the golden ratio keep any few neighbours far apart. */
static uint32_t value_of(size_t number)
{
    uint32_t fraction = (uint32_t)(number + 1) * 0x9E3779B1U, bits;
    float value = 0.25F + 0.75F * (float)(fraction >> 12) * 0x1p-20F;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* It is built from zeros, so none of the fetch's operands or reuse flags remain. It reads no
 * register and so needs no read barrier. It still waits for all that the fetch waited for, since
 * later instructions rely on that. */
static struct encoded replacement(struct encoded fetch, uint32_t value)
{
    struct encoded result = {0};
    uint64_t stall = encoding_get(fetch, STALL);
    if (encoding_get(fetch, DESTINATION) == ZERO_REGISTER) {
        encoding_put(&result, OPCODE_AND_FORM, NOP);
    } else {
        encoding_put(&result, OPCODE_AND_FORM, MOV_IMMEDIATE);
        encoding_put(&result, DESTINATION, encoding_get(fetch, DESTINATION));
        encoding_put(&result, MOV_VALUE, value);
        encoding_put(&result, MOV_BYTES, ALL_BYTES);
        stall = stall < MOV_LATENCY ? MOV_LATENCY : stall;
    }
    encoding_put(&result, GUARD, encoding_get(fetch, GUARD));
    encoding_put(&result, STALL, stall);
    encoding_put(&result, YIELD, encoding_get(fetch, YIELD));
    encoding_put(&result, WRITE_BARRIER, NO_BARRIER);
    encoding_put(&result, READ_BARRIER, NO_BARRIER);
    encoding_put(&result, WAIT_MASK, encoding_get(fetch, WAIT_MASK));
    return result;
}

static void overwrite_section(struct code code, size_t *fetches)
{
    for (size_t i = 0; i < code.count; i++) {
        struct encoded each = encoding_at(code.bytes, i);
        if (encoding_request(each) != REQUEST_FETCH)
            continue;
        each = replacement(each, value_of((*fetches)++));
        memcpy(code.bytes + i * sizeof each, &each, sizeof each);
    }
}

static struct overwritten refuse(const char *sentence)
{
    return (struct overwritten){.refusal = sentence};
}

struct overwritten overwrite_fetches(struct arena *arena, struct span cubin, const char *arch)
{
    struct span name = span_of(arch);
    if (!span_starts(name, "sm_") || !encoding_is_known(span_integer(span_skip(name, 3))))
        return refuse(arena_format(arena, "texcost does not know the machine code of %s.", arch));
    char *image = span_copy(arena, cubin);
    code_list sections = {0};
    if (!find_code(arena, image, cubin.length, &sections))
        return refuse("The kernel's machine code is not a cubin that texcost can read.");
    struct overwritten result = {.cubin = {image, cubin.length}};
    LIST_EACH (code, &sections) {
        if (has_sparse_fetch(*code))
            return refuse("A sparse fetch also sets a predicate, which one move cannot do.");
        if (counts_fetches_with_others(*code) || fetch_covers_another(*code))
            return refuse("The machine code waits for a texture query or a surface access by "
                          "waiting for a fetch, so the fetch cannot be taken out.");
        result.has_handle_loop |= overwrite_leaves_handle_loop(
            (struct span){code->bytes, code->count * sizeof(struct encoded)});
        overwrite_section(*code, &result.fetches);
    }
    return result;
}
