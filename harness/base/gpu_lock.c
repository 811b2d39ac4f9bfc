#include "base/gpu_lock.h"

#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int gpu_lock_open(void)
{
    char path[PATH_MAX];
    /* Not in $TMPDIR, which may differ between ranks, or lie on a network file system. */
    (void)snprintf(path, sizeof path, "/dev/shm/texcost-gpus-%u.lock", getuid());
    return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

/* Each use of a GPU has so many bytes, and each process locks the one that its number gives. */
enum { PLACES = 1 << 16, USES = GPU_USE_LAUNCHING + 1 };

static off_t first_byte(const char *uuid, enum gpu_use use)
{
    struct hash hash = hash_of(span_of(uuid));
    hash.hex[8] = '\0';
    return (USES * strtol(hash.hex, NULL, 16) + use) * PLACES;
}

static int set_lock(int descriptor, const char *uuid, enum gpu_use use, short type)
{
    off_t place = use == GPU_USE_MEASURING ? 0 : getpid() % PLACES;
    struct flock lock = {
        .l_type = type, .l_whence = SEEK_SET, .l_start = first_byte(uuid, use) + place, .l_len = 1};
    return fcntl(descriptor, F_SETLK, &lock);
}

bool gpu_lock_take(int descriptor, const char *uuid, enum gpu_use use)
{
    return set_lock(descriptor, uuid, use, use == GPU_USE_MEASURING ? F_WRLCK : F_RDLCK) == 0 ||
           (errno != EAGAIN && errno != EACCES);
}

void gpu_lock_release(int descriptor, const char *uuid, enum gpu_use use)
{
    (void)set_lock(descriptor, uuid, use, F_UNLCK);
}

/* The system tells of any one lock in a range, so both sides of that are searched in turn. */
static unsigned count_locks(int descriptor, off_t start, off_t end) // NOLINT(misc-no-recursion)
{
    struct flock lock = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = end - start};
    if (start >= end || fcntl(descriptor, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return 0;
    if (lock.l_start < start || lock.l_start >= end)
        return 1;
    return 1 + count_locks(descriptor, start, lock.l_start) +
           count_locks(descriptor, lock.l_start + 1, end);
}

unsigned gpu_lock_count_others(int descriptor, const char *uuid, enum gpu_use use)
{
    off_t start = first_byte(uuid, use);
    return count_locks(descriptor, start, start + PLACES);
}
