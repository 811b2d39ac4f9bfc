/* One case of an experiment, as Lua hands it over: plain, and already validated.
 * lua/meta/core.lua describes the same from the other side. Indices count from 0. */
#pragma once

#include "compile/program.h"
#include "data/plain.h"
#include "driver/format.h"
#include "driver/kernel.h"

/* Contents that arrive in pieces, so that the host never holds them whole. */
struct feed {
    /* An empty piece is the end. A piece lasts until the next call. NULL: all zeros. */
    bool (*next)(void *context, struct span *piece, struct error *err);
    void *context;
    const char *identity;  /* unless NULL, equal identities mean equal contents */
    plain_part_list parts; /* unless empty, the same contents, which are faster to read so */
};

enum patch_kind { PATCH_BUFFER, PATCH_TEXTURE, PATCH_SURFACE };

/* Eight bytes that get an address or a handle once there is one. */
struct patch {
    size_t offset;
    enum patch_kind kind;
    size_t index;
    size_t add;
};

typedef LIST(struct patch) patch_list;

struct blob {
    struct span bytes;
    patch_list patches;
};

struct buffer_plan {
    size_t bytes;
    struct scalar_format scalar;
    struct feed feed;
    patch_list patches;
    uint64_t address; /* 0 if any will do */
};

struct texture_plan {
    const char *label, *where;
    struct texture_format format;
    struct feed feed;      /* of an array */
    size_t buffer, offset; /* of any other */
    bool any_fetch;        /* a fetch that does not suit it is no error */
    uint64_t handle;       /* 0 if any will do */
};

struct surface_plan {
    size_t texture;
    int level;
    uint64_t handle; /* 0 if any will do */
};

struct global_plan {
    const struct variable *variable;
    struct blob value;
};

struct launch_plan {
    const struct function *kernel;
    struct gpu_shape shape;
    bool setup;
    struct blob args;
    LIST(struct global_plan) globals;
};

struct variant_plan {
    const char *name;
    const char *source; /* the path of a user's own; NULL for ours */
};

struct site_setting {
    const char *name;
    const char *file; /* the end of a path, if the setting names lines */
    int first_line, last_line;
    bool fixes_value;
    double value[4];
    bool keep;
};

typedef LIST(struct site_setting) site_setting_list;

struct plan {
    const struct program *program;
    LIST(struct buffer_plan) buffers;
    LIST(struct texture_plan) textures;
    LIST(struct surface_plan) surfaces;
    LIST(struct launch_plan) launches; /* those that set up come first */
    LIST(struct variant_plan) variants;
    site_setting_list sites;
    bool all_sites, cold, counters;
    bool is_unsteered; /* of machine code: its PTX has shown that fetched values steer nothing */
    bool events, record_bias; /* see measure/other_clocks.h */
};
