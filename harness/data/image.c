#include "data/image.h"

#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct image {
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

static bool read_header(struct image *image)
{
    if (setjmp(png_jmpbuf(image->png)))
        return false;
    png_init_io(image->png, image->file);
    png_read_info(image->png, image->info);
    if (png_get_color_type(image->png, image->info) == PNG_COLOR_TYPE_PALETTE)
        png_set_palette_to_rgb(image->png);
    else if (png_get_bit_depth(image->png, image->info) < 8)
        png_set_expand_gray_1_2_4_to_8(image->png);
    png_set_swap(image->png);
    image->passes = png_set_interlace_handling(image->png);
    png_read_update_info(image->png, image->info);
    return true;
}

struct image *image_open(const char *path, struct error *err)
{
    struct image *image = calloc(1, sizeof *image);
    if (image) {
        image->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning);
        image->info = png_create_info_struct(image->png);
        image->file = fopen(path, "rbe");
    }
    if (!image || !image->info || !image->file)
        error_set(err, ERROR_INPUT, "%s", strerror(errno));
    else if (read_header(image))
        return image;
    image_close(image);
    return NULL;
}

void image_close(struct image *image)
{
    if (!image)
        return;
    png_destroy_read_struct(&image->png, &image->info, NULL);
    if (image->file)
        (void)fclose(image->file);
    free(image->rows);
    free(image);
}

struct image_shape image_shape(const struct image *image)
{
    return (struct image_shape){.width = png_get_image_width(image->png, image->info),
                                .height = png_get_image_height(image->png, image->info),
                                .channels = png_get_channels(image->png, image->info),
                                .bits = png_get_bit_depth(image->png, image->info)};
}

static const void *decode_row(struct image *image, struct error *err)
{
    size_t row_bytes = png_get_rowbytes(image->png, image->info);
    size_t height = image_shape(image).height;
    size_t row = image->next_row++;
    if (row == 0)
        image->rows = calloc(image->passes > 1 ? height : 1, row_bytes);
    if (!image->rows || row >= height) {
        error_set(err, ERROR_INPUT, "%s", image->rows ? "no rows are left" : strerror(ENOMEM));
        return NULL;
    }
    if (image->passes == 1) {
        png_read_row(image->png, image->rows, NULL);
        return image->rows;
    }
    for (int pass = 0; row == 0 && pass < image->passes; pass++)
        for (size_t y = 0; y < height; y++)
            png_read_row(image->png, image->rows + y * row_bytes, NULL);
    return image->rows + row * row_bytes;
}

const void *image_next_row(struct image *image, struct error *err)
{
    png_set_error_fn(image->png, err, on_error, on_warning);
    if (setjmp(png_jmpbuf(image->png)))
        return NULL;
    return decode_row(image, err);
}
