#include "driver/decode.h"

#include "driver/memory.h"
#include "driver/texture.h"
#include "driver/tools.h"

/* So that a row of blocks is within every device's widest texture. */
enum { MOST_IN_A_ROW = 4096 };

/* Makes a texture of one row of these texels, and fetches each. */
static bool fetch_row(struct gpu *gpu, struct texture_format format, const void *texels,
                      size_t count, float (*fetched)[4], struct error *err)
{
    size_t side = PACKINGS[format.packing].side, bytes = count * sizeof *fetched;
    format.dimensions = 2;
    format.size[0] = count * side;
    format.size[1] = side;
    format.size[2] = 1;
    struct arena *scratch = arena_create();
    gpu_address stored = 0, values = 0;
    struct gpu_texture row;
    bool ok = gpu_alloc(scratch, gpu, format_bytes(&format), &stored, err) &&
              gpu_upload(gpu, stored, texels, format_bytes(&format), err) &&
              gpu_create_texture(scratch, gpu, &format, 0, false, &row, err) &&
              gpu_write_texture(gpu, &row, stored, err) &&
              gpu_alloc(scratch, gpu, bytes, &values, err) && gpu_clear(gpu, values, bytes, err) &&
              tools_decode(gpu, row.handle, (uint32_t)side, count, values, err) &&
              gpu_download(gpu, fetched, values, bytes, err);
    arena_destroy(scratch);
    return ok;
}

static bool unpack(struct gpu *gpu, const struct texture_format *format, const char *texels,
                   size_t count, double (*values)[4], struct error *err)
{
    const struct texture_format plain = {.kind = format->kind,
                                         .bits = format->bits,
                                         .channels = format->channels,
                                         .packing = format->packing};
    float fetched[MOST_IN_A_ROW][4];
    for (size_t done = 0; done < count; done += MOST_IN_A_ROW) {
        size_t batch = count - done < MOST_IN_A_ROW ? count - done : MOST_IN_A_ROW;
        if (!fetch_row(gpu, plain, texels + done * format_texel_bytes(format), batch, fetched, err))
            return false;
        for (size_t i = 0; i < batch; i++)
            for (int channel = 0; channel < 4; channel++)
                values[done + i][channel] =
                    fetched[i][channel] * PACKINGS[format->packing].full_scale[channel];
    }
    return true;
}

bool decode_texels(struct gpu *gpu, const struct texture_format *format, const char *texels,
                   size_t count, double (*values)[4], struct error *err)
{
    if (format->packing)
        return unpack(gpu, format, texels, count, values, err);
    struct scalar_format scalar = format_scalar(format);
    for (size_t i = 0; i < count; i++)
        for (int channel = 0; channel < format->channels; channel++, texels += scalar.bytes)
            values[i][channel] = (double)scalar_load(scalar, texels);
    return true;
}

bool decode_srgb_table(struct gpu *gpu, struct tc_tables *tables, struct error *err)
{
    const struct texture_format format = {
        .kind = TEXEL_UNSIGNED, .bits = 8, .channels = 1, .read_normalized = true, .srgb = true};
    unsigned char codes[COUNT_OF(tables->srgb)];
    float fetched[sizeof codes][4];
    for (size_t code = 0; code < sizeof codes; code++)
        codes[code] = (unsigned char)code;
    if (!fetch_row(gpu, format, codes, sizeof codes, fetched, err))
        return false;
    for (size_t code = 0; code < sizeof codes; code++)
        tables->srgb[code] = fetched[code][0];
    return true;
}
