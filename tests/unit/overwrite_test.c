/* Holds the overwriting of machine code to nvdisasm, on each architecture that it accepts. */
#include "unit.h"

#include "base/file.h"
#include "base/process.h"
#include "builds/overwrite.h"
#include "compile/toolkit.h"
#include "ptx/tokens.h"

#include <elf.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const ARCHITECTURES[] = {"sm_75",  "sm_80",  "sm_86",  "sm_87",  "sm_88",
                                            "sm_89",  "sm_90",  "sm_90a", "sm_100", "sm_103",
                                            "sm_110", "sm_120", "sm_121"};

static const char SPARSE[] =
    PTX_HEADER ".entry k(.param .u64 t, .param .u64 out)\n{\n"
               ".reg .b64 %rd<2>; .reg .b32 %r<4>; .reg .pred %p;\n"
               "ld.param.u64 %rd0, [t]; ld.param.u64 %rd1, [out]; mov.b32 %r0, %tid.x;\n"
               "tex.2d.v4.s32.f32 {%r0, %r1, %r2, %r3}|%p, [%rd0, {%r0, %r0}];\n"
               "@%p st.global.b32 [%rd1], %r0;\n}\n";

/* Instructions of sm_86, as nvdisasm -hex shows them. */
typedef uint64_t encoding[2];
#define FETCH_HOLDING_5 0x3000580506057b60, 0x000f4200019e02ff
#define FETCH_TO_RZ 0x3000580506ff8b60, 0x020f4200019e02ff
#define QUERY_HOLDING_5 0x0000580003037b6f, 0x000f4200000001ff
#define QUERY_HOLDING_NONE 0x0000580003037b6f, 0x000fc200000001ff
#define SURFACE_STORE_HOLDING_0 0x70005a0004007b9d, 0x0001e20000110900
#define SURFACE_STORE_HOLDING_NONE 0x70005a0004007b9d, 0x000fe20000110900
#define WAIT_UNTIL_ONE_HOLDS_5 0x0000d0400000791a, 0x000fc80000000000
#define EXIT 0x000000000000794d, 0x000fea0003800000

struct fixture {
    struct arena *arena;
    struct toolkit toolkit;
    const char *folder;
    const char *nvdisasm; /* or NULL */
};

static int open_fixture(void **state)
{
    struct arena *arena = arena_create();
    struct fixture *fixture = *state = ARENA_NEW(arena, struct fixture, 1);
    struct error err;
    fixture->arena = arena;
    fixture->folder = mkdtemp(arena_format(arena, "/tmp/texcost-overwrite.XXXXXX"));
    if (!fixture->folder || !toolkit_find(arena, &fixture->toolkit, &err))
        return -1;
    fixture->nvdisasm =
        file_real_path(arena, arena_format(arena, "%s/bin/nvdisasm", fixture->toolkit.root));
    if (!fixture->nvdisasm)
        fixture->nvdisasm = file_real_path(arena, ".deps/cuda-nvdisasm/bin/nvdisasm");
    return 0;
}

static int close_fixture(void **state)
{
    struct fixture *fixture = *state;
    file_remove_tree(fixture->folder);
    arena_destroy(fixture->arena);
    return 0;
}

static const char *path_of(const struct fixture *fixture, const char *name)
{
    return arena_format(fixture->arena, "%s/%s", fixture->folder, name);
}

static struct span contents_of(const struct fixture *fixture, const char *name)
{
    struct span contents;
    struct error err;
    assert_true(file_read(fixture->arena, path_of(fixture, name), SIZE_MAX, &contents, &err));
    return contents;
}

