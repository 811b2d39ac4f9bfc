/* A disk that is nearly full, for FAKE_DISK_MIB. A program's own libraries come before the C
 * library, so the injected library gets this too. */
#include "fake.h"

#include <sys/statvfs.h>

int statvfs(const char *restrict file, struct statvfs *restrict buf)
{
    long free_mib = fake_setting("FAKE_DISK_MIB", 1 << 20);
    *buf = (struct statvfs){.f_frsize = 1 << 20, .f_blocks = 1 << 20, .f_bavail = free_mib};
    return 0;
}
