#include "rewrite/tape_access.h"

#include "rewrite/counting.h"
#include "variants/block.h"

#define FIELD(name) tape_access_field(out->arena, copy, offsetof(struct tape_parameter, name))

void tape_access_start(struct edits *edits, const struct rewrite *rewrite, const char *code)
{
    LIST_EACH (kernel, &rewrite->kernels)
        edits_insert(edits, kernel->function->body.at, code);
}

const char *tape_access_field(struct arena *arena, int copy, size_t offset)
{
    return arena_format(arena, "[" TAPE_SYMBOL "+%zu]",
                        (size_t)copy * sizeof(struct tape_parameter) + offset);
}

static void add_index(struct text *out, int copy, const char *index, int axis, const char *step)
{
    text_format(out,
                "{ .reg .b32 %%tape_index, %%tape_step; mov.u32 %%tape_index, %%%s.%c;\n"
                "ld.param.u32 %%tape_step, %s;\n"
                "mad.lo.u32 %%tape_thread%d, %%tape_index, %%tape_step, %%tape_thread%d; }\n",
                index, "xyz"[axis], step, copy, copy);
}

void tape_access_number_thread(struct text *out, const struct tape_format *format, int copy)
{
    text_format(out, "\n.reg .b32 %%tape_thread%d; mov.u32 %%tape_thread%d, %%tid.x;\n", copy,
                copy);
    for (int axis = 0; axis < 3; axis++) {
        if (axis > 0 && format->block_axes[axis])
            add_index(out, copy, "tid", axis, FIELD(thread_step[axis]));
        if (format->grid_axes[axis])
            add_index(out, copy, "ctaid", axis, FIELD(block_step[axis]));
    }
}

/* Even the word's size is a run-time value, which gives one multiply-add where shifts take three.
 */
void tape_access_find_column(struct text *out, int copy, enum tape_stream stream, bool has_one_row)
{
    const char *at = arena_format(out->arena, "%%tape_at%d_%d", stream, copy);
    text_format(out,
                ".reg .b64 %s; ld.param.u64 %s, %s;\n"
                "{ .reg .b32 %%tape_warp, %%tape_step; ld.param.u32 %%tape_step, %s;\n"
                "mad.wide.u32 %s, %%tape_thread%d, %%tape_step, %s;\n",
                at, at, FIELD(start[stream]), FIELD(word_bytes[stream]), at, copy, at);
    if (!has_one_row)
        text_format(out,
                    "shr.u32 %%tape_warp, %%tape_thread%d, 5; ld.param.u32 %%tape_step, %s;\n"
                    "mad.wide.u32 %s, %%tape_warp, %%tape_step, %s;\n",
                    copy, FIELD(warp_skip[stream]), at, at);
    text_format(out, "}\n");
}

void tape_access_find_cell(struct text *out)
{
    const int copy = 0;
    text_format(out,
                ".reg .b64 %%tape_cell; .reg .b32 %%tape_lane; ld.param.u64 %%tape_cell, %s;\n"
                "%smad.wide.u32 %%tape_cell, %%tape_lane, 4, %%tape_cell;\n",
                FIELD(counters), counting_find_cell(out->arena, "%tape_lane"));
}

const char *tape_access_counter(struct arena *arena, size_t counter)
{
    return arena_format(arena, "[%%tape_cell+%zu]", counter * TC_CELLS * sizeof(tc_u32));
}

void tape_access_read_decision(struct text *out, const struct decision *decision)
{
    text_format(out, ".reg .b32 %%tape_value; %s%.*s;\n",
                decision->is_predicate ? "selp.u32 %tape_value, 1, 0, " : "mov.b32 %tape_value, ",
                SPAN_ARGS(decision->name));
}
