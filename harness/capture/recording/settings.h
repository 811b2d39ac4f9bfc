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
    X(number, is_profile, PROFILE) /* time every launch, and record several */                     \
    X(text, picks, PICKS)          /* for a profile's second run: "CLASS-SKIP,..." */

#define SETTING_MEMBER(type, name, variable) field_##type name;

struct settings {
    SETTINGS(SETTING_MEMBER)
};
