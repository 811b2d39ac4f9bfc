/* What the host and the device code of a change tell each other. The harness and every header that
 * `texcost tune` writes have these, so a change is raced exactly as a program would run it. */
#pragma once

// A handle's place in a table is the handle modulo TABLE_SLOTS. Handles are small numbers, often
// evenly spaced, so this is a prime. A texture whose place is taken is fetched as before.
enum { TABLE_SLOTS = 61 };

// What `fetch` knows of one texture.
struct tc_entry {
    unsigned long long key;   // the handle with its bits inverted, or 0 if there is no copy to read
    unsigned long long place; // the copy's address, or its handle
    unsigned width, height, depth; // layers count as depth
    union {
        unsigned row_bytes; // of a copy that is read by loads
        unsigned partner;   // the handle of a second texture that the copy holds too, or 0
    };
    float low, scale; // a narrower texel stands for low + scale * its value
};

// The kernel `fill` prepares an entry here, and the host then copies it into the table.
struct tc_work {
    struct tc_entry entry;
    float least, most; // of the texels
};

// `fill` is launched once for each step, in order, and with this shape. A copy of two textures then
// takes one more step, with the second texture in place of the first.
enum { FILL_STEPS = 3, FILL_BLOCKS = 1024, FILL_THREADS = 256 };

// These have the values of cudaChannelFormatKind, cudaResourceType and cudaTextureAddressMode.
// IN_BUFFER and IN_PLACE are read by loads: from a copy, or from the original's own memory.
enum { SIGNED_TEXELS, UNSIGNED_TEXELS, FLOAT_TEXELS };
enum { IN_ARRAY, IN_LINEAR_MEMORY = 2, IN_PITCHED_MEMORY, IN_BUFFER, IN_PLACE };
enum { WRAPS, CLAMPS, MIRRORS, HAS_BORDER };

// A texture, or the copy that a change makes of one.
struct tc_description {
    unsigned kind, bits, channels, memory, is_layered;
    unsigned width, height, depth; // as in a cudaExtent: 0 if it has no such axis
    unsigned row_bytes;            // outside an array; linear memory is one row
    unsigned filters, reads_normalized, normalized, address[3];
    unsigned border[4]; // the bits of floats; CUDA does not tell an existing texture's
};
