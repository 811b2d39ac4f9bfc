#include "builds/block_layout.h"

#include "variants/block.h"

#include <string.h>

enum { PARAM_LIMIT_BYTES = 4096, CONSTANT_LIMIT_BYTES = 65536, MOST_KEPT_CONSTANTS = 8 };

/* A stretch of the block that one or more fetch instructions share. */
struct part {
    index_list fetches;
    size_t offset;
    bool kept; /* its constants stay in registers */
};

static bool read_back_the_same(const struct fetch *a, const struct fetch *b)
{
    bool traced = a->origin.kernel || a->origin.global;
    bool one_handle = traced ? memcmp(&a->origin, &b->origin, sizeof a->origin) == 0
                             : span_compare(a->handle, b->handle) == 0;
    return one_handle && a->function == b->function && a->used_outputs == b->used_outputs &&
           span_compare(a->statement->opcode, b->statement->opcode) == 0;
}

static bool inputs_lie_within(const struct fetch *a, const struct fetch *b)
{
    for (int i = 0; i < INPUT_COUNT; i++) {
        bool found = !(a->live_inputs >> i & 1);
        for (int j = 0; j < INPUT_COUNT && !found; j++)
            found = span_compare(a->inputs[i], b->inputs[j]) == 0;
        if (!found)
            return false;
    }
    return true;
}

/* Whether a fetch may share a part. Dummies may share a constant only if their inputs differ, or
 * the compiler would merge them and the work after them. */
static bool can_join(const struct workload *workload, const struct build *build,
                     const struct part *part, size_t index)
{
    const struct kernel_code *code = &workload->code;
    const struct fetch *fetches = code->fetches.items;
    size_t first = part->fetches.items[0];
    const struct build_request *request = &build->request;
    bool same_constant = code->site_of[first] == code->site_of[index] &&
                         build_turn(request->spreads, first) == build_turn(request->spreads, index);
    bool same_storage = change_part_at(request->change, code->site_of[first]) ==
                        change_part_at(request->change, code->site_of[index]);
    if (!request->kind->timed || !(request->kind->fetch ? same_storage : same_constant))
        return false;
    if (!request->kind->guards)
        return binding_same_textures(workload->bindings[first].textures,
                                     workload->bindings[index].textures);
    if (!read_back_the_same(&fetches[first], &fetches[index]))
        return false;
    LIST_EACH (member, &part->fetches)
        if (inputs_lie_within(&fetches[*member], &fetches[index]) &&
            inputs_lie_within(&fetches[index], &fetches[*member]))
            return false;
    return true;
}

static size_t bytes_of_part(const struct build *build, const struct fetch *fetch)
{
    if (!build->request.kind->guards)
        return sizeof(struct tc_own);
    size_t channels = 1;
    while (fetch->used_outputs >> channels)
        channels++;
    return channels * sizeof(tc_u32);
}

static bool fits_constant_memory(const struct module *module, size_t bytes)
{
    LIST_EACH (variable, &module->variables)
        if (span_is(variable->space, "const"))
            bytes += variable->bytes + variable->alignment;
    return bytes + BLOCK_ALIGNMENT <= CONSTANT_LIMIT_BYTES;
}

void block_layout_choose(struct arena *arena, const struct workload *workload, struct build *build,
                         struct paste *pastes)
{
    /* Comparing every pair would take long in a huge kernel, and a match is usually near. */
    enum { PARTS_SEARCHED = 64, LARGEST_PART = 256 };
    const struct kernel_code *code = &workload->code;
    LIST(struct part) parts = {0};
    size_t bytes = sizeof(struct tc_common);
    int kept = 0;
    bool in_kernels = true;
    for (size_t i = 0; i < code->fetches.count; i++) {
        const struct fetch *fetch = &code->fetches.items[i];
        if (!pastes[i].body)
            continue;
        in_kernels &= fetch->function->is_kernel;
        size_t index = parts.count > PARTS_SEARCHED ? parts.count - PARTS_SEARCHED : 0;
        while (index < parts.count && (parts.items[index].fetches.count == LARGEST_PART ||
                                       !can_join(workload, build, &parts.items[index], i)))
            index++;
        if (index == parts.count) {
            LIST_PUSH(arena, &parts, (struct part){.offset = bytes});
            bytes += bytes_of_part(build, fetch);
        }
        struct part *part = &parts.items[index];
        LIST_PUSH(arena, &part->fetches, i);
        int channels = __builtin_popcount(fetch->used_outputs);
        if (fetch->in_loop && !part->kept && kept + channels <= MOST_KEPT_CONSTANTS) {
            part->kept = true;
            kept += channels;
        }
        pastes[i].own = part->offset;
        pastes[i].keeps_constants = part->kept && fetch->in_loop;
    }
    size_t tape_bytes = build->request.tape ? TAPE_COPIES * sizeof(struct tape_parameter) : 0;
    LIST_EACH (kernel, &code->kernels)
        in_kernels &=
            (*kernel)->param_bytes + BLOCK_ALIGNMENT + bytes + tape_bytes <= PARAM_LIMIT_BYTES;
    build->rewrite.block_bytes = bytes;
    /* In a program's kernel, the code of a change reads nothing of the block. */
    bool timed = build->request.kind->timed && !build->request.is_for_program;
    if (timed && in_kernels)
        build->rewrite.space = BLOCK_PARAM;
    else if ((timed || build->request.kind->finds_texture) &&
             fits_constant_memory(&code->program->module, bytes))
        build->rewrite.space = BLOCK_CONSTANT;
    else
        build->rewrite.space = BLOCK_GLOBAL;
}
