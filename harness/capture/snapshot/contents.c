#include "capture/snapshot/contents.h"

#include "data/relay.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { CHUNK = CONTENTS_CHUNK_BYTES };

/* A large file has room for a .npy header before its data, so a link makes it a capture's file. */
enum { LEAST_LARGE_BYTES = 1 << 20, HEADER_ROOM_BYTES = 4096 };

/* One visit to some contents, which may read them several times. */
struct transfer {
    struct arena *arena;
    struct record *record;
    const struct contents *contents;
    const struct contents_search *search;
    struct relay relay;
    size_t chunks, piece_chunks;
    struct hash *digests; /* of what the file has, or is to have */
    bool *is_suspect;     /* for each chunk: it may hold a reference */
    int descriptor;
    size_t room_bytes;
};

static void unpin(void *resource)
{
    const struct transfer *transfer = resource;
    transfer->record->tracker->driver.cuMemHostUnregister(transfer->relay.memory);
}

/* The caller destroys transfer->arena, whatever the result. */
static bool begin(struct transfer *transfer, struct record *record, const struct contents *contents)
{
    size_t chunks = howmany(contents->bytes, CHUNK), unit = contents->unit_bytes;
    size_t piece_chunks = MIN(chunks, howmany(MAX(RELAY_PIECE_BYTES, unit), CHUNK));
    *transfer = (struct transfer){.arena = arena_create(),
                                  .record = record,
                                  .contents = contents,
                                  .chunks = chunks,
                                  .piece_chunks = piece_chunks,
                                  .room_bytes =
                                      contents->bytes >= LEAST_LARGE_BYTES ? HEADER_ROOM_BYTES : 0};
    transfer->digests = ARENA_NEW(transfer->arena, struct hash, chunks);
    transfer->is_suspect = ARENA_NEW(transfer->arena, bool, chunks);
    /* A piece is read with the rest of the units at its two ends. */
    size_t lane_bytes = roundup(MIN(piece_chunks * CHUNK + 2 * unit, contents->bytes), CHUNK);
    struct relay *relay = &transfer->relay;
    if (!relay_create(transfer->arena, howmany(chunks, piece_chunks), lane_bytes, relay))
        return record_refuse(record, "system", "the host has no memory to spare");
    /* Memory that cannot be pinned is only slower. */
    if (contents->bytes >= RELAY_LEAST_PINNED_BYTES &&
        record->tracker->driver.cuMemHostRegister(relay->memory, relay->memory_bytes, 0) ==
            CUDA_SUCCESS)
        arena_defer(transfer->arena, unpin, transfer);
    return true;
}

static size_t first_chunk(const struct transfer *transfer, size_t piece)
{
    return MIN(piece * transfer->piece_chunks, transfer->chunks);
}

/* The offset in the contents of the first byte in a piece's lane. */
static size_t lane_start(const struct transfer *transfer, size_t piece)
{
    size_t unit = transfer->contents->unit_bytes;
    return first_chunk(transfer, piece) * CHUNK / unit * unit;
}

static size_t chunk_start(const struct contents *contents, size_t chunk)
{
    return MIN(chunk * CHUNK, contents->bytes);
}

static struct span chunk_in(const struct transfer *transfer, const char *memory, size_t chunk)
{
    size_t start = chunk * CHUNK;
    return (struct span){memory + (start - lane_start(transfer, chunk / transfer->piece_chunks)),
                         chunk_start(transfer->contents, chunk + 1) - start};
}

static bool read_piece(void *context, size_t piece, char *memory)
{
    const struct transfer *transfer = context;
    const struct contents *contents = transfer->contents;
    size_t start = lane_start(transfer, piece);
    size_t end = chunk_start(contents, first_chunk(transfer, piece + 1));
    return contents->read(transfer->record, contents->source, start,
                          roundup(end, contents->unit_bytes) - start, memory);
}

static struct hash digest_of(struct span chunk)
{
    bool is_zero = chunk.at[0] == 0 && memcmp(chunk.at, chunk.at + 1, chunk.length - 1) == 0;
    return is_zero ? (struct hash){0} : hash_of(chunk);
}

static bool has_data(const struct transfer *transfer, size_t chunk)
{
    return transfer->digests[chunk].hex[0] != 0;
}

static int hash_piece(void *context, size_t piece, char *memory)
{
    const struct transfer *transfer = context;
    const struct contents_search *search = transfer->search;
    for (size_t chunk = first_chunk(transfer, piece); chunk < first_chunk(transfer, piece + 1);
         chunk++) {
        struct span bytes = chunk_in(transfer, memory, chunk);
        transfer->digests[chunk] = digest_of(bytes);
        transfer->is_suspect[chunk] =
            search && has_data(transfer, chunk) && search->may_find(search->context, bytes);
    }
    return 0;
}

static bool hash_chunks(struct transfer *transfer)
{
    int problem = 0;
    return relay_run(&transfer->relay,
                     (struct relay_steps){.start = read_piece, .work = hash_piece}, transfer,
                     &problem);
}

static bool piece_has_data(void *context, size_t piece)
{
    for (size_t chunk = first_chunk(context, piece); chunk < first_chunk(context, piece + 1);
         chunk++)
        if (has_data(context, chunk))
            return true;
    return false;
}

/* The chunks are hashed again: another thread of the program may have written to them since, and
 * the file must not be shared under the digest of other bytes. */
