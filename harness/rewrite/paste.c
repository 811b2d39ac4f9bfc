#include "rewrite/paste.h"

#include "ptx/tokens.h"
#include "rewrite/ask_once.h"
#include "rewrite/operands.h"

#include <string.h>

enum { MOST_UNTIMED_COPIES = 160, FUNCTIONS_SEARCHED = 64 };

/* The instruction itself, from and to the agreed registers. */
static void add_hardware_fetch(struct text *out, const struct fetch *fetch)
{
    struct arena *arena = out->arena;
    struct span operands = fetch->operands;
    token_next_operand(&operands);
    struct edits edits = {.arena = arena};
    edits_replace(&edits, fetch->handle, "%tc_handle");
    struct span rest = span_between(span_end(fetch->handle), span_end(operands));
    for (struct span name; (name = token_next_register(&rest)).length;) {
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
        } else if (span_is(name, "TC_OWN") && paste.calls) {
            text_format(out, "%%tc_own");
        } else if (span_is(name, "TC_OWN")) {
            text_format(out, BLOCK_SYMBOL "+%zu", paste.own);
        } else if (span_starts(name, ASKED_MARK)) {
            text_add(out, span_of(ask_once_register(
                              out->arena, fetch, paste.body,
                              span_between(name.at + strlen(ASKED_MARK), span_end(name)))));
        } else if (span_is(name, "TC_HARDWARE")) {
            add_hardware_fetch(out, fetch);
            span_take_until(&rest, ';');
        } else {
            text_add(out, name);
        }
    }
    text_add(out, rest);
}

/* PTX takes 1.5, 1e1 and 0d3FF0000000000000 for doubles, which only a typed move converts. */
static bool is_double_literal(struct span operand)
{
    if (!token_is_literal(operand))
        return false;
    bool marked = false;
    for (const char *at = operand.at; at < span_end(operand); at++) {
        if (strchr("xXfF", *at)) /* what follows are hexadecimal digits */
            break;
        marked |= strchr(".eEdD", *at) != NULL;
    }
    return marked;
}

