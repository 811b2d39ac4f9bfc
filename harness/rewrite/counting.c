#include "rewrite/counting.h"

#include "ptx/tokens.h"
#include "variants/block.h"

/* Each thread finds its own cell in every counter, so that counting needs no cooperation. */
static const char *prologue(struct arena *arena)
{
    return arena_format(
        arena,
        "\n.reg .b64 %%tc_cells; .reg .b32 %%tc_a, %%tc_b, %%tc_limit; .reg .pred %%tc_p;\n"
        "mov.u32 %%tc_a, %%tid.x; shr.u32 %%tc_a, %%tc_a, 5;\n"
        "mov.u32 %%tc_b, %%ctaid.x; add.u32 %%tc_a, %%tc_a, %%tc_b;\n"
        "mov.u32 %%tc_b, %%ctaid.y; add.u32 %%tc_a, %%tc_a, %%tc_b;\n"
        "mov.u32 %%tc_b, %%ctaid.z; add.u32 %%tc_a, %%tc_a, %%tc_b;\n"
        "mov.u32 %%tc_b, %%laneid; mad.lo.u32 %%tc_a, %%tc_a, 32, %%tc_b;\n"
        "and.b32 %%tc_a, %%tc_a, %d;\n"
        "ld.global.nc.u64 %%tc_cells, [texcost_block+%zu];\n"
        "mad.wide.u32 %%tc_cells, %%tc_a, 4, %%tc_cells;\n"
        "ld.global.nc.u32 %%tc_limit, [texcost_block+%zu];\n",
        TC_CELLS - 1, offsetof(struct tc_common, cells), offsetof(struct tc_common, loop_limit));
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
    if (point->heads_loop) /* a constant can make a loop endless: exit, and the count shows it */
        return arena_format(arena,
                            "%satom.global.add.u32 %%tc_a, [%%tc_cells+%zu], 1;\n"
                            "setp.gt.u32 %%tc_p, %%tc_a, %%tc_limit; @%%tc_p exit;\n",
                            warp, offset);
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
    const char *start = prologue(edits->arena);
    LIST_EACH (function, &rewrite->module->functions)
        if (rewrite_can_edit(rewrite, function))
            edits_insert(edits, function->body.at, start);
    LIST_EACH (point, &points->list) {
        const char *code = counting_code(edits->arena, point, (size_t)(point - points->list.items));
        edits_insert(edits, point->statement->text.at,
                     point->slow_operand.length ? if_near_zero(edits->arena, point, code) : code);
    }
}
