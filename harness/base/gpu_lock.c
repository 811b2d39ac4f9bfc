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
    const char *folder = getenv("TMPDIR");
    (void)snprintf(path, sizeof path, "%s/texcost-gpus-%u.lock",
                   folder && *folder ? folder : "/tmp", getuid());
    return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

static struct flock byte_of(const char *uuid, enum gpu_use use, short type)
{
    struct hash hash = hash_of(span_of(uuid));
    hash.hex[7] = '\0';
    return (struct flock){.l_type = type,
                          .l_whence = SEEK_SET,
                          .l_start = 2 * strtol(hash.hex, NULL, 16) + use,
                          .l_len = 1};
}

bool gpu_lock_take(int descriptor, const char *uuid, enum gpu_use use)
{
    struct flock lock = byte_of(uuid, use, use == GPU_USE_MEASURING ? F_WRLCK : F_RDLCK);
    return fcntl(descriptor, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool gpu_lock_has_others(int descriptor, const char *uuid, enum gpu_use use)
{
    struct flock lock = byte_of(uuid, use, F_WRLCK);
    return fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
