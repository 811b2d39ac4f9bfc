#include "data/tiff_file.h"

#include "base/library.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tiffio.h>
#include <unistd.h>

/* clang-format off */
#define TIFF_CALLS(X) \
    X(TIFFFdOpen) \
    X(TIFFClose) \
    X(TIFFSetErrorHandler) \
    X(TIFFSetWarningHandler) \
    X(TIFFGetField) \
    X(TIFFGetFieldDefaulted) \
    X(TIFFSetField) \
    X(TIFFReadDirectory) \
    X(TIFFSetDirectory) \
    X(TIFFLastDirectory) \
    X(TIFFIsTiled) \
    X(TIFFIsBigEndian) \
    X(TIFFComputeTile) \
    X(TIFFComputeStrip) \
    X(TIFFReadEncodedTile) \
    X(TIFFReadEncodedStrip) \
    X(TIFFGetStrileOffset) \
    X(TIFFIsCODECConfigured)
/* clang-format on */

#define LARGEST_BAND_BYTES 0x1p31
#define CONVERT "convert it with numpy.save(\"a.npy\", tifffile.imread(path))"

/* A page is stored in blocks, which are strips or tiles. A band is one row of blocks. */
struct page {
    uint32_t width, height, block_width, block_height;
    uint16_t channels, bits, sample_format, planes, compression;
};

struct tiff_file {
    struct {
        TIFF_CALLS(LIBRARY_MEMBER)
    } calls;
    struct arena *arena;
    TIFF *tiff;
    struct image_shape shape;
    struct page page;
    size_t pages_begun, next_row;
    char *block, *band;
};

/* libtiff has one error handler for the whole process, so its latest message is kept here. */
static char latest_error[256];

__attribute__((format(printf, 2, 0))) static void on_error(const char *module, const char *format,
                                                           va_list arguments)
{
    (void)module;
    vsnprintf(latest_error, sizeof latest_error, format, arguments);
}

static bool damaged(struct error *err)
{
    return error_set(err, ERROR_INPUT, "the TIFF file is damaged or cut short (%s)",
                     *latest_error ? latest_error : "data is missing");
}

static uint16_t short_tag(const struct tiff_file *file, uint32_t tag)
{
    uint16_t value = 0;
    file->calls.TIFFGetFieldDefaulted(file->tiff, tag, &value);
    return value;
}

static uint32_t long_tag(const struct tiff_file *file, uint32_t tag)
{
    uint32_t value = 0;
    file->calls.TIFFGetFieldDefaulted(file->tiff, tag, &value);
    return value;
}

static bool check_page(const struct tiff_file *file, const struct page *page, struct error *err)
{
    bool is_float = page->sample_format == SAMPLEFORMAT_IEEEFP;
    if (page->bits < (is_float ? 16 : 8) || page->bits > 64 || !powerof2(page->bits))
        return error_set(err, ERROR_INPUT, "its samples have %d bits; " CONVERT, page->bits);
    if (page->sample_format > SAMPLEFORMAT_VOID || page->channels > 4 ||
        long_tag(file, TIFFTAG_IMAGEDEPTH) > 1)
        return error_set(err, ERROR_INPUT,
                         "it has complex samples, more than 4 channels or 3D tiles; " CONVERT);
    if (!file->calls.TIFFIsCODECConfigured(page->compression))
        return error_set(err, ERROR_INPUT, "libtiff lacks its compression, %d; " CONVERT,
                         page->compression);
    double band_bytes = (double)MAX(page->width, page->block_width) * page->block_height *
                        page->channels * page->bits / 8;
    if (band_bytes >= LARGEST_BAND_BYTES)
        return error_set(err, ERROR_INPUT, "a strip or row of tiles has 2 GiB or more; " CONVERT);
    return (band_bytes > 0 && page->block_width > 0) || damaged(err);
}

