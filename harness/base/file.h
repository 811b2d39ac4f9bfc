/* Whole files and folders. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <stdint.h>

/* A regular file's contents, followed by a NUL. Failures are ERROR_INPUT. */
bool file_read(struct arena *arena, const char *path, size_t limit_bytes, struct span *contents,
               struct error *err);

/* Replaces a file whole or not at all, and makes its folders. A device or pipe is just written. */
bool file_write(const char *path, struct span contents, struct error *err);

/* The same, with no permission that `widest` lacks. Neither widens those of a file that is there.
 */
enum { FILE_USUAL_MODE = 0666 };
bool file_write_within(const char *path, struct span contents, unsigned widest, struct error *err);

bool file_exists(const char *path);
bool file_make_folder(const char *path, struct error *err);
void file_remove_tree(const char *path);

/* NULL if there is no such file. */
const char *file_real_path(struct arena *arena, const char *path);
const char *file_folder(struct arena *arena, const char *path);
const char *file_name(const char *path);

/* When it was last written, in nanoseconds since 1970; 0 if there is no such file. */
uint64_t file_written_ns(const char *path);
