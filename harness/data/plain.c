#include "data/plain.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Bytes of a file that are no hole, or of the contents that lie in such. */
struct extent {
    int descriptor;
    uint64_t position, offset, bytes;
};

typedef LIST(struct extent) extent_list;

struct opened {
    const char *path;
    int descriptor;
    uint64_t bytes;
    extent_list data;
};

struct plain {
    struct arena *arena;
    LIST(struct opened *) files;
    extent_list extents;
    size_t bytes, piece_bytes;
    struct relay relay; /* a lane has room for two pieces: ours, then one to compare it with */
};

static void close_file(void *file)
{
    close(((struct opened *)file)->descriptor);
}

/* A file system that cannot tell where the holes are has none. */
static void find_data(struct arena *arena, struct opened *file)
{
    for (off_t end = 0; (uint64_t)end < file->bytes;) {
        off_t start = lseek(file->descriptor, end, SEEK_DATA);
        if (start < 0 && errno == ENXIO)
            return;
        start = MAX(start, end);
        end = lseek(file->descriptor, start, SEEK_HOLE);
        end = end > start ? end : (off_t)file->bytes;
        LIST_PUSH(arena, &file->data,
                  (struct extent){file->descriptor, start, start, (uint64_t)MAX(0, end - start)});
    }
}

