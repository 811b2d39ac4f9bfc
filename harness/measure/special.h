/* The source of a variant's body, specialised for one instruction and its textures. */
#pragma once

#include "measure/binding.h"

enum method {
    METHOD_TEXTURE, /* the user's own code, untouched */
    METHOD_PROBE,
    METHOD_DUMMY,
    METHOD_DOUBLED, /* the dummy with its guard twice */
    METHOD_FLAT,
    METHOD_CACHED,
    METHOD_SOFTWARE, /* gmem, or a user's variant */
    METHOD_SHADOW,
    METHOD_STORE,
};

bool method_is_dummy(enum method method);

/* The forms of a dummy's guard (variants/dummy.cu, ptx/operands.h). A kernel gets the first two,
 * and the others only if it indexes constant memory. */
enum guard_form {
    GUARD_KEPT,   /* mirrored, with its operands kept in registers */
    GUARD_LOADED, /* with ptxas left to load them */
    GUARD_FLOAT,  /* as the first, but in floating point where the fetch returns floats */
    GUARD_VARIED, /* as the first, with the kernel's constant loads varied */
    GUARD_FORM_COUNT,
};

/* How many of them come before each of the last two. */
enum { PLAIN_FORMS = GUARD_FLOAT, UNVARIED_FORMS = GUARD_VARIED };

struct special {
    enum method method;
    const struct plan *plan;
    const struct variant_plan *variant; /* for the last three methods */
    const struct fetch *fetch;
    const struct binding *binding;
    enum guard_form form;
};

/* It holds nothing that the method does not need, so that instructions and cases share bodies. */
const char *special_source(struct arena *arena, const struct special *special);

/* The job that compiles such a source. `variant` may be NULL. */
struct job *special_job(struct arena *arena, const struct program *program,
                        const struct variant_plan *variant, const char *source, struct error *err);

/* Compiles and assembles a source that has kernels of its own. */
bool special_assemble(struct arena *arena, const struct program *program,
                      const struct variant_plan *variant, const char *source, struct span *cubin,
                      struct error *err);

#define TOOLS_SOURCE "#include \"tools.cu\"\n"
