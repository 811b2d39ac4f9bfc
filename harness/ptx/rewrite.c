#include "ptx/rewrite.h"

#include "base/text.h"
#include "ptx/operands.h"
#include "ptx/tokens.h"

#include "variants/block.h"

#include <string.h>

#include <stdlib.h>

/* What a thread needs beside the values that it is made to hold. */
enum { REGISTERS_BESIDE_HELD = 6 };

const char *rewrite_space_name(const struct rewrite *rewrite)
{
    static const char *const SPACES[] = {
        [BLOCK_PARAM] = "param", [BLOCK_CONSTANT] = "const", [BLOCK_GLOBAL] = "global"};
    return SPACES[rewrite->space];
}

/* The instruction itself, from and to the agreed registers. */
static void add_hardware_fetch(struct text *out, const struct fetch *fetch)
{
    struct arena *arena = out->arena;
    struct span operands = fetch->statement->operands;
    token_next_operand(&operands);
    struct edits edits = {.arena = arena};
    edits_replace(&edits, fetch->handle, "%tc_handle");
    struct span rest = span_between(span_end(fetch->handle), span_end(operands));
    for (struct span name; (name = token_next_name(&rest)).length;) {
        int input = INPUT_COUNT - 1;
        while (input >= 0 && fetch->inputs[input].at != name.at)
            input--;
        edits_replace(&edits, name,
                      input < 0 ? "%tc_padding" : arena_format(arena, "%%tc_in%d", input));
    }
    const char *results = "%tc_out0, %tc_out1, %tc_out2, %tc_out3";
    if (fetch->narrow_outputs)
        results = "%tc_half0, %tc_half1, %tc_half2, %tc_half3";
    else if (!fetch->outputs[2].length)
        results = "%tc_out0, %tc_out1";
    text_format(out, "mov.b32 %%tc_padding, 0; %.*s {%s}%s, %s;\n",
                SPAN_ARGS(fetch->statement->opcode), results,
                fetch->resident.length ? "|%tc_flag" : "", edits_apply(&edits, operands).at);
    for (int i = 0; i < 4 && fetch->narrow_outputs; i++)
        text_format(out, "cvt.u32.u16 %%tc_out%d, %%tc_half%d;\n", i, i);
    if (fetch->resident.length)
        text_format(out, "selp.b32 %%tc_resident, 1, 0, %%tc_flag;\n");
}

static void add_code(struct text *out, const struct rewrite *rewrite, const struct fetch *fetch,
                     struct paste paste)
{
    struct span rest = paste.body->code;
    for (const char *found; (found = span_find(rest, "TC_"));) {
        text_add(out, span_between(rest.at, found));
        rest = span_between(found, span_end(rest));
        struct span name = token_next_name(&rest);
        if (span_is(name, "TC_SPACE")) {
            text_format(out, "%s%s", rewrite_space_name(rewrite),
                        rewrite->space == BLOCK_GLOBAL ? ".nc" : "");
        } else if (span_is(name, "TC_OWN")) {
            text_format(out, BLOCK_SYMBOL "+%zu", paste.own);
        } else if (span_is(name, "TC_HARDWARE")) {
            add_hardware_fetch(out, fetch);
            span_take_until(&rest, ';');
        } else {
            text_add(out, name);
        }
    }
    text_add(out, rest);
}

static void add_inputs(struct text *out, const struct fetch *fetch)
{
    text_format(out, "mov.b64 %%tc_handle, %.*s;\n", SPAN_ARGS(fetch->handle));
    for (int i = 0; i < INPUT_COUNT; i++) {
        struct span input = fetch->inputs[i];
        if (input.length)
            text_format(out, "mov.%s %%tc_in%d, %.*s;\n",
                        token_is_literal(input) && span_find(input, ".") ? "f32" : "b32", i,
                        SPAN_ARGS(input));
        else if (i < INPUT_EXTRA)
            text_format(out, "mov.b32 %%tc_in%d, 0;\n", i);
    }
}

static void add_outputs(struct text *out, const struct fetch *fetch)
{
    for (int i = 0; i < 4; i++) {
        if (!(fetch->used_outputs & 1U << i))
            continue;
        if (fetch->narrow_outputs)
            text_format(out, "mov.b32 {%.*s, _}, %%tc_out%d;\n", SPAN_ARGS(fetch->outputs[i]), i);
        else
            text_format(out, "mov.b32 %.*s, %%tc_out%d;\n", SPAN_ARGS(fetch->outputs[i]), i);
    }
    if (fetch->resident.length)
        text_format(out, "setp.ne.b32 %.*s, %%tc_resident, 0;\n", SPAN_ARGS(fetch->resident));
}

