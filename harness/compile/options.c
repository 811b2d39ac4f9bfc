#include "compile/options.h"

#include "base/file.h"
#include "base/span.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE_BYTES = 1 << 20, MOST_FILES = 64 };

/* Options come as "-name=value", "-name value" or two strings, with a short and a long name. */
struct reader {
    struct arena *arena;
    string_list given;
    size_t next;
};

static bool is_named(const char *option, const char *short_name, const char *long_name)
{
    struct span name = {option, strcspn(option, "= ")};
    return span_is(name, short_name) || span_is(name, long_name);
}

static const char *take_value(struct reader *reader, const char *option)
{
    size_t name_length = strcspn(option, "= ");
    if (option[name_length])
        return option + name_length + 1;
    return reader->next < reader->given.count ? reader->given.items[reader->next++] : "";
}

static const char *refusal(const char *option)
{
    if (is_named(option, "-G", "--device-debug"))
        return "a debug build is not the code that ships, and hides the fetch sites";
    if (is_named(option, "-arch", "--gpu-architecture") ||
        is_named(option, "-code", "--gpu-code") || is_named(option, "-gencode", "--generate-code"))
        return "texcost compiles for the GPU that it runs on, or for --arch";
    if ((is_named(option, "-rdc", "--relocatable-device-code") && !strstr(option, "false")) ||
        is_named(option, "-dc", "--device-c") || is_named(option, "-dlto", "--dlink-time-opt"))
        return "texcost measures one file on its own: #include the device functions that it needs";
    return NULL;
}

/* Splits as nvcc does: at the gaps, except between quotes, which are dropped. A backslash keeps a
 * quote, or a comma that would be a gap, as in the `\,` of a list such as -maxntid's. */