/* Runs a tool in the fixture's folder, and gives what it prints. */
static struct span run_tool(const struct fixture *fixture, const char *const *argv)
{
    int output = open(path_of(fixture, "printed"), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    struct process_request request = {
        .argv = argv, .folder = fixture->folder, .descriptors = {-1, output, 2, -1}};
    struct error err;
    struct process_ending ending = process_wait(process_start(fixture->arena, &request, &err));
    close(output);
    assert_true(ending.status == 0 && ending.signal == 0);
    return contents_of(fixture, "printed");
}
#define RUN_TOOL(fixture, ...) run_tool(fixture, (const char *const[]){__VA_ARGS__, NULL})

static struct span assemble(const struct fixture *fixture, const char *ptx_name, const char *arch)
{
    RUN_TOOL(fixture, fixture->toolkit.ptxas, "-arch", arch, ptx_name, "-o", "built.cubin");
    return contents_of(fixture, "built.cubin");
}

static bool toolkit_knows(const struct fixture *fixture, const char *arch)
{
    struct span known = RUN_TOOL(fixture, fixture->toolkit.ptxas, "--help");
    return span_find(known, arena_format(fixture->arena, "'%s'", arch));
}

struct listed {
    struct span guard, opcode, operands;
    uint64_t words[2];
};

typedef LIST(struct listed) listing;

/* Each instruction has a line with its address, its text and its first word, and one more line with
 * its second word. */
static listing disassemble(const struct fixture *fixture, struct span cubin)
{
    struct error err;
    assert_true(file_write(path_of(fixture, "listed.cubin"), cubin, &err));
    struct span rest = RUN_TOOL(fixture, fixture->nvdisasm, "-c", "-hex", "listed.cubin");
    listing instructions = {0};
    while (rest.length) {
        struct span line = span_trim(span_take_until(&rest, '\n'));
        if (!span_starts(line, "/*") || !span_find(line, "/* 0x"))
            continue;
        struct listed *each = LIST_ADD(fixture->arena, &instructions);
        each->words[0] = strtoull(span_find(line, "/* 0x") + 2, NULL, 16);
        each->words[1] = strtoull(span_find(span_take_until(&rest, '\n'), "/* 0x") + 2, NULL, 16);
        token_next_word(&line);
        line = span_trim(span_take_until(&line, ';'));
        if (span_starts(line, "@"))
            each->guard = token_next_word(&line);
        each->opcode = token_next_word(&line);
        each->operands = span_trim(line);
    }
    return instructions;
}

/* A number for each of the four fetch instructions, or -1. */
static int fetch_kind(const struct listed *instruction)
{
    static const char *const FETCHES[] = {"TEX", "TLD", "TLD4", "TXD"};
    for (int i = 0; i < 4; i++)
        if (token_is_mnemonic(instruction->opcode, FETCHES[i]))
            return i;
    return -1;
}

/* Gives the value that is moved. */
static float check_move(const struct listed *fetch, const struct listed *move)
{
    struct span before = fetch->operands, after = move->operands;
    assert_true(span_is(move->opcode, "MOV"));
    assert_int_equal(span_compare(move->guard, fetch->guard), 0);
    token_next_operand(&before); /* nvdisasm prints the destination of the upper channels first */
    assert_int_equal(span_compare(token_next_operand(&after), token_next_operand(&before)), 0);
    uint32_t bits = (uint32_t)span_integer(token_next_operand(&after));
    assert_int_equal(after.length, 0);

    /* From the lowest: 4 bits of stall, 1 of yield, 6 of barriers, 6 of waits and 4 of reuse. */
    uint64_t old = fetch->words[1] >> 41, stall = old & 0xf;
    assert_int_equal(move->words[1] >> 41, (stall < 5 ? 5 : stall) | (old & 0x1f810) | 0x7e0);

    float value;
    memcpy(&value, &bits, sizeof value);
    assert_true(value >= 0.25F && value <= 1);
    return value;
}

/* A loop over handles ends with a BRA.U.ANY. Gives whether the fetch at that index is in one. */
static bool check_handle_loop(listing code, size_t fetch)
{
    enum { NEAR = 16 };
    uint64_t words[NEAR + 1][2] = {0};
    bool is_in_loop = false;
    for (size_t i = 0; i <= NEAR && i <= fetch && (!i || fetch_kind(&code.items[fetch - i]) < 0);
         i++)
        memcpy(words[NEAR - i], code.items[fetch - i].words, sizeof *words);
    for (size_t i = fetch + 1; i < code.count && fetch_kind(&code.items[i]) < 0; i++)
        is_in_loop |= span_is(code.items[i].opcode, "BRA.U.ANY");
    assert_int_equal(overwrite_leaves_handle_loop((struct span){(char *)words, sizeof words}),
                     is_in_loop);
    return is_in_loop;
}

static void check_architecture(const struct fixture *fixture, const char *arch)
{
    struct span cubin = assemble(fixture, "forms.ptx", arch);
    struct overwritten result = overwrite_fetches(fixture->arena, cubin, arch);
    if (result.refusal)
        fail_msg("%s: %s", arch, result.refusal);
    listing before = disassemble(fixture, cubin), after = disassemble(fixture, result.cubin);
    assert_int_equal(after.count, before.count);
    size_t fetches = 0, guarded = 0, changed_bytes = 0;
    unsigned kinds = 0;
    float previous = 0;
    bool has_loop = false;
    for (size_t i = 0; i < before.count && i < after.count; i++) {
        const struct listed *old = &before.items[i], *new = &after.items[i];
        if (fetch_kind(old) < 0) {
            assert_memory_equal(new->words, old->words, sizeof old->words);
            continue;
        }
        float value = check_move(old, new);
        assert_true(fabsf(value - previous) > 0.1F);
        previous = value;
        has_loop |= check_handle_loop(before, i);
        fetches++;
        guarded += old->guard.length > 0;
        kinds |= 1U << fetch_kind(old);
        for (size_t byte = 0; byte < sizeof old->words; byte++)
            changed_bytes += ((const char *)old->words)[byte] != ((const char *)new->words)[byte];
    }
    assert_int_equal(result.fetches, fetches);
    assert_int_equal(kinds, 0xf);
    assert_true(guarded > 0);
    assert_int_equal(result.has_handle_loop, has_loop);
    assert_int_equal(has_loop, span_integer(span_skip(span_of(arch), strlen("sm_"))) >= 90);
    assert_int_equal(result.cubin.length, cubin.length);
    for (size_t byte = 0; byte < cubin.length; byte++)
        changed_bytes -= cubin.at[byte] != result.cubin.at[byte];
    assert_int_equal(changed_bytes, 0);
}

static void turns_every_fetch_into_a_move_and_changes_nothing_else(void **state)
{
    const struct fixture *fixture = *state;
    if (!fixture->nvdisasm)
        skip();
    RUN_TOOL(fixture, fixture->toolkit.nvcc, "-ptx", "-arch=compute_75", "-o", "forms.ptx",
             file_real_path(fixture->arena, "tests/unit/overwrite.cu"));
    assert_true(toolkit_knows(fixture, "sm_90"));
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++)
        if (toolkit_knows(fixture, ARCHITECTURES[i]))
            check_architecture(fixture, ARCHITECTURES[i]);
}