static int write_piece(void *context, size_t piece, char *memory)
{
    const struct transfer *transfer = context;
    size_t end = first_chunk(transfer, piece + 1);
    for (size_t chunk = first_chunk(transfer, piece); chunk < end; chunk++) {
        size_t offset = transfer->room_bytes + chunk * CHUNK;
        struct span run = {chunk_in(transfer, memory, chunk).at, 0};
        for (; chunk < end && has_data(transfer, chunk); chunk++) {
            struct span bytes = chunk_in(transfer, memory, chunk);
            transfer->digests[chunk] = digest_of(bytes);
            run.length += bytes.length;
        }
        int problem = record_write_at(transfer->descriptor, offset, run);
        if (problem)
            return problem;
    }
    return 0;
}

static struct hash digest_of_file(const struct transfer *transfer)
{
    const struct contents *contents = transfer->contents;
    struct span digests = {(char *)transfer->digests, transfer->chunks * sizeof(struct hash)};
    const char *layout = arena_format(transfer->arena, "%s %zu", contents->layout, contents->bytes);
    return hash_extend(hash_of(digests), span_of(layout));
}

static bool write_file(struct transfer *transfer, const char *file, size_t data_bytes)
{
    struct record *record = transfer->record;
    transfer->descriptor = record_create(record, file, data_bytes);
    if (transfer->descriptor < 0)
        return false;
    int problem = 0;
    struct relay_steps steps = {.wants = piece_has_data, .start = read_piece, .work = write_piece};
    bool ok = relay_run(&transfer->relay, steps, transfer, &problem);
    off_t length = (off_t)(transfer->room_bytes + transfer->contents->bytes);
    if (ok && ftruncate(transfer->descriptor, length) != 0)
        problem = errno;
    return record_finish(record, file, transfer->descriptor, problem) && ok;
}

/* The file gets the chunks that have a digest, and holes for the others. */
static bool store(struct transfer *transfer, const char *file, bool is_partial)
{
    struct record *record = transfer->record;
    size_t data_bytes = 0;
    for (size_t chunk = 0; chunk < transfer->chunks; chunk++)
        data_bytes += has_data(transfer, chunk) ? CHUNK : 0;
    data_bytes = MIN(data_bytes, transfer->contents->bytes);
    if (!transfer->room_bytes)
        return write_file(transfer, file, data_bytes);
    FACT_ADD(&record->facts, large, .file = file, .room = transfer->room_bytes,
             .bytes = transfer->contents->bytes, .zeros = !data_bytes, .partial = is_partial);
    if (!record_link_equal(record, file, digest_of_file(transfer)) &&
        !write_file(transfer, file, data_bytes))
        return false;
    record_offer(record, file, digest_of_file(transfer));
    return true;
}

static bool piece_is_suspect(void *context, size_t piece)
{
    const struct transfer *transfer = context;
    for (size_t chunk = first_chunk(transfer, piece); chunk < first_chunk(transfer, piece + 1);
         chunk++)
        if (transfer->is_suspect[chunk])
            return true;
    return false;
}

static bool search_piece(void *context, size_t piece, char *memory)
{
    const struct transfer *transfer = context;
    const struct contents_search *search = transfer->search;
    for (size_t chunk = first_chunk(transfer, piece); chunk < first_chunk(transfer, piece + 1);
         chunk++)
        if (transfer->is_suspect[chunk] &&
            !search->search(search->context, chunk_in(transfer, memory, chunk)))
            return false;
    return true;
}

bool contents_save(struct record *record, struct contents *contents,
                   const struct contents_search *search)
{
    struct transfer transfer;
    bool ok = begin(&transfer, record, contents);
    contents->digests = transfer.digests = ARENA_NEW(record->arena, struct hash, transfer.chunks);
    transfer.search = search;
    int problem = 0;
    struct relay_steps searching = {
        .wants = piece_is_suspect, .start = read_piece, .finish = search_piece};
    ok = ok && hash_chunks(&transfer) &&
         relay_run(&transfer.relay, searching, &transfer, &problem) &&
         store(&transfer, contents->before, false);
    arena_destroy(transfer.arena);
    return ok;
}

static bool store_changes(struct transfer *transfer)
{
    const struct contents *contents = transfer->contents;
    struct record *record = transfer->record;
    bool is_changed = false, is_partial = false;
    for (size_t chunk = 0; chunk < transfer->chunks; chunk++) {
        size_t start = chunk_start(contents, chunk);
        while (chunk < transfer->chunks &&
               strcmp(transfer->digests[chunk].hex, contents->digests[chunk].hex) != 0)
            chunk++;
        size_t bytes = chunk_start(contents, chunk) - start;
        if (bytes)
            FACT_ADD(&record->facts, change, .file = contents->name, .offset = start,
                     .bytes = bytes);
        is_changed |= bytes > 0;
        if (chunk < transfer->chunks) {
            is_partial |= has_data(transfer, chunk);
            transfer->digests[chunk] = (struct hash){0};
        }
    }
    return !is_changed ||
           store(transfer, arena_format(record->arena, "%s.after", contents->name), is_partial);
}

bool contents_save_changes(struct record *record, const struct contents *contents)
{
    struct transfer transfer;
    bool ok =
        begin(&transfer, record, contents) && hash_chunks(&transfer) && store_changes(&transfer);
    arena_destroy(transfer.arena);
    return ok;
}
