#include "rewrite/tape_follow.h"

#include "ptx/tokens.h"
#include "rewrite/tape_access.h"

/* One copy of the tape, and the code that is being written for it. */
struct follower {
    struct text *out;
    const struct tape_format *format;
    int copy;
    bool can_read_ahead; /* a load may bring the next rows into L2 with it */
};

static struct follower follower_of(struct text *out, const struct rewrite *rewrite, int copy)
{
    const struct module *module = rewrite->module;
    return (struct follower){out, rewrite->tape, copy,
                             module_target(module) >= 80 && module_version(module->version) >= 704};
}

static const char *word_of(struct follower follower, enum tape_stream stream)
{
    return arena_format(follower.out->arena, "%%tape_word%d_%d", stream, follower.copy);
}

static const char *address_of(struct follower follower, enum tape_stream stream)
{
    return arena_format(follower.out->arena, "%%tape_at%d_%d", stream, follower.copy);
}

/* Loads the word at the thread's address. `guard` is empty, or a predicate with its @. */
static void add_load(struct follower follower, enum tape_stream stream, const char *guard)
{
    bool reads_ahead = follower.can_read_ahead && tape_format_reloads(follower.format, stream);
    text_format(follower.out, "%s ld.global.nc%s.u%zu %s, [%s];\n", guard,
                reads_ahead ? ".L2::256B" : "", 8 * tape_format_word_bytes(follower.format, stream),
                word_of(follower, stream), address_of(follower, stream));
}

/* Moves on by a row, and loads. Values move at every decision, and ptxas folds those steps into the
 * loads. The others move only the address's lower half, which takes one instruction and not four:
 * no warp's stretch of a tape crosses a multiple of 4 GiB. */
static void add_reload(struct follower follower, enum tape_stream stream, const char *guard)
{
    size_t row_bytes = tape_format_word_bytes(follower.format, stream) * TAPE_LANES;
    const char *at = address_of(follower, stream);
    if (stream == STREAM_VALUES)
        text_format(follower.out, "%s add.s64 %s, %s, %zu;\n", guard, at, at, row_bytes);
    else
        text_format(follower.out,
                    "{ .reg .b32 %%tape_low, %%tape_high; mov.b64 {%%tape_low, %%tape_high}, %s;\n"
                    "%s add.u32 %%tape_low, %%tape_low, %zu;\n"
                    "mov.b64 %s, {%%tape_low, %%tape_high}; }\n",
                    at, guard, row_bytes, at);
    add_load(follower, stream, guard);
}

/* The zero is mixed with the thread's number, or ptxas would load it again at each use. The second
 * copy's first words wait for the first's, or their latency would not show a second time. */
static void add_start(struct follower follower)
{
    struct text *out = follower.out;
    int copy = follower.copy;
    tape_access_number_thread(out, follower.format, copy);
    text_format(out,
                ".reg .b32 %%tape_zero%d; ld.param.u32 %%tape_zero%d, %s;\n"
                "and.b32 %%tape_zero%d, %%tape_zero%d, %%tape_thread%d;\n"
                ".reg .pred %%tape_false%d; setp.ne.u32 %%tape_false%d, %%tape_zero%d, 0;\n",
                copy, copy,
                tape_access_field(out->arena, copy, offsetof(struct tape_parameter, zero)), copy,
                copy, copy, copy, copy, copy);
    for (enum tape_stream stream = 0; stream < STREAM_COUNT; stream++) {
        if (!follower.format->longest[stream])
            continue;
        if (copy > 0)
            text_format(
                out,
                "mad.lo.u32 %%tape_thread%d, %%tape_word%d_0, %%tape_zero%d, %%tape_thread%d;\n",
                copy, stream, copy, copy);
        tape_access_find_column(out, copy, stream, !tape_format_reloads(follower.format, stream));
        text_format(out, ".reg .b32 %s;\n", word_of(follower, stream));
        add_load(follower, stream, "");
    }
}

/* Sets %tape_outcome. Unless `reloads_later`, it also loads the next word if that is due. */
static void read_outcome(struct follower follower, const struct taped_decision *taped,
                         bool reloads_later)
{
    struct text *out = follower.out;
    if (taped->stream == STREAM_NONE) {
        text_format(out, "setp.eq.u32 %%tape_outcome, %u, 1;\n", taped->usual);
        return;
    }
    const char *word = word_of(follower, taped->stream);
    if (taped->stream == STREAM_COUNTDOWN)
        text_format(out, "sub.u32 %s, %s, 1; setp.%s.u32 %%tape_outcome, %s, 0;\n", word, word,
                    taped->usual ? "ne" : "eq", word);
    else
        text_format(out, "setp.lt.s32 %%tape_outcome, %s, 0; shl.b32 %s, %s, 1;\n", word, word,
                    word);
    if (reloads_later || !tape_format_reloads(follower.format, taped->stream))
        return;
    text_format(out, ".reg .pred %%tape_due; setp.eq.u32 %%tape_due, %s, %s;\n", word,
                taped->stream == STREAM_BITS ? "0x80000000" : "0");
    add_reload(follower, taped->stream, "@%tape_due");
}

