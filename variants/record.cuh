// A texture as a variant sees it, from the harness's record of it.
#pragma once

#include "block.h"

// `read(name)` gives a field of the record. It is not asked for sizes that are constants.
#define TC_TEXTURE(read)                                                                           \
    [&] {                                                                                          \
        tc::Texture texture = tc::SHAPE;                                                           \
        if (!texture.width)                                                                        \
            texture = {nullptr,     nullptr,      read(width),  read(height),                      \
                       read(depth), read(layers), read(levels), read(pitch)};                      \
        texture.data = (const void *)read(data);                                                   \
        texture.storage = (const void *)read(storage);                                             \
        texture.level_start = (const tc::u64 *)read(level_start);                                  \
        return texture;                                                                            \
    }()

namespace tc
{

TC_INLINE Texture texture_of(const tc_record &record)
{
#define TC_MEMBER(name) record.name
    return TC_TEXTURE(TC_MEMBER);
#undef TC_MEMBER
}

} // namespace tc
