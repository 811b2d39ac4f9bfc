#include "compile/toolkit.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double DEFAULT_TIMEOUT_S = 240;
static const char NVRTC[] = "libnvrtc.so.", CUPTI[] = "libcupti.so.";

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool has_compilers(struct arena *arena, const char *root)
{
    return root && *root && access(arena_format(arena, "%s/bin/ptxas", root), X_OK) == 0;
}

static const char *root_on_path(struct arena *arena)
{
    for (struct span rest = span_of(setting("PATH") ? setting("PATH") : ""); rest.length;) {
        struct span folder = span_take_until(&rest, ':');
        const char *nvcc =
            file_real_path(arena, arena_format(arena, "%.*s/nvcc", SPAN_ARGS(folder)));
        const char *root = nvcc ? file_folder(arena, file_folder(arena, nvcc)) : NULL;
        if (has_compilers(arena, root))
            return root;
    }
    return NULL;
}

/* The layouts of NVIDIA's installer, conda and Debian. */
static const char *find_library(struct arena *arena, const char *root, const char *prefix)
{
    static const char *const FOLDERS[] = {"lib64",
                                          "extras/CUPTI/lib64",
                                          "targets/x86_64-linux/lib",
                                          "targets/sbsa-linux/lib",
                                          "lib/x86_64-linux-gnu",
                                          "lib/aarch64-linux-gnu",
                                          "lib"};
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(FOLDERS) && !found; i++) {
        const char *path = arena_format(arena, "%s/%s", root, FOLDERS[i]);
        DIR *folder = opendir(path);
        for (struct dirent *entry; folder && !found && (entry = readdir(folder));)
            if (span_starts(span_of(entry->d_name), prefix))
                found = file_real_path(arena, arena_format(arena, "%s/%s", path, entry->d_name));
        if (folder)
            closedir(folder);
    }
    return found;
}

static const char *find_headers(struct arena *arena, const char *root)
{
    static const char *const FOLDERS[] = {"targets/x86_64-linux", "targets/sbsa-linux"};
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        if (file_exists(arena_format(arena, "%s/%s/include/cuda_runtime.h", root, FOLDERS[i])))
            return arena_format(arena, "%s/%s/include", root, FOLDERS[i]);
    return arena_format(arena, "%s/include", root);
}

/* A toolkit may be put together from links, while the files of sites go by their real paths. */
static const char *find_real_headers(struct arena *arena, const char *headers)
{
    const char *real = file_real_path(arena, arena_format(arena, "%s/cuda_runtime.h", headers));
    return arena_format(arena, "%s/", real ? file_folder(arena, real) : headers);
}

static const char *identify(struct arena *arena, const struct toolkit *toolkit)
{
    const char *parts[] = {toolkit->nvcc, toolkit->ptxas, toolkit->nvrtc};
    struct text identity = {.arena = arena};
    text_format(&identity, "texcost " TEXCOST_VERSION);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct stat status;
        if (parts[i] && stat(parts[i], &status) == 0)
            text_format(&identity, "\n%s %lld %lld.%ld", parts[i], (long long)status.st_size,
                        (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
    return text_string(&identity);
}

static const char *cache_folder(struct arena *arena)
{
    if (setting("TEXCOST_CACHE_DIR"))
        return setting("TEXCOST_CACHE_DIR");
    if (setting("XDG_CACHE_HOME"))
        return arena_format(arena, "%s/texcost", setting("XDG_CACHE_HOME"));
    if (setting("HOME"))
        return arena_format(arena, "%s/.cache/texcost", setting("HOME"));
    return ".texcost-cache";
}

static bool is_conda(struct arena *arena, const char *root)
{
    return file_exists(arena_format(arena, "%s/conda-meta/history", root));
}

/* conda's nvcc runs its environment's gcc, but asks the first gcc on PATH for the version. */
static const char *path_for_nvcc(struct arena *arena, const char *root)
{
    const char *path = setting("PATH") ? setting("PATH") : "/usr/bin:/bin";
    return is_conda(arena, root) ? arena_format(arena, "PATH=%s/bin:%s", root, path) : NULL;
}

static bool is_complete(struct arena *arena, const char *root)
{
    return find_library(arena, root, NVRTC) && find_library(arena, root, CUPTI);
}

/* Many conda environments hold only the compilers, and must not hide a complete toolkit. */
static const char *choose(struct arena *arena, const char *const *roots, size_t count)
{
    const char *partial = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!has_compilers(arena, roots[i]))
            continue;
        if (is_complete(arena, roots[i]))
            return roots[i];
        partial = partial ? partial : roots[i];
    }
    return partial;
}

