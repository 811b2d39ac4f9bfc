/* What recordings take on disk. */
#pragma once

#include <stddef.h>

/* Of all files under a folder. Holes count for nothing, and a file with several links there counts
 * once. */
size_t disk_use_bytes(const char *folder);