static bool read_page(struct tiff_file *file, struct error *err)
{
    struct page page = {.width = long_tag(file, TIFFTAG_IMAGEWIDTH),
                        .height = long_tag(file, TIFFTAG_IMAGELENGTH),
                        .channels = short_tag(file, TIFFTAG_SAMPLESPERPIXEL),
                        .bits = short_tag(file, TIFFTAG_BITSPERSAMPLE),
                        .sample_format = short_tag(file, TIFFTAG_SAMPLEFORMAT),
                        .compression = short_tag(file, TIFFTAG_COMPRESSION)};
    bool is_planar = short_tag(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    bool is_tiled = file->calls.TIFFIsTiled(file->tiff);
    uint32_t rows = long_tag(file, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    page.planes = is_planar ? page.channels : 1;
    page.block_width = is_tiled ? long_tag(file, TIFFTAG_TILEWIDTH) : page.width;
    page.block_height = MIN(rows, page.height);
    uint16_t colours = short_tag(file, TIFFTAG_PHOTOMETRIC);
    if (colours == PHOTOMETRIC_YCBCR && page.compression == COMPRESSION_JPEG && !is_planar)
        file->calls.TIFFSetField(file->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    else if (colours == PHOTOMETRIC_YCBCR || colours == PHOTOMETRIC_LOGL ||
             colours == PHOTOMETRIC_LOGLUV)
        return error_set(err, ERROR_INPUT, "its pixels are YCbCr or LogLuv; " CONVERT);
    file->page = page;
    return check_page(file, &page, err);
}

static struct scalar_format format_of(const struct page *page)
{
    enum scalar_kind kind = page->sample_format == SAMPLEFORMAT_IEEEFP ? SCALAR_FLOAT
                            : page->sample_format == SAMPLEFORMAT_INT  ? SCALAR_SIGNED
                                                                       : SCALAR_UNSIGNED;
    return (struct scalar_format){kind, page->bits / 8U};
}

static void describe(struct tiff_file *file)
{
    const struct page *page = &file->page;
    const char *description = "";
    file->calls.TIFFGetField(file->tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    uint64_t offset = file->calls.TIFFGetStrileOffset(file->tiff, 0);
    bool is_plain = page->compression == COMPRESSION_NONE && page->planes == 1 &&
                    !file->calls.TIFFIsTiled(file->tiff);
    uint64_t strip_bytes =
        (uint64_t)page->width * page->block_height * page->channels * page->bits / 8;
    for (uint32_t strip = 1; is_plain && strip <= (page->height - 1) / page->block_height; strip++)
        is_plain =
            file->calls.TIFFGetStrileOffset(file->tiff, strip) == offset + strip * strip_bytes;
    file->shape = (struct image_shape){.width = page->width,
                                       .height = page->height,
                                       .channels = page->channels,
                                       .format = format_of(page),
                                       .description = span_copy(file->arena, span_of(description)),
                                       .plain_offset = is_plain && offset <= INT64_MAX ? offset : 0,
                                       .is_big_endian = file->calls.TIFFIsBigEndian(file->tiff)};
}

/* Moves to the next page that is neither a thumbnail nor a mask, if there is one. */
static bool next_page(struct tiff_file *file, bool *exists, struct error *err)
{
    for (bool must_move = file->pages_begun > 0;; must_move = true) {
        *exists = !(must_move && file->calls.TIFFLastDirectory(file->tiff));
        if (!*exists)
            return true;
        if (must_move && !file->calls.TIFFReadDirectory(file->tiff))
            return damaged(err);
        if (!(long_tag(file, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)))
            break;
    }
    if (!read_page(file, err))
        return false;
    if (!file->shape.description)
        describe(file);
    file->pages_begun++;
    file->next_row = 0;
    const struct page *page = &file->page;
    const struct image_shape *first = &file->shape;
    if (page->width == first->width && page->height == first->height &&
        page->channels == first->channels && format_of(page).kind == first->format.kind &&
        format_of(page).bytes == first->format.bytes)
        return true;
    return error_set(err, ERROR_INPUT, "page %zu differs from the first in its size or type",
                     file->pages_begun);
}

/* Decodes the block at `x` of the next band, and copies it to its place there. */
static bool read_block(struct tiff_file *file, size_t x, uint16_t plane, size_t rows,
                       struct error *err)
{
    const struct page *page = &file->page;
    size_t pixel = page->channels * file->shape.format.bytes, item = pixel / page->planes;
    size_t columns = MIN(page->block_width, page->width - x);
    tmsize_t bytes = (tmsize_t)(rows * page->block_width * item), found = 0;
    uint32_t y = (uint32_t)file->next_row;
    if (file->calls.TIFFIsTiled(file->tiff)) {
        uint32_t tile = file->calls.TIFFComputeTile(file->tiff, (uint32_t)x, y, 0, plane);
        found = file->calls.TIFFReadEncodedTile(file->tiff, tile, file->block, bytes);
    } else {
        uint32_t strip = file->calls.TIFFComputeStrip(file->tiff, y, plane);
        found = file->calls.TIFFReadEncodedStrip(file->tiff, strip, file->block, bytes);
    }
    if (found != bytes)
        return damaged(err);
    for (size_t row = 0; row < rows; row++) {
        const char *from = file->block + row * page->block_width * item;
        char *to = file->band + (row * page->width + x) * pixel + plane * item;
        if (page->planes == 1)
            memcpy(to, from, columns * item);
        else
            for (size_t column = 0; column < columns; column++)
                memcpy(to + column * pixel, from + column * item, item);
    }
    return true;
}

static bool next_band(void *state, struct span *piece, struct error *err)
{
    struct tiff_file *file = state;
    const struct page *page = &file->page;
    size_t pixel = file->shape.channels * file->shape.format.bytes;
    if (file->pages_begun == 0 || file->next_row == page->height) {
        bool exists = false;
        if (!next_page(file, &exists, err))
            return false;
        if (!exists)
            return true;
        free(file->block);
        free(file->band);
        file->block = calloc((size_t)page->block_width * page->block_height, pixel);
        file->band = calloc((size_t)page->width * page->block_height, pixel);
    }
    if (!file->block || !file->band)
        return error_set(err, ERROR_INPUT, "%s", strerror(ENOMEM));
    size_t rows = MIN(page->block_height, page->height - file->next_row);
    for (uint16_t plane = 0; plane < page->planes; plane++)
        for (size_t x = 0; x < page->width; x += page->block_width)
            if (!read_block(file, x, plane, rows, err))
                return false;
    file->next_row += rows;
    *piece = (struct span){file->band, rows * page->width * pixel};
    return true;
}

static void release(void *resource)
{
    struct tiff_file *file = resource;
    if (file->tiff)
        file->calls.TIFFClose(file->tiff);
    free(file->block);
    free(file->band);
}

bool tiff_file_open(struct arena *arena, const char *path, struct decoder *decoder,
                    struct image_shape *shape, struct error *err)
{
    static const char *const NAMES[] = {TIFF_CALLS(LIBRARY_NAME)};
    struct tiff_file *file = ARENA_NEW(arena, struct tiff_file, 1);
    arena_defer(arena, release, file);
    *decoder = (struct decoder){next_band, file};
    file->arena = arena;
    /* These calls are the same in both. */
    if (!library_load("libtiff.so.6", NAMES, COUNT_OF(NAMES), &file->calls, err) &&
        !library_load("libtiff.so.5", NAMES, COUNT_OF(NAMES), &file->calls, err))
        return error_set(err, ERROR_SYSTEM,
                         "TIFF needs libtiff 4.1 or later (the package libtiff6)");
    file->calls.TIFFSetWarningHandler(NULL);
    file->calls.TIFFSetErrorHandler(on_error);
    *latest_error = '\0';
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(err, ERROR_INPUT, "%s", strerror(errno));
    file->tiff = file->calls.TIFFFdOpen(descriptor, "TIFF", "rm");
    if (!file->tiff) {
        close(descriptor);
        return damaged(err);
    }
    for (bool exists = true; exists;)
        if (!next_page(file, &exists, err))
            return false;
    *shape = file->shape;
    shape->pages = file->pages_begun;
    file->pages_begun = 0;
    if (shape->pages == 0)
        return error_set(err, ERROR_INPUT, "it holds only thumbnails or masks");
    return file->calls.TIFFSetDirectory(file->tiff, 0) || damaged(err);
}