static const char *search(struct arena *arena, const char *executable)
{
    /* The conda package comes with a toolkit, whether its environment is active or not. */
    const char *prefix = file_folder(arena, file_folder(arena, executable));
    const char *roots[] = {
        is_conda(arena, prefix) ? prefix : NULL,
        root_on_path(arena),
        setting("CUDA_PATH"), /* environment modules set these two */
        setting("CUDA_ROOT"),
        setting("CONDA_PREFIX"),
        "/usr/local/cuda",
        TEXCOST_BUILD_TOOLKIT,
    };
    return choose(arena, roots, COUNT_OF(roots));
}

bool toolkit_find(struct arena *arena, struct toolkit *toolkit, struct error *err)
{
    const char *root = setting("CUDA_HOME");
    if (root && !has_compilers(arena, root))
        return error_set(err, ERROR_SYSTEM,
                         "no CUDA Toolkit in CUDA_HOME: %s has no bin/ptxas. Set CUDA_HOME to the "
                         "folder of a CUDA 12 or 13 toolkit, or unset it",
                         root);
    const char *executable = process_executable(arena);
    root = root ? root : search(arena, executable);
    root = root ? file_real_path(arena, root) : NULL;
    if (!root)
        return error_set(err, ERROR_SYSTEM,
                         "no CUDA Toolkit was found. texcost needs nvcc, NVRTC and CUPTI from CUDA "
                         "12 or 13. Load your cluster's module (module load cuda), or set "
                         "CUDA_HOME to a toolkit's folder, or run: conda install -c conda-forge "
                         "cuda-nvcc cuda-nvrtc cuda-cupti");
    *toolkit = (struct toolkit){
        .root = root,
        .nvcc = arena_format(arena, "%s/bin/nvcc", root),
        .nvcc_path = path_for_nvcc(arena, root),
        .ptxas = arena_format(arena, "%s/bin/ptxas", root),
        .headers = find_headers(arena, root),
        .nvrtc = find_library(arena, root, NVRTC),
        .cupti = find_library(arena, root, CUPTI),
        .executable = executable,
        .cache = cache_folder(arena),
        .timeout_s = DEFAULT_TIMEOUT_S,
    };
    toolkit->real_headers = find_real_headers(arena, toolkit->headers);
    toolkit->identity = identify(arena, toolkit);
    return true;
}

const char *toolkit_find_program(struct arena *arena, const struct toolkit *toolkit,
                                 const char *name)
{
    const char *path = getenv("PATH");
    struct span folders =
        span_of(arena_format(arena, "%s/bin:%s", toolkit->root, path ? path : ""));
    while (folders.length) {
        struct span folder = span_take_until(&folders, ':');
        const char *program = arena_format(arena, "%.*s/%s", SPAN_ARGS(folder), name);
        if (access(program, X_OK) == 0)
            return file_real_path(arena, program);
    }
    return NULL;
}

bool toolkit_owns(const struct toolkit *toolkit, const char *path)
{
    /* By name as well, for PTX that was made elsewhere. */
    static const char *const NAMES[] = {"__nv_", "texcost_prelude", "texcost_main",
                                        "texture_indirect_functions.h",
                                        "texture_fetch_functions.h"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (span_starts(span_of(file_name(path)), NAMES[i]))
            return true;
    struct span rest = span_of(path);
    if (span_starts(rest, "/usr/include/") || span_starts(rest, toolkit->real_headers))
        return true;
    if (!span_starts(rest, toolkit->root))
        return false;
    rest = span_skip(rest, strlen(toolkit->root));
    /* A conda environment has the host compiler's headers too. */
    return span_starts(rest, "/include/") || span_starts(rest, "/targets/") ||
           span_starts(rest, "/lib/gcc/");
}
