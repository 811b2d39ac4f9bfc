#include "capture/snapshot/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Pools may take so many times the limit, since only parts of them are kept. */
enum { POOL_LIMIT_FACTOR = 16 };

bool record_open(struct record *record, struct arena *arena, const struct tracker *tracker,
                 const char *folder)
{
    struct statvfs disk;
    bool knows_disk = statvfs(folder, &disk) == 0 && disk.f_blocks;
    *record = (struct record){.free_bytes = knows_disk ? disk.f_bavail * disk.f_frsize : SIZE_MAX,
                              .arena = arena,
                              .tracker = tracker,
                              .folder = folder};
    record->facts.descriptor =
        open(record_path(record, "launch"), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return record->facts.descriptor >= 0;
}

void record_close(struct record *record, bool is_complete)
{
    record->complete.bytes = record->bytes + record->pool_bytes;
    if (is_complete)
        fact_write_complete(&record->facts, &record->complete);
    for (size_t i = 0; !is_complete && i < record->paths.count; i++)
        (void)unlink(record->paths.items[i]);
    if (record->facts.descriptor >= 0)
        close(record->facts.descriptor);
    arena_destroy(record->arena);
}

bool record_refuse(struct record *record, const char *cause, const char *detail)
{
    FACT_ADD(&record->facts, refusal, .cause = cause, .detail = detail);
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
        FACT_ADD(&record->facts, refusal, .cause = "size", .bytes = bytes);
    else if (needed > record->free_bytes)
        FACT_ADD(&record->facts, refusal, .cause = "disk", .bytes = needed);
    return bytes <= limit && needed <= record->free_bytes;
}

bool record_reserve(struct record *record, size_t bytes)
{
    record->bytes += bytes;
    return check_room(record, record->bytes, record->tracker->settings.limit_bytes);
}

bool record_reserve_pool(struct record *record, size_t bytes)
{
    record->pool_bytes += bytes;
    return check_room(record, record->pool_bytes,
                      POOL_LIMIT_FACTOR * record->tracker->settings.limit_bytes);
}

const char *record_path(const struct record *record, const char *file)
{
    return arena_format(record->arena, "%s/%s", record->folder, file);
}

bool record_write(struct record *record, const char *file, size_t offset, struct span bytes)
{
    const char *path = record_path(record, file);
    if (!record->paths.count || strcmp(record->paths.items[record->paths.count - 1], path) != 0)
        LIST_PUSH(record->arena, &record->paths, path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool written = stream && fseeko(stream, (off_t)offset, SEEK_SET) == 0 &&
                   fwrite(bytes.at, 1, bytes.length, stream) == bytes.length;
    if (stream && fclose(stream) == 0 && written)
        return true;
    return record_refuse(record, "system",
                         arena_format(record->arena, "cannot write %s: %s", path, strerror(errno)));
}
