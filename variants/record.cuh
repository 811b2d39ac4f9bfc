// A texture as a variant sees it, from the harness's record of it.
#pragma once

#include "block.h"

namespace tc
{

TC_INLINE Texture texture_of(const tc_record &r)
{
    Texture texture = SHAPE;
    if (!texture.width)
        texture = {nullptr, nullptr, r.width, r.height, r.depth, r.layers, r.levels, r.pitch};
    texture.data = (const void *)r.data;
    texture.storage = (const void *)r.storage;
    texture.level_start = (const u64 *)r.level_start;
    return texture;
}

} // namespace tc