static void add_words(struct arena *arena, string_list *words, const char *text, const char *gaps)
{
    char *word = span_copy(arena, span_of(text)), *end = word;
    bool quoted = false;
    for (const char *at = text; at == text || at[-1]; at++) {
        if (at[0] == '\\' && (at[1] == '"' || (at[1] == ',' && strchr(gaps, ',')))) {
            *end++ = *++at;
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (*at && (quoted || !strchr(gaps, *at))) {
            *end++ = *at;
        } else if (end > word) {
            *end++ = '\0';
            LIST_PUSH(arena, words, word);
            word = end;
        }
    }
}

static bool add_path(struct arena *arena, string_list *paths, const char *path, struct error *err)
{
    if (path[0] != '/')
        return error_set(err, ERROR_INPUT,
                         "the path '%s' in `options` must be absolute; folders listed in `include` "
                         "may be relative to the script",
                         path);
    LIST_PUSH(arena, paths, path);
    return true;
}

/* The long name of an option that both the front end and ptxas take, or NULL. */
static const char *shared_name(const char *option)
{
    static const char *const NAMES[][2] = {
        {"-maxrregcount", "--maxrregcount"}, {"-fmad", "--fmad"}, {"-Ofc", "--Ofast-compile"}};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (is_named(option, NAMES[i][0], NAMES[i][1]))
            return NAMES[i][1];
    return NULL;
}

static const char *joined(struct reader *reader, const char *name, const char *option)
{
    return arena_format(reader->arena, "%s=%s", name, take_value(reader, option));
}

static bool scan_flags(struct arena *arena, const char *text, struct options *options);

/* nvcc itself complains of a file that cannot be read, or of files that name each other. */
static bool scan_files(struct arena *arena, const char *names, struct options *options)
{
    string_list paths = {0};
    bool changes_code = false;
    add_words(arena, &paths, names, ",");
    LIST_EACH (path, &paths) {
        struct span text;
        struct error ignored;
        if (options->unseen.count == MOST_FILES ||
            !file_read(arena, *path, LARGEST_FILE_BYTES, &text, &ignored))
            continue;
        LIST_PUSH(arena, &options->unseen, text.at);
        changes_code |= scan_flags(arena, text.at, options);
    }
    return changes_code;
}

/* Takes what is for ptxas from flags that nvcc reads by itself, since it is only asked for PTX.
 * Says whether they change the machine code. */
static bool scan_flags(struct arena *arena, const char *text, struct options *options)
{
    struct reader reader = {.arena = arena};
    add_words(arena, &reader.given, text, " \t\r\n");
    size_t known = options->assembler.count;
    bool changes_code = false;
    while (reader.next < reader.given.count) {
        const char *option = reader.given.items[reader.next++];
        if (shared_name(option))
            LIST_PUSH(arena, &options->assembler, joined(&reader, shared_name(option), option));
        else if (is_named(option, "-Xptxas", "--ptxas-options"))
            add_words(arena, &options->assembler, take_value(&reader, option), ", ");
        else if (is_named(option, "-Xcompiler", "--compiler-options"))
            take_value(&reader, option);
        else if (is_named(option, "-optf", "--options-file"))
            changes_code |= scan_files(arena, take_value(&reader, option), options);
        else
            changes_code |= is_named(option, "-use_fast_math", "--use_fast_math") ||
                            is_named(option, "-ftz", "--ftz") ||
                            is_named(option, "-prec-div", "--prec-div") ||
                            is_named(option, "-prec-sqrt", "--prec-sqrt");
    }
    return changes_code || options->assembler.count > known;
}

void options_add_environment(struct arena *arena, struct options *options)
{
    const char *before = getenv("NVCC_PREPEND_FLAGS"), *after = getenv("NVCC_APPEND_FLAGS");
    string_list given = options->assembler;
    options->assembler = (string_list){0};
    options->needs_nvcc = before && scan_flags(arena, before, options);
    LIST_EACH (option, &given)
        LIST_PUSH(arena, &options->assembler, *option);
    options->needs_nvcc |= after && scan_flags(arena, after, options);
}

static bool sort_one(struct reader *reader, const char *option, struct options *options,
                     struct error *err)
{
    struct arena *arena = reader->arena;
    option += strspn(option, " \t"); /* as NVRTC does */
    if (is_named(option, "-rdc", "--relocatable-device-code"))
        option = joined(reader, "-rdc", option);
    if (refusal(option))
        return error_set(err, ERROR_INPUT, "the option %s is not allowed: %s", option,
                         refusal(option));
    if (is_named(option, "-I", "--include-path"))
        return add_path(arena, &options->folders, take_value(reader, option), err);
    if (span_starts(span_of(option), "-I"))
        return add_path(arena, &options->folders, option + 2, err);
    if (is_named(option, "-include", "--pre-include"))
        return add_path(arena, &options->files, take_value(reader, option), err);
    if (is_named(option, "-Xptxas", "--ptxas-options")) {
        add_words(arena, &options->assembler, take_value(reader, option), ", ");
    } else if (is_named(option, "-Xcompiler", "--compiler-options")) {
        LIST_PUSH(arena, &options->front, joined(reader, "-Xcompiler", option));
    } else if (is_named(option, "-isystem", "--system-include")) {
        LIST_PUSH(arena, &options->front, joined(reader, "-isystem", option));
    } else if (shared_name(option)) {
        const char *whole = joined(reader, shared_name(option), option);
        LIST_PUSH(arena, &options->front, whole);
        LIST_PUSH(arena, &options->assembler, whole);
    } else if (is_named(option, "-optf", "--options-file")) {
        const char *names = take_value(reader, option);
        LIST_PUSH(arena, &options->front, arena_format(arena, "--options-file=%s", names));
        scan_files(arena, names, options);
    } else {
        LIST_PUSH(arena, &options->front, option);
    }
    return true;
}

bool options_sort(struct arena *arena, string_list given, struct options *options,
                  struct error *err)
{
    struct reader reader = {arena, given, 0};
    *options = (struct options){0};
    while (reader.next < given.count)
        if (!sort_one(&reader, given.items[reader.next++], options, err))
            return false;
    return true;
}
