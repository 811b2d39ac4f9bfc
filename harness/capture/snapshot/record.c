#include "capture/snapshot/record.h"

#include "capture/recording/disk_use.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Pools may take so many times the limit, since only parts of them are kept. */
enum { POOL_LIMIT_FACTOR = 16 };

/* All recordings of a run may take one part in so many of the room that the disk would have without
 * them. The program may need the rest. docs/reference/capture.md gives this number. */
enum { DISK_SHARE_DIVISOR = 4 };

static const char *record_path(const struct record *record, const char *file)
{
    return arena_format(record->arena, "%s/%s", record->folder, file);
}

static size_t find_most_disk_bytes(const char *run_folder)
{
    struct statvfs disk;
    if (statvfs(run_folder, &disk) != 0 || !disk.f_blocks)
        return SIZE_MAX;
    size_t used = disk_use_bytes(run_folder);
    size_t share = (disk.f_bavail * disk.f_frsize + used) / DISK_SHARE_DIVISOR;
    return share > used ? share - used : 0;
}

bool record_open(struct record *record, struct arena *arena, const struct tracker *tracker,
                 const char *folder)
{
    *record = (struct record){.most_disk_bytes = find_most_disk_bytes(tracker->settings.folder),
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

static bool check_size(struct record *record, size_t bytes, size_t limit)
{
    if (bytes > limit)
        FACT_ADD(&record->facts, refusal, .cause = "size", .bytes = bytes);
    return bytes <= limit;
}

bool record_reserve(struct record *record, size_t bytes)
{
    record->bytes += bytes;
    return check_size(record, record->bytes, record->tracker->settings.limit_bytes);
}

bool record_reserve_pool(struct record *record, size_t bytes)
{
    record->pool_bytes += bytes;
    return check_size(record, record->pool_bytes,
                      POOL_LIMIT_FACTOR * record->tracker->settings.limit_bytes);
}

static bool refuse_write(struct record *record, const char *file, int problem)
{
    return record_refuse(record, "system",
                         arena_format(record->arena, "cannot write %s: %s",
                                      record_path(record, file), strerror(problem)));
}

int record_create(struct record *record, const char *file, size_t bytes)
{
    record->disk_bytes += bytes;
    if (record->disk_bytes > record->most_disk_bytes) {
        FACT_ADD(&record->facts, refusal, .cause = "disk", .bytes = record->disk_bytes);
        return -1;
    }
    const char *path = record_path(record, file);
    LIST_PUSH(record->arena, &record->paths, path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0)
        refuse_write(record, file, errno);
    return descriptor;
}

int record_write_at(int descriptor, size_t offset, struct span bytes)
{
    for (size_t done = 0; done < bytes.length;) {
        ssize_t count =
            pwrite(descriptor, bytes.at + done, bytes.length - done, (off_t)(offset + done));
        if (count <= 0 && !(count < 0 && errno == EINTR))
            return count ? errno : ENOSPC;
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

bool record_finish(struct record *record, const char *file, int descriptor, int problem)
{
    if (close(descriptor) != 0 && !problem)
        problem = errno;
    return !problem || refuse_write(record, file, problem);
}

bool record_write(struct record *record, const char *file, struct span bytes)
{
    int descriptor = record_create(record, file, bytes.length);
    return descriptor >= 0 &&
           record_finish(record, file, descriptor, record_write_at(descriptor, 0, bytes));
}

/* An offer is one more link, named by the digest, so it goes with its recording's folder. */
static const char *offer_path(const struct record *record, const char *folder, struct hash digest)
{
    return arena_format(record->arena, "%s/digest-%s", folder, digest.hex);
}

static bool add_link(struct record *record, const char *from, const char *to)
{
    if (link(from, to) != 0)
        return false;
    LIST_PUSH(record->arena, &record->paths, to);
    return true;
}

void record_offer(struct record *record, const char *file, struct hash digest)
{
    (void)add_link(record, record_path(record, file), offer_path(record, record->folder, digest));
}

bool record_link_equal(struct record *record, const char *file, struct hash digest)
{
    const char *path = record_path(record, file);
    const char *others =
        arena_format(record->arena, "%s/recordings", record->tracker->settings.folder);
    bool is_linked = add_link(record, offer_path(record, record->folder, digest), path);
    DIR *listing = opendir(others);
    for (const struct dirent *entry; !is_linked && listing && (entry = readdir(listing));) {
        const char *folder = arena_format(record->arena, "%s/%s", others, entry->d_name);
        is_linked = add_link(record, offer_path(record, folder, digest), path);
    }
    if (listing)
        closedir(listing);
    return is_linked;
}