/* The body's own registers are in the inner braces, where they cannot hide the user's. */
static const char *pasted(struct arena *arena, const struct rewrite *rewrite,
                          const struct fetch *fetch, struct paste paste)
{
    struct text out = {.arena = arena};
    text_format(&out,
                "{\n.reg .b64 %%tc_handle; .reg .pred %%tc_flag; .reg .b16 %%tc_half<4>;\n"
                ".reg .b32 %%tc_in<%d>, %%tc_out<4>, %%tc_resident, %%tc_padding;\n",
                INPUT_COUNT);
    struct span guard = fetch->statement->guard;
    if (span_starts(guard, "!"))
        text_format(&out, "@%.*s bra $Ltc_skip;\n", SPAN_ARGS(span_skip(guard, 1)));
    else if (guard.length)
        text_format(&out, "@!%.*s bra $Ltc_skip;\n", SPAN_ARGS(guard));
    add_inputs(&out, fetch);
    if (rewrite->guards)
        operands_pass(&out, rewrite, fetch, paste);
    text_format(&out, "mov.b32 %%tc_resident, 1;\n{\n");
    add_code(&out, rewrite, fetch, paste);
    text_format(&out, "}\n$Ltc_done:\n");
    add_outputs(&out, fetch);
    text_format(&out, "$Ltc_skip:\n}");
    return text_string(&out);
}

/* A branch that is never taken, and has many values in flight at once. */
static const char *holding(struct arena *arena, const struct rewrite *rewrite, int registers)
{
    int held = registers - REGISTERS_BESIDE_HELD;
    const char *space = rewrite_space_name(rewrite);
    struct text out = {.arena = arena};
    text_format(&out,
                "\n{\n.reg .b32 %%tc_zero, %%tc_held<%d>; .reg .b64 %%tc_at; .reg .pred %%tc_p;\n"
                "ld.%s.b32 %%tc_zero, [" BLOCK_SYMBOL "+%zu];\n"
                "setp.eq.b32 %%tc_p, %%tc_zero, 0; @%%tc_p bra.uni $Ltc_start;\n"
                "ld.%s.b64 %%tc_at, [" BLOCK_SYMBOL "+%zu];\n",
                held, space, offsetof(struct tc_common, zero), space,
                offsetof(struct tc_common, cells));
    for (int i = 0; i < held; i++)
        text_format(&out, "ld.volatile.global.b32 %%tc_held%d, [%%tc_at+%d];\n", i, 8 * i);
    for (int i = 0; i < held; i++)
        text_format(&out, "st.volatile.global.b32 [%%tc_at+%d], %%tc_held%d;\n", 8 * i + 4, i);
    text_format(&out, "exit;\n$Ltc_start:\n}\n");
    return text_string(&out);
}

static void limit_registers(struct edits *edits, const struct function *function, int registers)
{
    const char *existing = span_find(function->directives, ".maxnreg");
    struct span old = {span_end(function->directives), 0};
    if (existing) {
        struct span rest = span_between(existing, old.at);
        token_next_word(&rest);
        old = span_between(existing, span_end(token_next_word(&rest)));
    }
    edits_replace(edits, old, arena_format(edits->arena, "\n.maxnreg %d\n", registers));
}

/* A kernel may be declared before it is defined, and the two must agree. */
static void edit_kernel(struct edits *edits, const struct rewrite *rewrite,
                        const struct rewritten_kernel *kernel)
{
    LIST_EACH (function, &rewrite->module->functions) {
        if (span_compare(function->name, kernel->function->name) != 0)
            continue;
        bool bare = !function->has_parentheses;
        if (rewrite->space == BLOCK_PARAM)
            edits_insert(edits, span_end(function->param_list),
                         arena_format(edits->arena,
                                      "%s%s.param .align %d .b8 " BLOCK_SYMBOL "[%zu]%s",
                                      bare ? "(" : "", function->params.count ? ", " : "",
                                      BLOCK_ALIGNMENT, rewrite->block_bytes, bare ? ")" : ""));
    }
    if (kernel->most_registers)
        limit_registers(edits, kernel->function, kernel->most_registers);
    if (kernel->hold_registers)
        edits_insert(edits, kernel->function->body.at,
                     holding(edits->arena, rewrite, kernel->most_registers));
}

