#include "rewrite/counting.h"

#include "ptx/tokens.h"
#include "variants/block.h"

const char *counting_find_cell(struct arena *arena, const char *result)
{
    return arena_format(
        arena,
        "{ .reg .b32 %%tc_warp, %%tc_at; mov.u32 %%tc_warp, %%warpid;\n"
        "mov.u32 %%tc_at, %%ctaid.x; mad.lo.u32 %%tc_warp, %%tc_at, 37, %%tc_warp;\n"
        "mov.u32 %%tc_at, %%ctaid.y; mad.lo.u32 %%tc_warp, %%tc_at, 101, %%tc_warp;\n"
        "mov.u32 %%tc_at, %%ctaid.z; mad.lo.u32 %%tc_warp, %%tc_at, 211, %%tc_warp;\n"
        "and.b32 %s, %%tc_warp, %d; }\n",
        result, TC_CELLS - 1);
}

static const char *prologue(struct arena *arena, const struct rewrite *rewrite)
{
    const char *space = rewrite_space_name(rewrite);
    return arena_format(
        arena,
        "\n.reg .b64 %%tc_cells; .reg .b32 %%tc_a, %%tc_b, %%tc_count, %%tc_limit;\n"
        ".reg .pred %%tc_p; mov.u32 %%tc_count, 0;\n%s"
        "ld.%s.u64 %%tc_cells, [" BLOCK_SYMBOL "+%zu];\n"
        "mad.wide.u32 %%tc_cells, %%tc_a, 4, %%tc_cells;\n"
        "ld.%s.u32 %%tc_limit, [" BLOCK_SYMBOL "+%zu];\n",
        counting_find_cell(arena, "%tc_a"), space, offsetof(struct tc_common, cells), space,
        offsetof(struct tc_common, loop_limit));
}

static const char *counting_code(struct arena *arena, const struct point *point, size_t number)
{
    size_t offset = number * TC_CELLS * sizeof(tc_u32);
    struct span guard = point->statement->guard;
    if (point->address.length) /* squared, so that different addresses rarely have equal sums */
        return arena_format(arena,
                            "cvt.u32.u%d %%tc_a, %.*s; mul.hi.u32 %%tc_b, %%tc_a, 0x9E3779B1;\n"
                            "mad.lo.u32 %%tc_a, %%tc_b, %%tc_b, %%tc_a;\n"
                            "%s%.*s red.global.add.u32 [%%tc_cells+%zu], %%tc_a;\n",
                            point->address_bits, SPAN_ARGS(point->address), guard.length ? "@" : "",
                            SPAN_ARGS(guard), offset);
    const char *warp = arena_format(
        arena,
        "activemask.b32 %%tc_a; mov.u32 %%tc_b, %%lanemask_lt; and.b32 %%tc_a, %%tc_a, %%tc_b;\n"
        "setp.eq.u32 %%tc_p, %%tc_a, 0; selp.u32 %%tc_a, 1, 0, %%tc_p;\n"
        "red.global.add.u32 [%%tc_cells+-%zu], %%tc_a;\n",
        offset + TC_CELLS * sizeof(tc_u32));
    /* A constant can make a loop endless: exit, and the count shows it. The count is that of the
     * turn before, so that no turn waits for memory. */
    if (point->heads_loop)
        return arena_format(arena,
                            "%sred.global.add.u32 [%%tc_cells+%zu], 1;\n"
                            "setp.gt.u32 %%tc_p, %%tc_count, %%tc_limit; @%%tc_p exit;\n"
                            "ld.volatile.global.u32 %%tc_count, [%%tc_cells+%zu];\n",
                            warp, offset, offset);
    return arena_format(arena, "%sred.global.add.u32 [%%tc_cells+%zu], 1;\n", warp, offset);
}

static const char *if_near_zero(struct arena *arena, const struct point *point, const char *code)
{
    bool wide = token_has_part(point->statement->opcode, "f64");
    const char *type = wide ? "f64" : "f32";
    return arena_format(
        arena,
        "{ .reg .%s %%tc_size; abs.%s %%tc_size, %.*s;\n"
        "setp.ge.%s %%tc_p, %%tc_size, %s; @%%tc_p bra $Ltc_fast;\n%s$Ltc_fast: }\n",
        type, type, SPAN_ARGS(point->slow_operand), type,
        wide ? "0d0360000000000000" : "0f0D000000", code);
}

void counting_add(struct edits *edits, const struct rewrite *rewrite)
{
    const struct points *points = rewrite->points;
    const char *start = prologue(edits->arena, rewrite);
    LIST_EACH (function, &rewrite->module->functions)
        if (rewrite_can_edit(rewrite, function))
            edits_insert(edits, function->body.at, start);
    LIST_EACH (point, &points->list) {
        const char *code = counting_code(edits->arena, point, (size_t)(point - points->list.items));
        edits_insert(edits, point->statement->text.at,
                     point->slow_operand.length ? if_near_zero(edits->arena, point, code) : code);
    }
}
