/* What texcost tells the injected library, through the environment. */
#pragma once

#include "capture/recording/facts.h"

#define SETTINGS_PREFIX "TEXCOST_CAPTURE_"

/* Each has a type, a member of the struct, and a variable. A text that is not set is NULL. */
#define SETTINGS(X)                                                                                \
    X(text, folder, FOLDER)                                                                        \
    X(text, cupti, CUPTI)                                                                          \
    X(text, cuobjdump, CUOBJDUMP)                                                                  \
    X(text, kernel, KERNEL) /* without it, any that fetches */                                     \
    X(text, source, SOURCE) /* a PTX file that stands in for the program's */                      \
    X(number, skip, SKIP)                                                                          \
    X(number, limit_bytes, LIMIT)                                                                  \
    X(number, is_profile, PROFILE)   /* time every launch, and record several */                   \
    X(text, picks, PICKS)            /* for a profile's second run: "CLASS-SKIP,..." */            \
    X(text, pattern, PATTERN)        /* a profile records only kernels whose names match */        \
    X(number, counts_writes, WRITES) /* how often textures change */                               \
    X(number, checks_all, CHECKS)    /* late launches are recorded whatever the pause */           \
    X(text, swaps, SWAPS)            /* with PROFILE and WRITES: the folder of swap/targets.h */   \
    X(text, range, RANGE) /* this and the next two say what counts: see timing/part.h */           \
    X(number, profiler_api, PROFILER_API)                                                          \
    X(number, start_us, START) /* on CLOCK_MONOTONIC */                                            \
    X(number, duration_us, DURATION)

/* The library makes this file in the folder once the duration is over. */
#define SETTINGS_TIME_UP "time-up"

#define SETTING_MEMBER(type, name, variable) field_##type name;

struct settings {
    SETTINGS(SETTING_MEMBER)
};

struct settings settings_read(struct arena *arena);
