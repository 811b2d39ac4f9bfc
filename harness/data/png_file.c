#include "data/png_file.h"

#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <string.h>

struct image {
    struct arena *arena;
    FILE *file;
    png_structp png;
    png_infop info;
    int passes;
    size_t next_row;
    unsigned char *rows; /* one row; all of them if the file is interlaced */
};

static void on_error(png_structp png, png_const_charp message)
{
    error_set(png_get_error_ptr(png), ERROR_INPUT, "the PNG file is damaged (%s)", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static bool has_grey_palette(const struct image *image)
{
    png_colorp colours = NULL;
    int count = 0;
    bool is_grey = png_get_color_type(image->png, image->info) == PNG_COLOR_TYPE_PALETTE &&
                   !png_get_valid(image->png, image->info, PNG_INFO_tRNS) &&
                   png_get_PLTE(image->png, image->info, &colours, &count);
    for (int i = 0; is_grey && i < count; i++)
        is_grey = colours[i].red == colours[i].green && colours[i].red == colours[i].blue;
    return is_grey;
}

static bool read_header(struct image *image, struct image_shape *shape)
{
    if (setjmp(png_jmpbuf(image->png)))
        return false;
    png_init_io(image->png, image->file);
    png_read_info(image->png, image->info);
    bool is_grey = has_grey_palette(image);
    if (png_get_color_type(image->png, image->info) == PNG_COLOR_TYPE_PALETTE)
        png_set_palette_to_rgb(image->png);
    else if (png_get_bit_depth(image->png, image->info) < 8)
        png_set_expand_gray_1_2_4_to_8(image->png);
    png_set_swap(image->png);
    image->passes = png_set_interlace_handling(image->png);
    png_read_update_info(image->png, image->info);
    *shape = (struct image_shape){
        .width = png_get_image_width(image->png, image->info),
        .height = png_get_image_height(image->png, image->info),
        .channels = png_get_channels(image->png, image->info),
        .pages = 1,
        .format = {SCALAR_UNSIGNED, png_get_bit_depth(image->png, image->info) / 8U},
        .has_grey_palette = is_grey};
    return true;
}

static bool decode_row(struct image *image, struct span *piece, struct error *err)
{
    size_t row_bytes = png_get_rowbytes(image->png, image->info);
    size_t height = png_get_image_height(image->png, image->info), row = image->next_row;
    bool is_interlaced = image->passes > 1;
    if (row == height)
        return true;
    if (row == 0)
        image->rows = arena_try_alloc(image->arena, is_interlaced ? height : 1, row_bytes);
    if (!image->rows)
        return error_set(err, ERROR_INPUT, "%s", strerror(ENOMEM));
    if (!is_interlaced)
        png_read_row(image->png, image->rows, NULL);
    for (int pass = 0; is_interlaced && row == 0 && pass < image->passes; pass++)
        for (size_t y = 0; y < height; y++)
            png_read_row(image->png, image->rows + y * row_bytes, NULL);
    *piece = (struct span){(char *)image->rows + (is_interlaced ? row * row_bytes : 0), row_bytes};
    image->next_row++;
    return true;
}

static bool next_row(void *state, struct span *piece, struct error *err)
{
    struct image *image = state;
    png_set_error_fn(image->png, err, on_error, on_warning);
    if (setjmp(png_jmpbuf(image->png)))
        return false;
    return decode_row(image, piece, err);
}

static void release(void *resource)
{
    struct image *image = resource;
    png_destroy_read_struct(&image->png, &image->info, NULL);
    if (image->file)
        (void)fclose(image->file);
}

bool png_file_open(struct arena *arena, const char *path, struct decoder *decoder,
                   struct image_shape *shape, struct error *err)
{
    struct image *image = ARENA_NEW(arena, struct image, 1);
    arena_defer(arena, release, image);
    *decoder = (struct decoder){next_row, image};
    image->arena = arena;
    image->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning);
    image->info = png_create_info_struct(image->png);
    image->file = fopen(path, "rbe");
    if (!image->info || !image->file)
        return error_set(err, ERROR_INPUT, "%s", strerror(errno));
    return read_header(image, shape);
}
