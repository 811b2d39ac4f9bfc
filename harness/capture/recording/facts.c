#include "capture/recording/facts.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static void add_text(struct text *line, field_text value)
{
    char *copy = span_copy(line->arena, span_of(value ? value : ""));
    for (char *at = copy; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    text_add(line, span_of(copy));
}

static void add_list(struct text *line, field_list values)
{
    for (size_t i = 0; i < values.count; i++)
        text_format(line, "%s%u", i ? "," : "", values.items[i]);
}

#define ADD_text add_text
#define ADD_list add_list
#define ADD_number(line, value) text_format(line, "%" PRIu64, value)
#define ADD_count(line, value) text_format(line, "%020" PRIu64, value)
#define ADD_flag(line, value) text_format(line, "%d", value)

static void write_at(struct fact_file *file, off_t position, struct span line)
{
    file->is_cut_short |=
        pwrite(file->descriptor, line.at, line.length, position) != (ssize_t)line.length;
    file->end += position == file->end ? (off_t)line.length : 0;
}

static void write_line(struct fact_file *file, off_t *position, struct span line)
{
    if (!file->end)
        write_at(file, 0, span_of(FACTS_HEADING));
    if (!*position && !file->is_cut_short)
        *position = file->end;
    if (*position)
        write_at(file, *position, line);
}

#define ADD_FIELD(type, name)                                                                      \
    text_add(&line, span_of("\t" #name "="));                                                      \
    ADD_##type(&line, fact->name);

#define DEFINE_WRITER(kind, fields)                                                                \
    void fact_write_##kind(struct fact_file *file, struct fact_##kind *fact)                       \
    {                                                                                              \
        struct text line = {.arena = arena_create()};                                              \
        text_add(&line, span_of(#kind));                                                           \
        fields;                                                                                    \
        text_add(&line, span_of("\n"));                                                            \
        write_line(file, &fact->position, text_span(&line));                                       \
        arena_destroy(line.arena);                                                                 \
    }
RECORDED_FACTS(DEFINE_WRITER, ADD_FIELD)
