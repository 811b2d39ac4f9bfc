#include "ptx/marks.h"

#include <ctype.h>
#include <string.h>

/* No parser: comments, literals and brackets are enough to tell where statements end. */
struct scanner {
    struct arena *arena;
    struct span rest;
    int line;
    mark_list marks;
    size_t open_marks; /* the marks from here on lie inside the statement in progress */
    int start;         /* the first line of that statement, or 0 between statements */
    int depth;         /* of parentheses and square brackets */
    bool controls;     /* it is the head of an if, for or while, and ends with its parenthesis */
    int ended_line, ended_start; /* the first statement to end on the line `ended_line` */
};

static void advance(struct scanner *scanner, size_t bytes)
{
    for (size_t i = 0; i < bytes && i < scanner->rest.length; i++)
        scanner->line += scanner->rest.at[i] == '\n';
    scanner->rest = span_skip(scanner->rest, bytes);
}

static size_t word_length(struct span text, const char *also)
{
    size_t length = 0;
    for (; length < text.length; length++) {
        unsigned char byte = (unsigned char)text.at[length];
        if (!isalnum(byte) && byte < 0x80 && !(byte && strchr(also, byte)))
            break;
    }
    return length;
}

static void end_statement(struct scanner *scanner)
{
    if (scanner->start && scanner->ended_line != scanner->line) {
        scanner->ended_line = scanner->line;
        scanner->ended_start = scanner->start;
    }
    for (; scanner->open_marks < scanner->marks.count; scanner->open_marks++)
        scanner->marks.items[scanner->open_marks].last_line = scanner->line;
    scanner->start = scanner->depth = 0;
    scanner->controls = false;
}

/* A mark is `@site` at the start of a comment, or followed by a name and the comment's end; so
 * prose that speaks of @site marks is not one. */
static void read_comment(struct scanner *scanner, struct span comment)
{
    const char *found = span_find(comment, "@site");
    if (!found)
        return;
    struct span rest = span_between(found + strlen("@site"), span_end(comment));
    if (rest.length && !isspace((unsigned char)rest.at[0]))
        return;
    rest = span_trim(rest);
    struct span name = {rest.at, word_length(rest, "_-.")};
    if (span_trim(span_between(comment.at, found)).length && name.length != rest.length)
        return;
    struct mark mark = {span_copy(scanner->arena, name), scanner->line, scanner->line,
                        scanner->line};
    if (scanner->ended_line == scanner->line)
        mark.first_line = scanner->ended_start;
    else if (scanner->start)
        mark.first_line = scanner->start;
    LIST_PUSH(scanner->arena, &scanner->marks, mark);
    if (!scanner->start)
        scanner->open_marks = scanner->marks.count;
}

static void skip_comment(struct scanner *scanner, const char *closer)
{
    struct span inside = span_skip(scanner->rest, 2);
    const char *end = span_find(inside, closer);
    if (end)
        inside = span_between(inside.at, end);
    read_comment(scanner, inside);
    advance(scanner, 2 + inside.length + strlen(closer));
}

static size_t literal_length(struct span text)
{
    size_t length = 1;
    while (length < text.length && text.at[length] != text.at[0] && text.at[length] != '\n')
        length += text.at[length] == '\\' ? 2 : 1;
    return length + 1;
}

static size_t directive_length(struct span text)
{
    size_t length = 0;
    while (length < text.length && text.at[length] != '\n') {
        struct span rest = span_skip(text, length);
        if (span_starts(rest, "//") || span_starts(rest, "/*"))
            break;
        length += span_starts(rest, "\\\r\n") ? 3 : 1 + span_starts(rest, "\\\n");
    }
    return length;
}

/* Braces after `=` hold values; any other opens a block. */
static void read_punctuation(struct scanner *scanner, char byte, char previous)
{
    bool initializer = byte == '{' && (previous == '=' || (scanner->depth && previous != ')'));
    if (byte == '(' || byte == '[' || initializer) {
        scanner->depth++;
    } else if (scanner->depth && (byte == ')' || byte == ']' || byte == '}')) {
        if (--scanner->depth == 0 && scanner->controls)
            end_statement(scanner);
    } else if (byte == '{' || byte == '}' || (byte == ';' && !scanner->depth)) {
        end_statement(scanner);
    }
}

static void read_token(struct scanner *scanner, char previous)
{
    char byte = scanner->rest.at[0];
    /* A quote within a number separates its digits. */
    const char *also = isdigit((unsigned char)byte) ? "_'" : "_";
    struct span word = {scanner->rest.at, word_length(scanner->rest, also)};
    if (!scanner->start)
        scanner->start = scanner->line;
    if (word.length) {
        scanner->controls |= !scanner->depth && (span_is(word, "if") || span_is(word, "for") ||
                                                 span_is(word, "while"));
        advance(scanner, word.length);
    } else if (byte == '"' || byte == '\'') {
        advance(scanner, literal_length(scanner->rest));
    } else {
        read_punctuation(scanner, byte, previous);
        advance(scanner, 1);
    }
}

/* Every header is searched for every kernel, and memchr is many times faster than memmem. */
static bool may_have_marks(struct span source)
{
    for (const char *at; source.length && (at = memchr(source.at, '@', source.length));) {
        source = span_between(at + 1, span_end(source));
        if (span_starts(source, "site"))
            return true;
    }
    return false;
}

mark_list marks_find(struct arena *arena, struct span source)
{
    struct scanner scanner = {.arena = arena, .rest = span_without_bom(source), .line = 1};
    if (!may_have_marks(source))
        return scanner.marks;
    for (char previous = 0; scanner.rest.length;) {
        char byte = scanner.rest.at[0];
        if (span_starts(scanner.rest, "//")) {
            skip_comment(&scanner, "\n");
        } else if (span_starts(scanner.rest, "/*")) {
            skip_comment(&scanner, "*/");
        } else if (byte == '#') {
            advance(&scanner, directive_length(scanner.rest));
        } else if (isspace((unsigned char)byte)) {
            advance(&scanner, 1);
        } else {
            read_token(&scanner, previous);
            previous = byte;
        }
    }
    return scanner.marks;
}