static struct opened *open_file(struct plain *plain, const char *path, struct error *err)
{
    LIST_EACH (known, &plain->files)
        if (strcmp((*known)->path, path) == 0)
            return *known;
    struct opened *file = ARENA_NEW(plain->arena, struct opened, 1);
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    *file = (struct opened){path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0, {0}};
    struct stat status;
    if (file->descriptor >= 0)
        arena_defer(plain->arena, close_file, file);
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        error_set(err, ERROR_INPUT, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    file->bytes = (uint64_t)status.st_size;
    find_data(plain->arena, file);
    LIST_PUSH(plain->arena, &plain->files, file);
    return file;
}

/* An extent is below an offset if it ends by there. */
static int compare_end(const void *left, const void *right)
{
    const struct extent *first = left, *second = right;
    return (first->offset >= second->offset + second->bytes) -
           (second->offset >= first->offset + first->bytes);
}

/* Gives what the extent at *index has of a range, and moves on. No bytes once all are past it. */
static struct extent next_within(const extent_list *extents, size_t *index, uint64_t start,
                                 uint64_t end)
{
    if (*index == extents->count || extents->items[*index].offset >= end)
        return (struct extent){0};
    struct extent extent = extents->items[(*index)++];
    uint64_t first = MAX(start, extent.offset);
    return (struct extent){extent.descriptor, extent.position + (first - extent.offset), first,
                           MIN(end, extent.offset + extent.bytes) - first};
}

static size_t first_within(const extent_list *extents, uint64_t start)
{
    const struct extent key = {.offset = start, .bytes = 1};
    return LIST_LOWER_BOUND(extents, &key, compare_end);
}

static bool add_part(struct plain *plain, const struct plain_part *part, struct error *err)
{
    const struct opened *file = open_file(plain, part->path, err);
    if (!file)
        return false;
    uint64_t end = part->position + part->bytes;
    if (end > file->bytes)
        return error_set(err, ERROR_INPUT, "%s shrank while it was being read", part->path);
    size_t index = first_within(&file->data, part->position);
    for (struct extent found;
         (found = next_within(&file->data, &index, part->position, end)).bytes;) {
        found.offset = part->offset + (found.position - part->position);
        LIST_PUSH(plain->arena, &plain->extents, found);
    }
    return true;
}

struct plain *plain_open(struct arena *arena, plain_part_list parts, size_t bytes,
                         struct error *err)
{
    struct plain *plain = ARENA_NEW(arena, struct plain, 1);
    *plain = (struct plain){.arena = arena, .bytes = bytes};
    plain->piece_bytes = MAX(1, MIN(bytes, RELAY_PIECE_BYTES));
    uint64_t end = 0;
    LIST_EACH (part, &parts) {
        if (part->offset < end || part->offset > bytes || part->bytes > bytes - part->offset) {
            error_set(err, ERROR_INPUT, "the data is not the %zu bytes that were planned", bytes);
            return NULL;
        }
        end = part->offset + part->bytes;
        if (part->bytes && !add_part(plain, part, err))
            return NULL;
    }
    if (relay_create(arena, howmany(bytes, plain->piece_bytes), 2 * plain->piece_bytes,
                     &plain->relay))
        return plain;
    error_set(err, ERROR_SYSTEM, "the host has no memory to spare");
    return NULL;
}

const struct relay *plain_relay(const struct plain *plain)
{
    return &plain->relay;
}

static size_t piece_length(const struct plain *plain, size_t piece)
{
    return MIN(plain->piece_bytes, plain->bytes - piece * plain->piece_bytes);
}

static bool has_data(const struct plain *plain, size_t piece)
{
    size_t start = piece * plain->piece_bytes, index = first_within(&plain->extents, start);
    return next_within(&plain->extents, &index, start, start + piece_length(plain, piece)).bytes;
}

int plain_read(const struct plain *plain, size_t offset, char *to, size_t bytes)
{
    size_t start = offset, end = offset + bytes;
    size_t index = first_within(&plain->extents, start), done = start;
    for (struct extent next; (next = next_within(&plain->extents, &index, start, end)).bytes;) {
        memset(to + (done - start), 0, next.offset - done);
        for (done = next.offset; done < next.offset + next.bytes;) {
            size_t taken = done - next.offset;
            ssize_t count = pread(next.descriptor, to + (done - start), next.bytes - taken,
                                  (off_t)(next.position + taken));
            if (count <= 0)
                return count ? errno : ENODATA;
            done += (size_t)count;
        }
    }
    memset(to + (done - start), 0, end - done);
    return 0;
}

static int read_piece(const struct plain *plain, size_t piece, char *to)
{
    return plain_read(plain, piece * plain->piece_bytes, to, piece_length(plain, piece));
}

static bool run(const struct plain *plain, struct relay_steps steps, void *context,
                struct error *err)
{
    int problem = 0;
    if (relay_run(&plain->relay, steps, context, &problem))
        return true;
    return problem && error_set(err, ERROR_INPUT, "cannot read %s: %s", plain->files.items[0]->path,
                                strerror(problem));
}

struct sending {
    const struct plain *plain;
    plain_deliver *deliver;
    void *context;
    struct error *err;
};

static int read_unless_zeros(void *context, size_t piece, char *memory)
{
    const struct plain *plain = ((const struct sending *)context)->plain;
    return has_data(plain, piece) ? read_piece(plain, piece, memory) : 0;
}

static bool deliver_piece(void *context, size_t piece, char *memory)
{
    const struct sending *sending = context;
    const struct plain *plain = sending->plain;
    return sending->deliver(sending->context, piece * plain->piece_bytes,
                            has_data(plain, piece) ? memory : NULL, piece_length(plain, piece),
                            sending->err);
}

bool plain_send(struct plain *plain, plain_deliver *deliver, void *context, struct error *err)
{
    return run(plain, (struct relay_steps){.work = read_unless_zeros, .finish = deliver_piece},
               &(struct sending){plain, deliver, context, err}, err);
}

struct comparison {
    const struct plain *plain;
    struct scalar_format format;
    plain_fetch *fetch;
    void *context;
    struct error *err;
    struct scalar_difference *differences; /* of each piece */
    bool wants_magnitude;                  /* of the pieces that are equal too */
};

static bool fetch_other(void *context, size_t piece, char *memory)
{
    const struct comparison *comparison = context;
    const struct plain *plain = comparison->plain;
    return comparison->fetch(comparison->context, piece * plain->piece_bytes,
                             memory + plain->piece_bytes, piece_length(plain, piece),
                             comparison->err);
}

static int compare_piece(void *context, size_t piece, char *memory)
{
    const struct comparison *comparison = context;
    const struct plain *plain = comparison->plain;
    const char *other = comparison->wants_magnitude ? memory : memory + plain->piece_bytes;
    size_t bytes = piece_length(plain, piece);
    int problem = read_piece(plain, piece, memory);
    if (!problem && (comparison->wants_magnitude || memcmp(memory, other, bytes) != 0))
        comparison->differences[piece] =
            scalar_compare(comparison->format, memory, other, bytes / comparison->format.bytes);
    return problem;
}

static bool lacks_magnitude(void *context, size_t piece)
{
    const struct comparison *comparison = context;
    return !comparison->differences[piece].unequal && has_data(comparison->plain, piece);
}

bool plain_compare(struct plain *plain, struct scalar_format format, plain_fetch *fetch,
                   void *context, struct scalar_difference *difference, struct error *err)
{
    size_t pieces = plain->relay.pieces;
    struct scalar_difference *each = ARENA_NEW(plain->arena, struct scalar_difference, pieces);
    struct comparison comparison = {plain, format, fetch, context, err, each, false};
    if (!run(plain, (struct relay_steps){.start = fetch_other, .work = compare_piece}, &comparison,
             err))
        return false;
    *difference = (struct scalar_difference){0};
    for (size_t i = 0; i < pieces; i++)
        difference->unequal += each[i].unequal;
    /* Going through values one by one is slow, so equal pieces get that only if others differ. */
    comparison.wants_magnitude = true;
    if (difference->unequal &&
        !run(plain, (struct relay_steps){.wants = lacks_magnitude, .work = compare_piece},
             &comparison, err))
        return false;
    for (size_t i = 0; i < pieces; i++) {
        difference->worst = fmax(difference->worst, each[i].worst);
        difference->magnitude = fmax(difference->magnitude, each[i].magnitude);
    }
    return true;
}
