/* C++ symbols as a person would spell them. */
#pragma once

#include "base/span.h"

/* `void ns::k<float>(float*, int)`. A symbol that is not mangled comes back as it is. The
 * namespaces that the compiler invents for static and anonymous names are left out. */
const char *demangle_signature(struct arena *arena, struct span symbol);

/* The same without return type and parameters: `ns::k<float>`. */
const char *demangle_name(struct arena *arena, struct span symbol);
