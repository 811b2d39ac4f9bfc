#include "rewrite/tape_record.h"

#include "rewrite/tape_access.h"

static struct text start_counting(struct arena *arena, const struct tape_format *format)
{
    struct text out = {.arena = arena};
    tape_access_number_thread(&out, format, 0);
    tape_access_find_cell(&out);
    return out;
}

void tape_record_survey(struct edits *edits, const struct rewrite *rewrite)
{
    struct arena *arena = edits->arena;
    struct text start = start_counting(arena, rewrite->tape);
    tape_access_start(edits, rewrite, text_string(&start));
    size_t first = 0;
    LIST_EACH (taped, &rewrite->tape->decisions) {
        struct text out = {.arena = arena};
        text_format(&out, "\n{ ");
        tape_access_read_decision(&out, &taped->decision);
        text_format(&out,
                    "red.global.or.b32 %s, %%tape_value; red.global.add.u32 %s, %%tape_value;\n"
                    "not.b32 %%tape_value, %%tape_value; red.global.or.b32 %s, %%tape_value; }",
                    tape_access_counter(arena, first + SURVEY_SET),
                    tape_access_counter(arena, first + SURVEY_TRUE),
                    tape_access_counter(arena, first + SURVEY_CLEAR));
        edits_insert(edits, span_end(taped->decision.statement->text), text_string(&out));
        first += SURVEY_COUNTERS;
    }
}

/* Each of these leaves in %tape_new whether there is an entry, in %tape_row its row, and in
 * %tape_word what that row now holds. */

static void encode_countdown(struct text *out, const struct taped_decision *taped)
{
    text_format(out,
                "add.u32 %%tape_run, %%tape_run, 1; setp.ne.u32 %%tape_new, %%tape_value, %u;\n"
                "mov.b32 %%tape_word, %%tape_run; selp.u32 %%tape_run, 0, %%tape_run, %%tape_new;\n"
                "mov.b32 %%tape_row, %%tape_count%d;\n",
                taped->usual, STREAM_COUNTDOWN);
}

static void encode_bit(struct text *out)
{
    text_format(
        out,
        "rem.u32 %%tape_row, %%tape_count%d, %d; setp.eq.u32 %%tape_new, %%tape_row, 0;\n"
        "selp.u32 %%tape_bits, 1, %%tape_bits, %%tape_new; sub.u32 %%tape_row, 31, %%tape_row;\n"
        "shl.b32 %%tape_word, %%tape_value, %%tape_row;\n"
        "or.b32 %%tape_bits, %%tape_bits, %%tape_word; mov.b32 %%tape_word, %%tape_bits;\n"
        "div.u32 %%tape_row, %%tape_count%d, %d; setp.eq.u32 %%tape_new, 0, 0;\n",
        STREAM_BITS, OUTCOMES_PER_WORD, STREAM_BITS, OUTCOMES_PER_WORD);
}

static void encode_value(struct text *out)
{
    text_format(out,
                "mov.b32 %%tape_word, %%tape_value; mov.b32 %%tape_row, %%tape_count%d;\n"
                "setp.eq.u32 %%tape_new, 0, 0;\n",
                STREAM_VALUES);
}

static void add_entry(struct text *out, const struct tape_format *format,
                      const struct taped_decision *taped)
{
    enum tape_stream stream = taped->stream;
    size_t bytes = tape_format_word_bytes(format, stream);
    text_format(out, ".reg .b32 %%tape_row, %%tape_rows, %%tape_word; .reg .pred %%tape_new;\n"
                     ".reg .b64 %%tape_to;\n");
    if (stream == STREAM_COUNTDOWN)
        encode_countdown(out, taped);
    else if (stream == STREAM_BITS)
        encode_bit(out);
    else
        encode_value(out);
    text_format(out,
                "@%%tape_new add.u32 %%tape_count%d, %%tape_count%d, 1;\n"
                "@%%tape_new red.global.max.u32 %s, %%tape_count%d;\n"
                "ld.param.u32 %%tape_rows, %s;\n"
                "setp.lt.and.u32 %%tape_new, %%tape_row, %%tape_rows, %%tape_new;\n"
                "mad.wide.u32 %%tape_to, %%tape_row, %zu, %%tape_at%d_0;\n"
                "@%%tape_new st.global.u%zu [%%tape_to], %%tape_word;\n",
                stream, stream, tape_access_counter(out->arena, stream), stream,
                tape_access_field(out->arena, 0, offsetof(struct tape_parameter, rows[stream])),
                bytes * TAPE_LANES, stream, 8 * bytes);
}

void tape_record_write(struct edits *edits, const struct rewrite *rewrite)
{
    struct arena *arena = edits->arena;
    const struct tape_format *format = rewrite->tape;
    struct text start = start_counting(arena, format);
    text_format(
        &start,
        ".reg .b32 %%tape_count<%d>, %%tape_run, %%tape_bits, %%tape_hash;\n"
        "mov.b32 %%tape_run, 0; mov.b32 %%tape_bits, 0; mov.b32 %%tape_hash, %%tape_thread0;\n",
        STREAM_COUNT);
    for (enum tape_stream stream = 0; stream < STREAM_COUNT; stream++) {
        tape_access_find_column(&start, 0, stream, false);
        text_format(&start, "mov.b32 %%tape_count%d, 0;\n", stream);
    }
    tape_access_start(edits, rewrite, text_string(&start));
    LIST_EACH (taped, &format->decisions) {
        struct text out = {.arena = arena};
        text_format(&out, "\n{ ");
        tape_access_read_decision(&out, &taped->decision);
        /* The hash is of the thread and of all its decisions so far. It is not linear, so that two
         * threads that swap their decisions change the sum. */
        text_format(&out,
                    ".reg .b32 %%tape_high; mad.lo.u32 %%tape_hash, %%tape_hash, 0x9E3779B1, "
                    "%%tape_value;\n"
                    "mul.hi.u32 %%tape_high, %%tape_hash, 0x85EBCA77; xor.b32 %%tape_hash, "
                    "%%tape_hash, %%tape_high;\n"
                    "red.global.add.u32 %s, %%tape_hash;\n",
                    tape_access_counter(arena, RECORD_HASH));
        if (taped->stream != STREAM_NONE)
            add_entry(&out, format, taped);
        text_format(&out, "}");
        edits_insert(edits, span_end(taped->decision.statement->text), text_string(&out));
    }
}
