#include "capture/record.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

bool record_open(struct record *record, struct arena *arena, const struct tracker *tracker)
{
    *record = (struct record){
        .arena = arena,
        .tracker = tracker,
        .lines = fopen(arena_format(arena, "%s/launch", tracker->settings.folder), "wxe")};
    return record->lines != NULL;
}

void record_close(struct record *record)
{
    (void)fclose(record->lines);
}

void record_line(struct record *record, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(record->lines, format, arguments);
    va_end(arguments);
    (void)fputc('\n', record->lines);
    (void)fflush(record->lines);
}

const char *record_text(struct arena *arena, const char *text)
{
    char *copy = span_copy(arena, span_of(text));
    for (char *at = copy; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    return copy;
}

bool record_refuse(struct record *record, const char *cause, const char *detail)
{
    record_line(record, "refusal\tcause=%s\tdetail=%s", cause, record_text(record->arena, detail));
    return false;
}

bool record_check(struct record *record, CUresult result, const char *doing)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *reason = NULL;
    record->tracker->driver.cuGetErrorString(result, &reason);
    return record_refuse(
        record, "system",
        arena_format(record->arena, "cannot %s: %s", doing, reason ? reason : "?"));
}

bool record_reserve(struct record *record, size_t bytes)
{
    record->bytes += bytes;
    return record->bytes <= record->tracker->settings.limit_bytes ||
           record_refuse(record, "size", arena_format(record->arena, "%zu", record->bytes));
}

bool record_append(struct record *record, const char *file, struct span bytes)
{
    const char *path = arena_format(record->arena, "%s/%s", record->tracker->settings.folder, file);
    FILE *stream = fopen(path, "ae");
    bool written = stream && fwrite(bytes.at, 1, bytes.length, stream) == bytes.length;
    if (stream && fclose(stream) == 0 && written)
        return true;
    return record_refuse(record, "system",
                         arena_format(record->arena, "cannot write %s: %s", path, strerror(errno)));
}