static void refuses_a_fetch_that_reports_residency(void **state)
{
    const struct fixture *fixture = *state;
    struct error err;
    assert_true(file_write(path_of(fixture, "sparse.ptx"), span_of(SPARSE), &err));
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++) {
        const char *arch = ARCHITECTURES[i];
        if (!toolkit_knows(fixture, arch))
            continue;
        struct overwritten result =
            overwrite_fetches(fixture->arena, assemble(fixture, "sparse.ptx", arch), arch);
        assert_true(result.refusal && strstr(result.refusal, "sparse"));
    }
}

/* The least that passes for a cubin. */
struct image {
    Elf64_Ehdr header;
    Elf64_Shdr section;
    encoding code[4];
    char trailer[8];
};

static struct image image_of(const uint64_t words[8])
{
    struct image image = {.header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                                     .e_machine = EM_CUDA,
                                     .e_shoff = offsetof(struct image, section),
                                     .e_shentsize = sizeof image.section,
                                     .e_shnum = 1},
                          .section = {.sh_type = SHT_PROGBITS,
                                      .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                      .sh_offset = offsetof(struct image, code),
                                      .sh_size = sizeof image.code},
                          .trailer = "trailer"};
    memcpy(image.code, words, sizeof image.code);
    return image;
}
#define IMAGE(...) image_of((const uint64_t[8]){__VA_ARGS__})

