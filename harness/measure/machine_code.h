/* The steps for a .cubin source, whose whole cost comes from its overwritten machine code. */
#pragma once

#include "builds/builder.h"
#include "measure/measurement.h"

struct machine_code {
    const struct timing *dummy; /* NULL if there is none */
    bool indexes_constants, has_handle_loop;
};

/* Enters the kernel in the race, and its dummy if that does the same work. */
bool machine_code_enter(struct measurement *measurement, struct builder *builder, struct gpu *gpu,
                        struct machine_code *entered, struct error *err);

/* After the race: adds the cost, or the reason why there is none. */
void machine_code_judge(struct measurement *measurement, const struct machine_code *entered);
