#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(struct arena *arena, const char *path, size_t limit_bytes, struct span *contents,
               struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(err, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERROR_INPUT, "cannot read %s: it is not a regular file", path);
    size_t size = (size_t)status.st_size;
    if (size > limit_bytes)
        return error_set(err, ERROR_INPUT, "%s has %zu bytes, past the limit of %zu MiB", path,
                         size, limit_bytes >> 20);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    char *bytes = arena_alloc(arena, size + 1, 1);
    *contents = (struct span){bytes, fread(bytes, 1, size, file)};
    bool failed = ferror(file);
    (void)fclose(file);
    return !failed || error_set(err, ERROR_INPUT, "cannot read %s", path);
}

static bool write_in_place(const char *path, struct span contents, mode_t mode)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file)
        return false;
    bool written = !contents.length || fwrite(contents.at, contents.length, 1, file) == 1;
    return fclose(file) == 0 && written;
}

static bool write_beside(const char *path, struct span contents, mode_t mode, const char *draft)
{
    if (write_in_place(draft, contents, mode) && rename(draft, path) == 0)
        return true;
    int cause = errno;
    (void)unlink(draft);
    errno = cause;
    return false;
}

bool file_write_within(const char *path, struct span contents, unsigned widest, struct error *err)
{
    struct arena *arena = arena_create();
    struct stat status;
    bool ok = file_make_folder(file_folder(arena, path), err);
    if (ok) {
        const char *real = file_real_path(arena, path);
        const char *target = real ? real : path;
        bool exists = stat(path, &status) == 0;
        mode_t mode = exists ? status.st_mode & widest : widest;
        if (exists && !S_ISREG(status.st_mode))
            ok = write_in_place(path, contents, mode);
        else
            ok = write_beside(target, contents, mode,
                              arena_format(arena, "%s.%d.tmp", target, getpid()));
        if (!ok)
            error_set(err, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    }
    arena_destroy(arena);
    return ok;
}

bool file_write(const char *path, struct span contents, struct error *err)
{
    return file_write_within(path, contents, FILE_USUAL_MODE, err);
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_make_folder(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    char partial[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof partial)
        return error_set(err, ERROR_INPUT, "the folder's name is too long: %.200s...", path);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        memcpy(partial, path, end);
        partial[end] = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            return error_set(err, ERROR_SYSTEM, "cannot make the folder %s: %s", path,
                             strerror(errno));
    }
    return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           error_set(err, ERROR_SYSTEM, "cannot make the folder %s: a file has that name", path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    (void)remove(path);
    return 0;
}

void file_remove_tree(const char *path)
{
    (void)nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *file_real_path(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? span_copy(arena, span_of(real)) : NULL;
}

const char *file_folder(struct arena *arena, const char *path)
{
    return dirname(span_copy(arena, span_of(path)));
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

uint64_t file_written_ns(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
}
