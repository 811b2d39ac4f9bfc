/* Names, types and layout of kernel parameters and globals, from the DWARF of a debug cubin. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

enum type_kind {
    TYPE_OPAQUE, /* only the size is known */
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_FLOAT, /* of 2, 4 or 8 bytes */
    TYPE_BOOL,
    TYPE_ENUM,
    TYPE_POINTER,
    TYPE_TEXTURE, /* cudaTextureObject_t, through any typedef */
    TYPE_SURFACE,
    TYPE_STRUCT, /* classes, unions and vectors such as float4 too; bases are flattened */
    TYPE_ARRAY,
};

struct type;

struct field {
    const char *name;
    size_t offset;
    unsigned bit_offset, bit_size; /* a bit-field: from the lowest bit at `offset`; else zeros */
    const struct type *type;
};

struct enumerator {
    const char *name;
    int64_t value;
};

/* Types form a graph without cycles: the target of a pointer has only kind, name and size. */
struct type {
    enum type_kind kind;
    const char *name; /* as C++ spells it, never NULL */
    size_t size;
    const struct type *element; /* of an array; the target of a pointer, or NULL for void */
    size_t count;               /* of an array */
    LIST(struct field) fields;
    LIST(struct enumerator) enumerators;
};

/* A kernel, whose `params` have no offsets, or a global, which has a `type`. */
struct declaration {
    const char *symbol; /* as the debug build's PTX spells it */
    LIST(struct field) params;
    const struct type *type;
};

struct layout {
    LIST(struct declaration) functions;
    LIST(struct declaration) globals;
};

/* `cubin` is the output of `ptxas -g`. All of *layout lives in the arena. */
bool layout_read(struct arena *arena, const void *cubin, size_t size, struct layout *layout,
                 struct error *err);