static double version_number(struct span version)
{
    double major = (double)span_integer(span_take_until(&version, '.'));
    return major + (double)span_integer(version) / 100;
}

static void add_definitions(struct edits *edits, const struct rewrite *rewrite)
{
    const struct module *module = rewrite->module;
    const char *top = module->functions.items[0].text.at;
    if (rewrite->space != BLOCK_PARAM)
        edits_insert(
            edits, top,
            arena_format(edits->arena, ".visible .%s .align %d .b8 " BLOCK_SYMBOL "[%zu];\n",
                         rewrite_space_name(rewrite), BLOCK_ALIGNMENT, rewrite->block_bytes));
    struct span version = module->version;
    LIST(const struct body *) added = {0};
    for (size_t i = 0; i < rewrite->fetches->count; i++) {
        const struct body *body = rewrite->pastes[i].body;
        bool known = !body;
        LIST_EACH (each, &added)
            known |= *each == body;
        if (known)
            continue;
        LIST_PUSH(edits->arena, &added, body);
        edits_insert(edits, top, body->definitions.at);
        if (version_number(body->version) > version_number(version))
            version = body->version;
    }
    edits_replace(edits, module->version, span_copy(edits->arena, version));
    /* No higher than the bodies need: later targets refuse some of what old PTX has. */
    if (span_integer(span_skip(module->target, strlen("sm_"))) < 61)
        edits_replace(edits, module->target, "sm_61");
}

static size_t count_occurrences(struct span text, const char *needle)
{
    size_t count = 0;
    for (const char *found; (found = span_find(text, needle)); count++)
        text = span_between(found + 1, span_end(text));
    return count;
}

static size_t count_fetches(const struct module *module)
{
    size_t count = 0;
    LIST_EACH (function, &module->functions)
        LIST_EACH (statement, &function->statements)
            count += fetch_is(statement);
    return count;
}

/* ptxas would assemble a half-substituted kernel without a word, so read the result back. */
static bool check_fetches_left(const struct rewrite *rewrite, struct span ptx, struct error *err)
{
    size_t expected = count_fetches(rewrite->module);
    for (size_t i = 0; i < rewrite->fetches->count; i++)
        if (rewrite->pastes[i].body)
            expected += count_occurrences(rewrite->pastes[i].body->code, "TC_HARDWARE") - 1;
    struct arena *scratch = arena_create();
    struct module rewritten;
    bool ok = module_parse(scratch, ptx, &rewritten, err);
    if (ok && count_fetches(&rewritten) != expected)
        ok = error_set(err, ERROR_SYSTEM, "%zu texture fetches are left where %zu should be",
                       count_fetches(&rewritten), expected);
    arena_destroy(scratch);
    return ok;
}

bool rewrite_apply(struct arena *arena, const struct rewrite *rewrite, struct span *ptx,
                   struct error *err)
{
    struct arena *scratch = arena_create();
    struct edits edits = {.arena = scratch};
    add_definitions(&edits, rewrite);
    LIST_EACH (kernel, &rewrite->kernels)
        edit_kernel(&edits, rewrite, kernel);
    LIST_EACH (function, &rewrite->module->functions) {
        bool sees_block = function->is_kernel || rewrite->space != BLOCK_PARAM;
        if (!rewrite->guards || !sees_block ||
            !rewrite->functions[function - rewrite->module->functions.items])
            continue;
        edits_insert(&edits, function->body.at, operands_keep(scratch, rewrite, function));
        if (rewrite->varies_loads)
            operands_vary_loads(&edits, function);
    }
    if (rewrite->points)
        points_instrument(&edits, rewrite->module, rewrite->functions, rewrite->points);
    for (size_t i = 0; i < rewrite->fetches->count; i++) {
        const struct fetch *fetch = &rewrite->fetches->items[i];
        if (rewrite->pastes[i].body)
            edits_replace(&edits, fetch->statement->text,
                          pasted(scratch, rewrite, fetch, rewrite->pastes[i]));
    }
    *ptx = span_of(span_copy(arena, edits_apply(&edits, rewrite->module->text)));
    arena_destroy(scratch);
    return check_fetches_left(rewrite, *ptx, err);
}
