/* Groups fetch instructions into the sites that the user knows: by mark, or else by line.
 * In PTX that was made elsewhere, the texture that a fetch reads makes up for missing lines. */
#pragma once

#include "ptx/fetch.h"

/* Lines that carry a name: a mark, or the `at` of an experiment. */
struct claim {
    const char *name;
    long long file; /* as the PTX numbers it; 0 if it has no code from that file */
    int line;       /* of the comment; 0 for an `at`, which goes before marks */
    int first_line, last_line;
    bool reached; /* set if a fetch comes from or through these lines */
};

typedef LIST(struct claim) claim_list;

/* A file of the user's own, as opposed to CUDA's headers. */
struct user_file {
    long long number;
    const char *path;
};

typedef LIST(struct user_file) user_file_list;

struct site {
    const char *name;
    string_list names; /* more than one where sites could not be told apart, and were merged */
    bool claimed;      /* it has a mark or an `at` */
    bool inferred;     /* it got some fetch by its texture, since the lines left a choice */
    const char *file;
    int line;             /* 0 if the compiler gave the fetch none */
    const char *function; /* `tex2D<uchar4>`, or the opcode of inline PTX; several have commas */
    const char *texel;    /* `uchar4`; NULL if it is unknown, or the fetches differ */
    index_list fetches;
    string_list texels; /* of each fetch */
};

typedef LIST(struct site) site_list;

struct site_request {
    const struct module *module;
    const fetch_list *fetches;
    user_file_list files;
    claim_list claims;
    const char *ptx_path; /* if the user gave PTX, its lines name the fetches that have no others */
    string_list named;    /* the sites that the experiment has settings for */
};

/* Sorted by place. Sets `reached` in the claims. */
site_list sites_find(struct arena *arena, const struct site_request *request);
