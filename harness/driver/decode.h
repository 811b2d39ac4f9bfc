/* The values of stored texels. Where only the texture unit can tell, it is asked. */
#pragma once

#include "driver/format.h"
#include "driver/gpu.h"

/* Gives each texel's channels in stored units; of a block, its first texel's. */
bool decode_texels(struct gpu *gpu, const struct texture_format *format, const char *texels,
                   size_t count, double (*values)[4], struct error *err);

/* Fills in tables->srgb. */
bool decode_srgb_table(struct gpu *gpu, struct tc_tables *tables, struct error *err);
