#include "builds/sample.h"

#include "ptx/edit.h"
#include "ptx/parse.h"
#include "ptx/tokens.h"

#include <math.h>

/* A run is then far longer than it takes to fill the caches. */
static const double SAMPLE_US = 6000;
static const double LARGEST_SHARE = 1.0 / 3;

static double count_blocks(const unsigned grid[3])
{
    return (double)grid[0] * grid[1] * grid[2];
}

bool sample_choose(const unsigned grid[3], double resident, double launch_us, struct sample *sample)
{
    double blocks = count_blocks(grid);
    double run = ceil(fmax(resident, blocks * SAMPLE_US / launch_us / SAMPLE_RUNS));
    if (blocks > UINT32_MAX || run * SAMPLE_RUNS > blocks * LARGEST_SHARE)
        return false;
    *sample = (struct sample){
        {grid[0], grid[1], grid[2]}, (uint32_t)run, (uint32_t)(blocks / SAMPLE_RUNS)};
    return true;
}

double sample_share(const struct sample *sample)
{
    return (double)sample->run * SAMPLE_RUNS / count_blocks(sample->grid);
}

/* Each run starts at another place in its stretch, a multiple of the golden ratio. At one place,
 * all runs could fall on the same rows of the grid's slices. */
static const char *real_index(struct arena *arena, const struct sample *sample, struct span result,
                              int axis)
{
    const unsigned before[] = {1, sample->grid[0], sample->grid[0] * sample->grid[1]};
    return arena_format(arena,
                        "{\n.reg .b32 %%tc_at, %%tc_run, %%tc_start;\n"
                        "mov.u32 %%tc_at, %%ctaid.x;\n"
                        "div.u32 %%tc_run, %%tc_at, %u;\n"
                        "rem.u32 %%tc_at, %%tc_at, %u;\n"
                        "mad.lo.u32 %%tc_start, %%tc_run, 0x9E3779B9, 0x80000000;\n"
                        "mad.hi.u32 %%tc_at, %%tc_start, %u, %%tc_at;\n"
                        "mad.lo.u32 %%tc_at, %%tc_run, %u, %%tc_at;\n"
                        "div.u32 %%tc_at, %%tc_at, %u;\n"
                        "rem.u32 %.*s, %%tc_at, %u;\n}",
                        sample->run, sample->run, sample->stretch - sample->run, sample->stretch,
                        before[axis], SPAN_ARGS(result), sample->grid[axis]);
}

/* Compilers read these registers with a plain mov.u32. NULL for anything else. */
static const char *replacement(struct arena *arena, const struct sample *sample,
                               const struct statement *statement)
{
    struct span operands = statement->operands;
    struct span result = token_next_operand(&operands), source = token_next_operand(&operands);
    if (statement->guard.length || !span_is(statement->opcode, "mov.u32"))
        return NULL;
    for (int axis = 0; axis < 3; axis++) {
        if (span_is(source, arena_format(arena, "%%ctaid.%c", 'x' + axis)))
            return real_index(arena, sample, result, axis);
        if (span_is(source, arena_format(arena, "%%nctaid.%c", 'x' + axis)))
            return arena_format(arena, "mov.u32 %.*s, %u;", SPAN_ARGS(result), sample->grid[axis]);
    }
    return NULL;
}

static bool add_edits(struct edits *edits, const struct module *module, const struct sample *sample)
{
    LIST_EACH (function, &module->functions) {
        LIST_EACH (statement, &function->statements) {
            struct span operands = statement->operands;
            if (!span_find(operands, "%ctaid") && !span_find(operands, "%nctaid") &&
                !span_find(operands, "clusterid"))
                continue;
            const char *code = replacement(edits->arena, sample, statement);
            if (!code)
                return false;
            edits_replace(edits, statement->text, code);
        }
    }
    return true;
}

bool sample_apply(struct arena *arena, const struct sample *sample, struct span *ptx,
                  struct error *err)
{
    struct arena *scratch = arena_create();
    struct edits edits = {.arena = scratch};
    struct module module;
    bool ok = module_parse(scratch, *ptx, &module, err) &&
              (add_edits(&edits, &module, sample) ||
               error_set(err, ERROR_INPUT, "it cannot run a sample of its blocks"));
    if (ok)
        *ptx = span_of(span_copy(arena, edits_apply(&edits, module.text)));
    arena_destroy(scratch);
    return ok;
}
