#include "data/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BUFFER_BYTES = 1 << 16, GZIP_OR_ZLIB = MAX_WBITS + 32, GZIP_FIRST_BYTE = 0x1f };

struct input {
    int descriptor;
    uint64_t offset, file_bytes;
    bool is_compressed, is_between_members;
    z_stream zlib;
    size_t used, filled; /* of `ready` */
    unsigned char packed[BUFFER_BYTES], ready[BUFFER_BYTES];
};

static bool read_file(struct input *input, void *to, size_t most, size_t *found, struct error *err)
{
    ssize_t count = 0;
    if (input->offset < input->file_bytes)
        count = pread(input->descriptor, to, most, (off_t)input->offset);
    if (count < 0)
        return error_set(err, ERROR_INPUT, "%s", strerror(errno));
    *found = (size_t)count;
    input->offset += *found;
    return true;
}

/* A gzip file may have several members. As for gunzip, anything else after one is not data. */
static bool unpack(struct input *input, void *to, size_t most, size_t *found, struct error *err)
{
    z_stream *zlib = &input->zlib;
    zlib->next_out = to;
    zlib->avail_out = (uInt)most;
    while (zlib->avail_out == most) {
        if (zlib->avail_in == 0) {
            size_t count = 0;
            if (!read_file(input, input->packed, BUFFER_BYTES, &count, err))
                return false;
            zlib->next_in = input->packed;
            zlib->avail_in = (uInt)count;
        }
        if (input->is_between_members) {
            if (zlib->avail_in == 0 || *zlib->next_in != GZIP_FIRST_BYTE)
                break;
            inflateReset(zlib);
        }
        int status = inflate(zlib, Z_NO_FLUSH);
        if (status == Z_BUF_ERROR)
            return error_set(err, ERROR_INPUT, "its compressed data is cut short");
        if (status != Z_OK && status != Z_STREAM_END)
            return error_set(err, ERROR_INPUT, "its compressed data is damaged (%s)",
                             zlib->msg ? zlib->msg : zError(status));
        input->is_between_members = status == Z_STREAM_END;
    }
    *found = most - zlib->avail_out;
    return true;
}

/* Up to `most` bytes, and none only at the end. */
static bool read_some(struct input *input, char *to, size_t most, size_t *found, struct error *err)
{
    if (input->used == input->filled) {
        if (!input->is_compressed && most >= BUFFER_BYTES) {
            if (to)
                return read_file(input, to, most, found, err);
            *found = MIN(most, input->file_bytes - MIN(input->offset, input->file_bytes));
            input->offset += *found;
            return true;
        }
        input->used = input->filled = 0;
        if (!(input->is_compressed ? unpack : read_file)(input, input->ready, BUFFER_BYTES,
                                                         &input->filled, err))
            return false;
    }
    *found = MIN(most, input->filled - input->used);
    if (to)
        memcpy(to, input->ready + input->used, *found);
    input->used += *found;
    return true;
}

bool input_read(struct input *input, void *to, size_t bytes, size_t *found, struct error *err)
{
    size_t count = 1;
    for (*found = 0; *found < bytes && count > 0; *found += count)
        if (!read_some(input, to ? (char *)to + *found : NULL, bytes - *found, &count, err))
            return false;
    return true;
}

static void release(void *resource)
{
    struct input *input = resource;
    if (input->is_compressed)
        inflateEnd(&input->zlib);
    if (input->descriptor >= 0)
        close(input->descriptor);
}

static bool start(struct input *input, struct input_place place, struct error *err)
{
    struct stat status;
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    input->descriptor = open(place.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return error_set(err, ERROR_INPUT, "cannot open %s: %s", place.path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERROR_INPUT, "%s is not a regular file", place.path);
    input->file_bytes = (uint64_t)status.st_size;
    input->offset = place.offset;
    input->is_compressed = place.is_compressed;
    if (place.is_compressed && inflateInit2(&input->zlib, GZIP_OR_ZLIB) != Z_OK)
        abort();
    size_t skipped = 0;
    return input_read(input, NULL, place.skip, &skipped, err);
}

struct input *input_open(struct arena *arena, struct input_place place, struct error *err)
{
    struct input *input = ARENA_NEW(arena, struct input, 1);
    arena_defer(arena, release, input);
    return start(input, place, err) ? input : NULL;
}

uint64_t input_file_bytes(const struct input *input)
{
    return input->file_bytes;
}
