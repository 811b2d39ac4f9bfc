#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *path, const char *const *names, size_t count, void *members,
                  struct error *err)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        return error_set(err, ERROR_SYSTEM, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return error_set(err, ERROR_SYSTEM, "%s is too old to have %s", path, names[i]);
        memcpy((char *)members + i * sizeof function, &function, sizeof function);
    }
    return true;
}
