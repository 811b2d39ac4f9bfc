#include "capture/recording/disk_use.h"

#include <fts.h>
#include <sys/stat.h>

size_t disk_use_bytes(const char *folder)
{
    char *roots[] = {(char *)folder, NULL};
    size_t bytes = 0;
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        const struct stat *status = entry->fts_statp;
        if (entry->fts_info == FTS_F && status->st_nlink)
            bytes += (size_t)status->st_blocks * S_BLKSIZE / status->st_nlink;
    }
    if (walk)
        fts_close(walk);
    return bytes;
}
