#include "capture/snapshot/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* lua/texcost/capture/pools.lua has the same two numbers. */
enum { LEAST_POOL_BYTES = 64 << 20, POOL_LIMIT_FACTOR = 16 };

bool record_open(struct record *record, struct arena *arena, const struct tracker *tracker,
                 const char *folder)
{
    struct statvfs disk;
    bool knows_disk = statvfs(folder, &disk) == 0 && disk.f_blocks;
    *record = (struct record){.free_bytes = knows_disk ? disk.f_bavail * disk.f_frsize : SIZE_MAX,
                              .arena = arena,
                              .tracker = tracker,
                              .folder = folder,
                              .lines = fopen(arena_format(arena, "%s/launch", folder), "wxe")};
    return record->lines != NULL;
}

void record_close(struct record *record, bool is_complete)
{
    for (size_t i = 0; !is_complete && i < record->paths.count; i++)
        (void)unlink(record->paths.items[i]);
    (void)fclose(record->lines);
}

void record_line(struct record *record, const char *format, ...)
{
    /* Once a line is lost, the one that says "complete" must not follow. */
    if (ferror(record->lines))
        return;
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

/* The program may need the disk too, so the record must not be what fills it. All but the pools
 * may have to be saved again after the launch. */
static bool check_room(struct record *record, size_t bytes, size_t limit)
{
    size_t needed = 2 * record->bytes + record->pool_bytes;
    if (bytes > limit)
        return record_refuse(record, "size", arena_format(record->arena, "%zu", bytes));
    return needed <= record->free_bytes ||
           record_refuse(record, "disk", arena_format(record->arena, "%zu", needed));
}

bool record_reserve(struct record *record, size_t bytes)
{
    record->bytes += bytes;
    return check_room(record, record->bytes, record->tracker->settings.limit_bytes);
}

bool record_reserve_buffer(struct record *record, size_t bytes)
{
    if (!record->can_trim || bytes < LEAST_POOL_BYTES)
        return record_reserve(record, bytes);
    record->pool_bytes += bytes;
    return check_room(record, record->pool_bytes,
                      POOL_LIMIT_FACTOR * record->tracker->settings.limit_bytes);
}

const char *record_path(const struct record *record, struct arena *arena, const char *file)
{
    return arena_format(arena, "%s/%s", record->folder, file);
}

static bool put(struct record *record, const char *file, int flags, size_t offset,
                struct span bytes)
{
    const char *path = record_path(record, record->arena, file);
    if (!record->paths.count || strcmp(record->paths.items[record->paths.count - 1], path) != 0)
        LIST_PUSH(record->arena, &record->paths, path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool written = stream && fseeko(stream, (off_t)offset, SEEK_SET) == 0 &&
                   fwrite(bytes.at, 1, bytes.length, stream) == bytes.length;
    if (stream && fclose(stream) == 0 && written)
        return true;
    return record_refuse(record, "system",
                         arena_format(record->arena, "cannot write %s: %s", path, strerror(errno)));
}

bool record_append(struct record *record, const char *file, struct span bytes)
{
    return put(record, file, O_APPEND, 0, bytes);
}

bool record_write(struct record *record, const char *file, size_t offset, struct span bytes)
{
    return put(record, file, 0, offset, bytes);
}
