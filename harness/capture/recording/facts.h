/* The model of a recording, which the injected library writes and lua/texcost/capture/raw.lua
 * reads. A file of facts has a heading, then a line for each fact: its kind, and a tab and
 * NAME=VALUE for each field. A fact names another by its place among those of its kind, from 1.
 * Raise the version in the heading when a fact or a setting changes. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define FACTS_HEADING "texcost recording 2\n"

/* The types of fields. Only flags and counts have a fixed width, so only they may change once their
 * fact is written. */
typedef const char *field_text; /* NULL is empty */
typedef uint64_t field_number, field_count;
typedef bool field_flag;
typedef LIST(unsigned) field_list;

/* clang-format off */
#define RECORDED_FACTS(FACT, F)                                                                    \
    /* In the file process-PID, of each process that starts CUDA. */                               \
    FACT(process, F(text, problem))                                                                \
    /* A library of the program links to CUPTI. */                                                 \
    FACT(tool, F(text, library))                                                                   \
    /* CUPTI has given up. */                                                                      \
    FACT(fatal, F(text, detail))                                                                   \
    /* `ptx` is "fetches", "plain", "absent" or, if --kernel names another, "unread". `code` tells \
     * apart kernels of one name. */                                                               \
    FACT(kernel, F(text, symbol) F(text, name) F(text, code) F(text, ptx) F(flag, wanted)          \
         F(text, problem) F(count, launches) F(count, graph_launches))                             \
    /* The process has graphs that may run kernels unseen, or that kernels may launch. */          \
    FACT(graphs, F(flag, device_launches))                                                         \
    /* Why the first launch of a kernel that was due was not recorded. */                          \
    FACT(passed, F(text, symbol) F(text, code) F(text, name) F(text, cause) F(text, detail))       \
    /* A kernel met texels that these calls had changed, or a texture that they had made. The      \
     * handle is named as in `fresh`. Each frame is an address, a space, a file and the byte 31. */\
    FACT(write, F(text, name) F(number, parameter) F(number, offset) F(text, frames))              \
    /* A profile recorded a class's launch after `skip` others. `ns` is its time, or 0. */         \
    FACT(recording, F(text, id) F(number, skip) F(count, ns))                                      \
    /* `try` checked a launch. A class's `code` tells what became of it: see swap/targets.h. */    \
    FACT(check, F(text, symbol) F(text, code) F(flag, compared) F(number, mismatches))             \
                                                                                                   \
    /* In the file process-times-X of a profile. `part_ns` is the time that counts, by the clock,  \
     * without our pauses in it. For `overlap_ns`, see timing/overlap.h. */                        \
    FACT(timing, F(flag, ended) F(flag, damaged) F(count, untimed) F(count, misnamed)              \
         F(count, part_ns) F(count, paused_ns) F(count, overlap_ns))                               \
    /* `early` launches came before any texture. `grid` is that of the first, and `seen` counts the\
     * launches that the program was seen to make, whether or not they got a time. */              \
    FACT(class, F(text, id) F(text, symbol) F(text, name) F(text, code) F(text, model)             \
         F(flag, early) F(list, grid) F(list, block) F(count, seen))                               \
    /* Launches of a class that took about as long. So many `others` were launching on the GPU   \
     * too. `example` launches of the class came before the second or only one. */                \
    FACT(band, F(text, id) F(number, step) F(number, others) F(count, example) F(count, launches)   \
         F(count, ns) F(count, blocks))                                                            \
    /* Launches of a class that met new texels: in the texture at that offset of that parameter,   \
     * from 1, or with 0 in any. */                                                                \
    FACT(fresh, F(text, id) F(number, parameter) F(number, offset) F(count, launches))             \
                                                                                                   \
    /* In the file `launch`, which ends with a refusal or with `complete`. */                      \
    FACT(launch, F(text, symbol) F(text, name) F(text, entry) F(flag, fetches)                     \
         F(flag, from_source) F(text, options) F(text, device) F(text, arch) F(text, uuid)         \
         F(flag, display)                                                                          \
         F(list, grid) F(list, block) F(number, shared) F(number, registers) F(flag, carveout)     \
         F(flag, access_policy) F(text, stored))                                                   \
    /* When the file with the kernel's code was written, since 1970; or 0. */                      \
    FACT(built, F(number, ns))                                                                     \
    FACT(refusal, F(text, cause) F(text, detail) F(number, bytes))                                 \
    /* Memory may hide references, which no argument of a replay can name. */                      \
    FACT(complete, F(number, bytes) F(flag, hides_pointers) F(flag, hides_handles))                \
    /* The kernel is kernel.cubin. With a `target`, as sm_120, kernel.ptx may stand in for it: PTX \
     * for another GPU, or from before an `lto`. Or the PTX `lacks` something that it uses. */     \
    FACT(cubin, F(text, target) F(text, options) F(flag, lto) F(text, lacks) F(text, stored))      \
    FACT(param, F(text, file))                                                                     \
    FACT(global, F(text, symbol) F(text, file))                                                    \
    /* A global that the driver would not find by name. */                                         \
    FACT(unread, F(text, symbol))                                                                  \
    /* A `pool` is large, and may be cut down to the parts that the launch touches. */             \
    FACT(buffer, F(text, file) F(number, bytes) F(flag, host) F(flag, pool) F(number, start))      \
    /* A pool that was too large to save whole has no file of its own, but these parts. */         \
    FACT(window, F(number, buffer) F(text, file) F(number, start) F(number, bytes))                \
    /* The launch changed these bytes of a buffer, window or array. FILE.after has them. */        \
    FACT(change, F(text, file) F(number, offset) F(number, bytes))                                 \
    /* A file whose `bytes` come after `room` for a header. Other recordings may share it. If it   \
     * is `partial`, it has zeros in place of data that the launch did not change. */              \
    FACT(large, F(text, file) F(number, room) F(number, bytes) F(flag, zeros) F(flag, partial))    \
    /* `type` and `reading` are what snapshot/formats.h says of the driver's `format`. */          \
    FACT(array, F(text, file) F(number, width) F(number, height) F(number, depth)                  \
         F(number, format) F(text, type) F(text, reading) F(flag, layered) F(flag, cubemap))       \
    /* A texture or a surface. Its `memory` is "array" or "mipmaps", with `arrays`, or "linear" or \
     * "pitch", with a `buffer`. What does not apply is 0. Floats are given as their bits. */      \
    FACT(object, F(number, handle) F(flag, surface) F(text, memory) F(list, arrays)                \
         F(number, buffer) F(number, offset) F(number, format) F(text, type) F(text, reading)      \
         F(number, bytes) F(number, width) F(number, height) F(number, pitch)                      \
         F(list, address) F(number, filter) F(number, mip_filter) F(number, flags)                 \
         F(number, anisotropy) F(number, bias) F(number, min_level) F(number, max_level)           \
         F(list, border) F(flag, view) F(number, view_format) F(text, view_type)                   \
         F(number, view_width) F(number, view_height) F(number, first_level)                       \
         F(number, last_level) F(number, first_layer) F(number, last_layer))                       \
    /* The word `at` an offset in the file of a parameter or a global, its `holder`. */            \
    FACT(pointer, F(text, holder) F(number, at) F(number, buffer) F(number, offset))               \
    FACT(handle, F(text, holder) F(number, at) F(number, object) F(flag, guessed))
/* clang-format on */

/* Start one as `{.descriptor = open(...)}`. */
struct fact_file {
    int descriptor;
    off_t end;
    bool is_cut_short; /* a write failed, so no fact is added: the file never has a gap */
};

/* For each kind, `struct fact_KIND` and fact_write_KIND, which adds a fact to a file. A fact that
 * was written before is written again in its place, so that a crash loses no count. */
#define FACT_MEMBER(type, name) field_##type name;
#define FACT_DECLARE(kind, fields)                                                                 \
    struct fact_##kind {                                                                           \
        off_t position;                                                                            \
        fields                                                                                     \
    };                                                                                             \
    void fact_write_##kind(struct fact_file *file, struct fact_##kind *fact);
RECORDED_FACTS(FACT_DECLARE, FACT_MEMBER)

#define FACT_ADD(file, kind, ...) fact_write_##kind(file, &(struct fact_##kind){0, __VA_ARGS__})