static struct overwritten overwrite(void **state, struct image image)
{
    const struct fixture *fixture = *state;
    return overwrite_fetches(fixture->arena, (struct span){(char *)&image, sizeof image}, "sm_86");
}

static void makes_a_nop_of_a_fetch_with_no_destination_and_keeps_trailing_bytes(void **state)
{
    struct overwritten result = overwrite(state, IMAGE(FETCH_TO_RZ, EXIT));
    struct image expected = IMAGE(0x0000000000008918, 0x020fc20000000000, EXIT);
    assert_int_equal(result.fetches, 1);
    assert_int_equal(result.cubin.length, sizeof expected);
    assert_memory_equal(result.cubin.at, &expected, sizeof expected);
}

static void refuses_where_another_instruction_relies_on_a_fetchs_barrier(void **state)
{
    assert_non_null(
        overwrite(state, IMAGE(QUERY_HOLDING_5, FETCH_HOLDING_5, WAIT_UNTIL_ONE_HOLDS_5)).refusal);
    assert_non_null(overwrite(state, IMAGE(QUERY_HOLDING_NONE, FETCH_HOLDING_5)).refusal);
    assert_non_null(
        overwrite(state, IMAGE(QUERY_HOLDING_NONE, SURFACE_STORE_HOLDING_0, FETCH_HOLDING_5))
            .refusal);
    assert_non_null(overwrite(state, IMAGE(SURFACE_STORE_HOLDING_NONE, FETCH_HOLDING_5)).refusal);

    assert_null(overwrite(state, IMAGE(QUERY_HOLDING_5, FETCH_HOLDING_5)).refusal);
    assert_null(
        overwrite(state, IMAGE(QUERY_HOLDING_NONE, QUERY_HOLDING_5, FETCH_HOLDING_5)).refusal);
    assert_null(
        overwrite(state, IMAGE(FETCH_HOLDING_5, FETCH_HOLDING_5, WAIT_UNTIL_ONE_HOLDS_5)).refusal);
    assert_null(overwrite(state, IMAGE(SURFACE_STORE_HOLDING_0, FETCH_HOLDING_5)).refusal);
    assert_null(overwrite(state, IMAGE(SURFACE_STORE_HOLDING_NONE, EXIT, FETCH_HOLDING_5)).refusal);
}

static void refuses_other_architectures_and_malformed_images(void **state)
{
    struct arena *arena = ((const struct fixture *)*state)->arena;
    const struct image good = IMAGE(FETCH_HOLDING_5, EXIT);
    static const char *const UNKNOWN[] = {"sm_70", "sm_101", "sm_130", "compute_90", ""};
    for (size_t i = 0; i < COUNT_OF(UNKNOWN); i++)
        assert_non_null(
            overwrite_fetches(arena, (struct span){(const char *)&good, sizeof good}, UNKNOWN[i])
                .refusal);
    for (size_t length = 0; length < offsetof(struct image, trailer); length++)
        assert_non_null(
            overwrite_fetches(arena, (struct span){(const char *)&good, length}, "sm_86").refusal);

    struct image bad[] = {good, good, good, good, good, good, good};
    bad[0].header.e_machine = EM_X86_64;
    bad[1].header.e_shoff = UINT64_MAX - 8;
    bad[2].header.e_shnum = 1000;
    bad[3].section.sh_offset = UINT64_MAX - 15;
    bad[4].section.sh_size = UINT64_MAX - 15;
    bad[5].section.sh_size = 24;
    bad[6].section.sh_flags = SHF_ALLOC;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct overwritten result = overwrite(state, bad[i]);
        assert_true(result.refusal && !result.cubin.length && !result.fetches);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turns_every_fetch_into_a_move_and_changes_nothing_else),
        cmocka_unit_test(refuses_a_fetch_that_reports_residency),
        cmocka_unit_test(makes_a_nop_of_a_fetch_with_no_destination_and_keeps_trailing_bytes),
        cmocka_unit_test(refuses_where_another_instruction_relies_on_a_fetchs_barrier),
        cmocka_unit_test(refuses_other_architectures_and_malformed_images),
    };
    return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
