/* A `tex` or `tld4` instruction, taken apart. */
#pragma once

#include "ptx/flow.h"

/* variants/fetch.cuh has these two in the same order. */
enum geometry {
    GEOMETRY_1D,
    GEOMETRY_2D,
    GEOMETRY_3D,
    GEOMETRY_LAYERED_1D,
    GEOMETRY_LAYERED_2D,
    GEOMETRY_CUBE,
    GEOMETRY_LAYERED_CUBE,
    GEOMETRY_OTHER,
};
enum level_mode { LEVEL_BASE, LEVEL_EXPLICIT, LEVEL_GRADIENT };

enum fetch_result { RESULT_FLOAT, RESULT_SIGNED, RESULT_UNSIGNED, RESULT_HALF };

/* The numbers of the registers %tc_in0... in which a pasted body finds the operands. */
enum input {
    INPUT_X,
    INPUT_Y,
    INPUT_Z,
    INPUT_LAYER,
    INPUT_LEVEL,
    INPUT_EXTRA, /* gradients, offsets, a depth to compare and a sample, in the order met */
    INPUT_COUNT = 17,
};

struct fetch {
    const struct function *function;
    const struct statement *statement;
    size_t stretch; /* the same for fetches of one function with no label or branch between them */

    enum geometry geometry;
    enum level_mode level_mode;
    enum fetch_result result;
    bool integer_coordinates;
    int gather;  /* the channel, or -1 */
    bool exotic; /* offsets, a depth comparison or half results */

    /* The statement's operands, or a copy in which each vector register is spelt out as its
     * elements. The spans below point into this. */
    struct span operands;
    struct span handle;
    struct span inputs[INPUT_COUNT]; /* empty where the instruction has none */
    struct span outputs[4];
    struct span resident; /* a sparse fetch's predicate */
    bool narrow_outputs;  /* they are 16-bit registers */

    unsigned live_inputs; /* a bit for each input that takes work to compute */
    bool live_handle;
    unsigned used_outputs;
    bool in_loop;
    bool stays_in_loop; /* the same in every round, but under a condition: ptxas would not hoist it
                         */
    bool follows_fetch; /* an operand is computed from another fetch's result */
    struct origin origin;
};

typedef LIST(struct fetch) fetch_list;

/* The fetches of the flagged functions, in the order of the text. */
bool fetch_find_all(struct arena *arena, const struct module *module, const bool *functions,
                    fetch_list *fetches, struct error *err);
