#include "compile/cache.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { ABANDONED_AFTER_S = 24 * 60 * 60 };
static const size_t LARGEST_ENTRY = (size_t)1 << 30;

/* An entry is its digest, then this, the log, a NUL and the output. */
struct header {
    uint64_t succeeded, log_bytes;
};

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const char *folder, struct hash key, const char *suffix)
{
    struct path path;
    (void)snprintf(path.text, sizeof path.text, "%s/tc-%s%s", folder, key.hex, suffix);
    return path;
}

bool cache_read(struct arena *arena, const char *folder, struct hash key, struct cache_entry *entry)
{
    struct path path = path_of(folder, key, ".entry");
    struct span file;
    struct error ignored;
    struct header header;
    if (!file_read(arena, path.text, LARGEST_ENTRY, &file, &ignored) ||
        file.length <= sizeof key + sizeof header)
        return false;
    struct span rest = span_skip(file, sizeof key);
    if (memcmp(file.at, hash_extend(key, rest).hex, sizeof key) != 0)
        return false;
    memcpy(&header, rest.at, sizeof header);
    rest = span_skip(rest, sizeof header);
    *entry = (struct cache_entry){
        header.succeeded, {rest.at, header.log_bytes}, span_skip(rest, header.log_bytes + 1)};
    (void)utimensat(AT_FDCWD, path.text, NULL, 0);
    return true;
}

void cache_write(const char *folder, struct hash key, const struct cache_entry *entry)
{
    struct arena *arena = arena_create();
    struct header header = {entry->succeeded, entry->log.length};
    struct text file = {.arena = arena};
    text_add(&file, (struct span){key.hex, sizeof key});
    text_add(&file, (struct span){(const char *)&header, sizeof header});
    text_add(&file, entry->log);
    text_add(&file, (struct span){"", 1});
    text_add(&file, entry->output);
    struct hash digest = hash_extend(key, span_skip(text_span(&file), sizeof key));
    memcpy(file.bytes, digest.hex, sizeof digest);
    struct error ignored;
    struct path path = path_of(folder, key, ".entry");
    mode_t mask = umask(S_IRWXG | S_IRWXO); /* an entry holds the user's code */
    (void)file_write(path.text, text_span(&file), &ignored);
    umask(mask);
    arena_destroy(arena);
}

int cache_lock(const char *folder, struct hash key, bool *busy)
{
    struct path path = path_of(folder, key, ".lock");
    int lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    /* Where locks cannot be had, the worst outcome is work done twice. */
    *busy = lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!*busy)
        return lock;
    close(lock);
    return -1;
}

void cache_unlock(const char *folder, struct hash key, int lock)
{
    if (lock < 0)
        return;
    struct path path = path_of(folder, key, ".lock");
    (void)unlink(path.text);
    close(lock);
}

const char *cache_make_scratch(struct arena *arena, const char *folder, struct hash name,
                               struct error *err)
{
    for (unsigned attempt = 0;; attempt++) {
        const char *path = arena_format(arena, "%s/tc-scratch-%.12s-%u", folder, name.hex, attempt);
        if (mkdir(path, 0700) == 0)
            return path;
        if (errno != EEXIST)
            break;
    }
    error_set(err, ERROR_SYSTEM,
              "cannot write in the compile cache %s: %s. Set TEXCOST_CACHE_DIR to move it", folder,
              strerror(errno));
    return NULL;
}

struct stored {
    const char *path;
    time_t used;
    size_t bytes;
};

static int compare_latest_first(const void *a, const void *b)
{
    time_t first = ((const struct stored *)a)->used, second = ((const struct stored *)b)->used;
    return (first < second) - (first > second);
}

void cache_trim(const char *folder, size_t limit_bytes)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    struct arena *arena = arena_create();
    LIST(struct stored) entries = {0};
    for (struct dirent *entry; (entry = readdir(listing));) {
        /* The user chose the folder, and may keep other things in it. */
        struct span name = span_of(entry->d_name);
        const char *path = arena_format(arena, "%s/%s", folder, entry->d_name);
        bool leftover =
            span_starts(name, "tc-scratch-") || span_ends(name, ".lock") || span_ends(name, ".tmp");
        struct stat status;
        if (!span_starts(name, "tc-") || stat(path, &status) != 0)
            continue;
        if (span_ends(name, ".entry"))
            LIST_PUSH(arena, &entries,
                      (struct stored){path, status.st_mtime, (size_t)status.st_size});
        else if (leftover && time(NULL) - status.st_mtime > ABANDONED_AFTER_S)
            file_remove_tree(path);
    }
    closedir(listing);
    LIST_SORT(&entries, compare_latest_first);
    size_t total = 0;
    LIST_EACH (entry, &entries) {
        total += entry->bytes;
        if (total > limit_bytes)
            (void)unlink(entry->path);
    }
    arena_destroy(arena);
}