static void add_inputs(struct text *out, const struct fetch *fetch)
{
    text_format(out, "mov.b64 %%tc_handle, %.*s;\n", SPAN_ARGS(fetch->handle));
    for (int i = 0; i < INPUT_COUNT; i++) {
        struct span input = fetch->inputs[i];
        if (input.length)
            text_format(out, "mov.%s %%tc_in%d, %.*s;\n", is_double_literal(input) ? "f32" : "b32",
                        i, SPAN_ARGS(input));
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

static void declare_registers(struct text *out)
{
    text_format(out,
                "{\n.reg .b64 %%tc_handle; .reg .pred %%tc_flag; .reg .b16 %%tc_half<4>;\n"
                ".reg .b32 %%tc_in<%d>, %%tc_out<4>, %%tc_resident, %%tc_padding;\n",
                INPUT_COUNT);
}

/* The body's own registers are in the inner braces, where they cannot hide the user's. */
static void add_body(struct text *out, const struct rewrite *rewrite, const struct fetch *fetch,
                     struct paste paste)
{
    text_format(out, "mov.b32 %%tc_resident, 1;\n{\n");
    add_code(out, rewrite, fetch, paste);
    text_format(out, "}\n$Ltc_done:\n");
}

/* An agreed register that crosses a call, in either direction. */
struct passed {
    const char *name;
    int bits;
    bool returned;
};

typedef LIST(struct passed) passed_list;

static passed_list list_passed(struct arena *arena, const struct fetch *fetch)
{
    passed_list all = {0};
    LIST_PUSH(arena, &all, (struct passed){"tc_own", 64, false});
    LIST_PUSH(arena, &all, (struct passed){"tc_handle", 64, false});
    for (int i = 0; i < INPUT_COUNT; i++)
        if (fetch->inputs[i].length || i < INPUT_EXTRA)
            LIST_PUSH(arena, &all, (struct passed){arena_format(arena, "tc_in%d", i), 32, false});
    for (int i = 0; i < 4; i++)
        if (fetch->used_outputs & 1U << i)
            LIST_PUSH(arena, &all, (struct passed){arena_format(arena, "tc_out%d", i), 32, true});
    LIST_PUSH(arena, &all, (struct passed){"tc_resident", 32, true});
    return all;
}

/* The registers lie in their order in one parameter, tc_given or tc_returned. */
static void add_transfers(struct text *out, passed_list all, bool returned, bool stores)
{
    const char *parameter = returned ? "tc_returned" : "tc_given";
    size_t offset = 0;
    LIST_EACH (each, &all) {
        if (each->returned != returned)
            continue;
        if (stores)
            text_format(out, "st.param.b%d [%s+%zu], %%%s;\n", each->bits, parameter, offset,
                        each->name);
        else
            text_format(out, "ld.param.b%d %%%s, [%s+%zu];\n", each->bits, each->name, parameter,
                        offset);
        offset += (size_t)each->bits / 8;
    }
}

static const char *parameter(struct arena *arena, passed_list all, bool returned)
{
    int bits = 0;
    LIST_EACH (each, &all)
        bits += each->returned == returned ? each->bits : 0;
    return arena_format(arena, ".param .align 8 .b8 %s[%d]", returned ? "tc_returned" : "tc_given",
                        bits / 8);
}

static const char *function_of(struct arena *arena, const struct rewrite *rewrite,
                               struct paste paste)
{
    passed_list all = list_passed(arena, paste.calls);
    struct text out = {.arena = arena};
    ptrdiff_t number = paste.calls - rewrite->fetches->items;
    text_format(&out, ".func (%s) texcost_fetch%td(%s)\n", parameter(arena, all, true), number,
                parameter(arena, all, false));
    declare_registers(&out);
    text_format(&out, ".reg .b64 %%tc_own;\n");
    add_transfers(&out, all, false, false);
    text_format(&out, ".reg .b64 %%tc_block; mov.u64 %%tc_block, " BLOCK_SYMBOL ";\n"
                      "add.u64 %%tc_own, %%tc_block, %%tc_own;\n");
    add_body(&out, rewrite, paste.calls, paste);
    add_transfers(&out, all, true, true);
    text_format(&out, "ret;\n}\n");
    /* Once its address is taken, ptxas gives the function the standard calling convention. Fitting
     * one to its callers takes five to ten times as long, for a thousand calls. */
    text_format(&out, ".global .u64 texcost_fetch%td_address = texcost_fetch%td;\n", number,
                number);
    return text_string(&out);
}

static void add_call(struct text *out, const struct rewrite *rewrite, struct paste paste)
{
    passed_list all = list_passed(out->arena, paste.calls);
    text_format(out, "{\n.reg .b64 %%tc_own; mov.u64 %%tc_own, %zu;\n%s; %s;\n", paste.own,
                parameter(out->arena, all, false), parameter(out->arena, all, true));
    add_transfers(out, all, false, true);
    text_format(out, "call (tc_returned), texcost_fetch%td, (tc_given);\n",
                paste.calls - rewrite->fetches->items);
    add_transfers(out, all, true, false);
    text_format(out, "}\n");
}

static const char *pasted_code(struct arena *arena, const struct rewrite *rewrite,
                               const struct fetch *fetch, struct paste paste, bool is_dummy)
{
    struct text out = {.arena = arena};
    declare_registers(&out);
    struct span guard = fetch->statement->guard;
    if (span_starts(guard, "!"))
        text_format(&out, "@%.*s bra $Ltc_skip;\n", SPAN_ARGS(span_skip(guard, 1)));
    else if (guard.length)
        text_format(&out, "@!%.*s bra $Ltc_skip;\n", SPAN_ARGS(guard));
    add_inputs(&out, fetch);
    if (is_dummy)
        operands_fill(&out, rewrite, fetch, paste);
    if (paste.calls)
        add_call(&out, rewrite, paste);
    else
        add_body(&out, rewrite, fetch, paste);
    add_outputs(&out, fetch);
    text_format(&out, "$Ltc_skip:\n}");
    return text_string(&out);
}

static void paste_all(struct edits *edits, const struct rewrite *rewrite, bool are_dummies)
{
    for (size_t i = 0; i < rewrite->fetches->count; i++) {
        const struct fetch *fetch = &rewrite->fetches->items[i];
        if (rewrite->pastes[i].calls == fetch)
            edits_insert(edits, rewrite->module->functions.items[0].text.at,
                         function_of(edits->arena, rewrite, rewrite->pastes[i]));
        if (rewrite->pastes[i].body)
            edits_replace(
                edits, fetch->statement->text,
                pasted_code(edits->arena, rewrite, fetch, rewrite->pastes[i], are_dummies));
    }
}

void paste_bodies(struct edits *edits, const struct rewrite *rewrite)
{
    paste_all(edits, rewrite, false);
}

void paste_dummies(struct edits *edits, const struct rewrite *rewrite)
{
    paste_all(edits, rewrite, true);
}

/* Equal for instructions that can share one function. It includes the handle's register, so that
 * sharing never makes the lanes of a warp read different textures at once. */
static const char *call_key(struct arena *arena, const struct fetch *fetch, struct paste paste)
{
    struct text text = {.arena = arena};
    text_format(&text, "%p %.*s ", (const void *)paste.body, SPAN_ARGS(fetch->handle));
    passed_list all = list_passed(arena, fetch);
    LIST_EACH (each, &all)
        text_format(&text, "%s ", each->name);
    add_hardware_fetch(&text, fetch);
    return text_string(&text);
}

void paste_choose_calls(const fetch_list *fetches, struct paste *pastes)
{
    size_t copies = 0;
    for (size_t i = 0; i < fetches->count; i++)
        copies += pastes[i].body != NULL;
    if (copies <= MOST_UNTIMED_COPIES)
        return;
    struct arena *scratch = arena_create();
    struct callee {
        const char *call_key;
        const struct fetch *fetch;
    };
    LIST(struct callee) callees = {0};
    for (size_t i = 0; i < fetches->count; i++) {
        if (!pastes[i].body)
            continue;
        struct callee own = {call_key(scratch, &fetches->items[i], pastes[i]), &fetches->items[i]};
        size_t index = callees.count > FUNCTIONS_SEARCHED ? callees.count - FUNCTIONS_SEARCHED : 0;
        while (index < callees.count && strcmp(callees.items[index].call_key, own.call_key) != 0)
            index++;
        if (index == callees.count)
            LIST_PUSH(scratch, &callees, own);
        pastes[i].calls = callees.items[index].fetch;
    }
    arena_destroy(scratch);
}