/* Neither form lets the compiler drop the kernel's own result, even where the outcome is fixed. */
static void follow_predicate(struct follower follower, const struct taped_decision *taped,
                             bool reloads_later)
{
    struct text *out = follower.out;
    const char *own = span_copy(out->arena, taped->decision.name);
    text_format(out, ".reg .pred %%tape_outcome, %%tape_true;\n");
    read_outcome(follower, taped, reloads_later);
    if (taped->usual)
        text_format(out,
                    "not.pred %%tape_true, %%tape_false%d; or.pred %s, %s, %%tape_true;\n"
                    "and.pred %s, %s, %%tape_outcome;\n",
                    follower.copy, own, own, own, own);
    else
        text_format(out, "and.pred %s, %s, %%tape_false%d; or.pred %s, %s, %%tape_outcome;\n", own,
                    own, follower.copy, own, own);
}

static void follow_value(struct follower follower, const struct taped_decision *taped)
{
    struct text *out = follower.out;
    const char *own = span_copy(out->arena, taped->decision.name);
    bool is_fixed = taped->stream == STREAM_NONE;
    text_format(
        out, "lop3.b32 %s, %s, %%tape_zero%d, %s, 0xEA;\n", own, own, follower.copy, /* a & b | c */
        is_fixed ? arena_format(out->arena, "%u", taped->usual) : word_of(follower, STREAM_VALUES));
    if (!is_fixed && tape_format_reloads(follower.format, STREAM_VALUES))
        add_reload(follower, STREAM_VALUES, "");
}

/* The branch that comes straight after a counted-down predicate and depends on it, or NULL. The
 * next count is then loaded on the branch's rare side, and costs the usual side nothing. */
static const struct statement *branch_to_reload_in(const struct tape_format *format,
                                                   const struct taped_decision *taped)
{
    const struct decision *decision = &taped->decision;
    const struct statement *end =
        decision->kernel->statements.items + decision->kernel->statements.count;
    const struct statement *next = decision->statement + 1;
    bool writes_another = taped + 1 < format->decisions.items + format->decisions.count &&
                          taped[1].decision.statement == decision->statement;
    while (next < end && next->kind == STATEMENT_LOC)
        next++;
    if (taped->stream != STREAM_COUNTDOWN || !tape_format_reloads(format, STREAM_COUNTDOWN) ||
        writes_another || next == end || !token_is_mnemonic(next->opcode, "bra"))
        return NULL;
    struct span guard = next->guard;
    return span_compare(token_next_name(&guard), decision->name) == 0 ? next : NULL;
}

static void reload_in_branch(struct edits *edits, const struct rewrite *rewrite, int copies,
                             const struct taped_decision *taped, const struct statement *branch)
{
    struct text loads = {.arena = edits->arena};
    for (int copy = 0; copy < copies; copy++)
        add_reload(follower_of(&loads, rewrite, copy), STREAM_COUNTDOWN, "");
    bool usually_jumps = span_starts(branch->guard, "!") != (taped->usual != 0);
    if (usually_jumps)
        edits_insert(edits, span_end(branch->text), text_string(&loads));
    else
        edits_replace(edits, branch->text,
                      arena_format(edits->arena,
                                   "{ @%s%.*s bra $Ltape_usual;\n%s bra %.*s;\n$Ltape_usual: }",
                                   taped->usual ? "" : "!", SPAN_ARGS(taped->decision.name),
                                   text_string(&loads), SPAN_ARGS(branch->operands)));
}

static void count_disagreement(struct text *out, const struct decision *decision)
{
    text_format(
        out,
        ".reg .b32 %%tape_own; .reg .pred %%tape_differs; mov.b32 %%tape_own, %%tape_value;\n{ ");
    tape_access_read_decision(out, decision);
    text_format(out,
                "setp.ne.b32 %%tape_differs, %%tape_own, %%tape_value; }\n"
                "@%%tape_differs red.global.add.u32 %s, 1;\n",
                tape_access_counter(out->arena, CHECK_DISAGREEMENTS));
}

static void follow(struct edits *edits, const struct rewrite *rewrite, int copies, bool checks)
{
    const struct tape_format *format = rewrite->tape;
    if (!format)
        return;
    struct text start = {.arena = edits->arena};
    for (int copy = 0; copy < copies; copy++)
        add_start(follower_of(&start, rewrite, copy));
    if (checks)
        tape_access_find_cell(&start);
    tape_access_start(edits, rewrite, text_string(&start));
    LIST_EACH (taped, &format->decisions) {
        const struct statement *branch = branch_to_reload_in(format, taped);
        struct text out = {.arena = edits->arena};
        text_format(&out, "\n{ ");
        if (checks)
            tape_access_read_decision(&out, &taped->decision);
        for (int copy = 0; copy < copies; copy++) {
            text_format(&out, "{ ");
            if (taped->decision.is_predicate)
                follow_predicate(follower_of(&out, rewrite, copy), taped, branch != NULL);
            else
                follow_value(follower_of(&out, rewrite, copy), taped);
            text_format(&out, "}\n");
        }
        if (checks)
            count_disagreement(&out, &taped->decision);
        text_format(&out, "}");
        edits_insert(edits, span_end(taped->decision.statement->text), text_string(&out));
        if (branch)
            reload_in_branch(edits, rewrite, copies, taped, branch);
    }
}

void tape_follow(struct edits *edits, const struct rewrite *rewrite)
{
    follow(edits, rewrite, 1, false);
}

void tape_follow_twice(struct edits *edits, const struct rewrite *rewrite)
{
    follow(edits, rewrite, TAPE_COPIES, false);
}

void tape_follow_checking(struct edits *edits, const struct rewrite *rewrite)
{
    follow(edits, rewrite, 1, true);
}
