#include "case/uploads.h"

#include "driver/memory.h"
#include "driver/upload_cache.h"

#include <string.h>

enum { STAGING_BYTES = 1 << 20 };

/* Each upload has a fixed price, so small pieces are gathered first. */
static bool upload_pieces(struct gpu *gpu, struct feed feed, gpu_address to, size_t bytes,
                          char *staging, struct error *err)
{
    size_t done = 0, held = 0;
    for (struct span piece; feed.next(feed.context, &piece, err);) {
        if (piece.length > bytes - done - held || (!piece.length && done + held != bytes))
            return error_set(err, ERROR_INPUT, "the data is not the %zu bytes that were planned",
                             bytes);
        if (!piece.length)
            return !held || gpu_upload(gpu, to + done, staging, held, err);
        while (piece.length) {
            size_t taken =
                piece.length < STAGING_BYTES - held ? piece.length : STAGING_BYTES - held;
            memcpy(staging + held, piece.at, taken);
            piece = span_skip(piece, taken);
            held += taken;
            if (held < STAGING_BYTES)
                continue;
            if (!gpu_upload(gpu, to + done, staging, held, err))
                return false;
            done += held;
            held = 0;
        }
    }
    return false;
}

struct destination {
    struct gpu *gpu;
    gpu_address start;
};

static bool upload_piece(void *context, size_t offset, const char *piece, size_t bytes,
                         struct error *err)
{
    const struct destination *to = context;
    return piece ? gpu_upload(to->gpu, to->start + offset, piece, bytes, err)
                 : gpu_clear(to->gpu, to->start + offset, bytes, err);
}

static bool upload_parts(struct arena *scratch, plain_part_list parts, size_t bytes,
                         struct destination to, struct error *err)
{
    struct plain *plain = plain_open(scratch, parts, bytes, err);
    if (!plain)
        return false;
    if (bytes >= RELAY_LEAST_PINNED_BYTES)
        gpu_pin(scratch, to.gpu, plain_relay(plain)->memory, plain_relay(plain)->memory_bytes);
    return plain_send(plain, upload_piece, &to, err);
}

static bool upload(struct gpu *gpu, struct feed feed, size_t bytes, gpu_address to,
                   struct error *err)
{
    if (!feed.next)
        return gpu_clear(gpu, to, bytes, err);
    struct arena *scratch = arena_create();
    size_t staging_bytes = bytes < STAGING_BYTES ? bytes : STAGING_BYTES;
    bool ok =
        feed.parts.count
            ? upload_parts(scratch, feed.parts, bytes, (struct destination){gpu, to}, err)
            : upload_pieces(gpu, feed, to, bytes, arena_alloc(scratch, staging_bytes, 1), err);
    arena_destroy(scratch);
    return ok;
}

static gpu_address borrow(const struct uploads *uploads, struct feed feed, size_t bytes)
{
    return feed.identity ? upload_cache_borrow(uploads->arena, uploads->gpu, feed.identity, bytes)
                         : 0;
}

/* Leaves *kept 0 for contents that cannot be kept. */
static bool keep(const struct uploads *uploads, struct feed feed, size_t bytes, gpu_address *kept,
                 struct error *err)
{
    *kept = borrow(uploads, feed, bytes);
    if (*kept || !feed.identity || !upload_cache_has_room(uploads->gpu, bytes))
        return true;
    struct arena *owner = arena_create();
    gpu_address address = 0;
    if (!gpu_alloc(owner, uploads->gpu, bytes, &address, err) ||
        !upload(uploads->gpu, feed, bytes, address, err)) {
        arena_destroy(owner);
        return false;
    }
    upload_cache_add(uploads->gpu, feed.identity, bytes, address, owner);
    *kept = borrow(uploads, feed, bytes);
    return true;
}

struct uploads uploads_begin(struct arena *arena, struct gpu *gpu, const struct plan *plan)
{
    struct uploads uploads = {.arena = arena, .gpu = gpu};
    LIST_EACH (buffer, &plan->buffers)
        borrow(&uploads, buffer->feed, buffer->bytes);
    LIST_EACH (texture, &plan->textures)
        borrow(&uploads, texture->feed, format_bytes(&texture->format));
    upload_cache_trim(gpu);
    return uploads;
}

bool uploads_constant(struct uploads *uploads, struct feed feed, size_t bytes, gpu_address *address,
                      struct error *err)
{
    return keep(uploads, feed, bytes, address, err) &&
           (*address || (gpu_alloc(uploads->arena, uploads->gpu, bytes, address, err) &&
                         upload(uploads->gpu, feed, bytes, *address, err)));
}

bool uploads_fill(struct uploads *uploads, struct feed feed, size_t bytes, gpu_address to,
                  gpu_address *copy, struct error *err)
{
    gpu_address kept = borrow(uploads, feed, bytes);
    bool may_keep = copy || uploads->spare_bytes + bytes <= UPLOAD_CACHE_SPARE_BYTES;
    if (!kept && may_keep && !keep(uploads, feed, bytes, &kept, err))
        return false;
    if (copy)
        *copy = kept;
    else if (kept)
        uploads->spare_bytes += bytes;
    return kept ? gpu_copy(uploads->gpu, to, kept, bytes, err)
                : upload(uploads->gpu, feed, bytes, to, err);
}
