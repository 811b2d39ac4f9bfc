#include "compile/sources.h"

#include "base/file.h"

#include <ctype.h>
#include <string.h>

/* The line of the first carriage return with no line feed after it, or 0. */
static int line_of_lone_return(struct span text)
{
    int line = 1;
    for (size_t i = 0; i + 1 < text.length; i++) {
        if (text.at[i] == '\r' && text.at[i + 1] != '\n')
            return line;
        line += text.at[i] == '\n';
    }
    return 0;
}

/* Refuses text that a compiler would accept, but read differently from an editor. */
static bool check_text(const struct source *source, struct error *err)
{
    struct span text = source->text;
    if (span_starts(text, "\xFF\xFE") || span_starts(text, "\xFE\xFF"))
        return error_set(err, ERROR_INPUT,
                         "%s is saved as UTF-16, which CUDA's compilers do not read: save it as "
                         "UTF-8",
                         source->path);
    /* NVRTC stops at a NUL without a word. PTX dumped from memory has one at its end. */
    for (size_t i = strlen(text.at); i < text.length; i++)
        if (text.at[i] && !isspace((unsigned char)text.at[i]))
            return error_set(err, ERROR_INPUT,
                             "%s is not plain text: byte %zu is a NUL. Save it as UTF-8",
                             source->path, strlen(text.at) + 1);
    /* It ends a line for nvcc and not for NVRTC, which would move marks to other fetches. */
    int line = line_of_lone_return(text);
    if (line && (span_find(text, "@site") || !span_find(text, "\n")))
        return error_set(err, ERROR_INPUT,
                         "%s:%d: a carriage return has no line feed after it, so CUDA's compilers "
                         "disagree about the lines: save the file with LF or CRLF line ends",
                         source->path, line);
    return true;
}

bool sources_add(struct arena *arena, struct sources *sources, const char *path, struct error *err)
{
    const char *real = file_real_path(arena, path);
    const char *folder = file_real_path(arena, file_folder(arena, path));
    LIST_EACH (file, &sources->files) {
        if (real && folder && strcmp(file->path, real) == 0) {
            /* Through a link in another folder, it may include other files. */
            sources->incomplete |= strcmp(file->folder, folder) != 0;
            return true;
        }
    }
    if (sources->files.count == MOST_SOURCES)
        return error_set(err, ERROR_INPUT, "%s includes more than %d files",
                         sources->files.items[0].path, MOST_SOURCES);
    struct source source = {.path = real ? real : path, .folder = folder ? folder : "."};
    if (!file_read(arena, source.path, LARGEST_SOURCE_BYTES, &source.text, err) ||
        !check_text(&source, err))
        return false;
    source.hash = hash_of(source.text);
    LIST_PUSH(arena, &sources->files, source);
    return true;
}

static const char *look_in(struct arena *arena, string_list folders, struct span name)
{
    LIST_EACH (folder, &folders) {
        const char *path = name.at[0] == '/'
                               ? span_copy(arena, name)
                               : arena_format(arena, "%s/%.*s", *folder, SPAN_ARGS(name));
        if (file_exists(path))
            return path;
    }
    return NULL;
}

/* What follows #include on a line, or nothing. */
static struct span included(struct span line)
{
    line = span_trim(line);
    for (const char *end; !span_starts(line, "#") && (end = span_find(line, "*/"));)
        line = span_trim(span_between(end + strlen("*/"), span_end(line)));
    if (!span_starts(line, "#"))
        return (struct span){0};
    line = span_trim(span_skip(line, 1));
    return span_starts(line, "include") ? span_trim(span_skip(line, strlen("include")))
                                        : (struct span){0};
}

/* The path of the header that `operand` starts with, as "name" or <name>, or NULL. Any other
 * operand is a macro, which makes the list incomplete. */
static const char *find_header(struct arena *arena, struct sources *sources, struct source file,
                               string_list folders, struct span operand)
{
    bool quoted = span_starts(operand, "\"");
    if (!quoted && !span_starts(operand, "<")) {
        sources->incomplete |= operand.length > 0;
        return NULL;
    }
    operand = span_skip(operand, 1);
    struct span name = span_take_until(&operand, quoted ? '"' : '>');
    if (!name.length)
        return NULL;
    const char *path = quoted ? look_in(arena, (string_list){&file.folder, 1}, name) : NULL;
    return path ? path : look_in(arena, folders, name);
}

/* Records what each __has_include finds, since a file can change the code just by existing. */
static void note_tested_headers(struct arena *arena, struct sources *sources, struct source file,
                                string_list folders)
{
    static const char TEST[] = "__has_include";
    for (const char *at = file.text.at; (at = strstr(at, TEST)); at += strlen(TEST)) {
        const char *after = at + strlen(TEST);
        after += strncmp(after, "_next", strlen("_next")) == 0 ? strlen("_next") : 0;
        after += strspn(after, " \t\r\n\\");
        /* `#ifdef __has_include` and `#define __has_include(x) 0` test no file. */
        if (*after != '(' || span_ends(span_trim(span_between(file.text.at, at)), "define"))
            continue;
        struct span operand = span_trim(span_between(after + 1, span_end(file.text)));
        const char *path = find_header(arena, sources, file, folders, operand);
        LIST_PUSH(arena, &sources->tested, path ? path : "");
    }
}

bool sources_follow(struct arena *arena, struct sources *sources, string_list folders,
                    struct error *err)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        struct source file = sources->files.items[i];
        note_tested_headers(arena, sources, file, folders);
        for (struct span rest = span_without_bom(file.text); rest.length;) {
            struct span operand = included(span_take_until(&rest, '\n'));
            const char *header = find_header(arena, sources, file, folders, operand);
            if (header && !sources_add(arena, sources, header, err))
                return false;
        }
    }
    return true;
}

const char *sources_fingerprint(struct arena *arena, const struct sources *sources)
{
    struct hash hash = hash_of(span_of(""));
    LIST_EACH (file, &sources->files)
        hash = hash_extend(hash_extend(hash, span_of(file->path)), span_of(file->hash.hex));
    LIST_EACH (path, &sources->tested)
        hash = hash_extend(hash, span_of(*path));
    return span_copy(arena, span_of(hash.hex));
}
