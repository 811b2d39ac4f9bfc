/* Usage: wrapped (runtime | private) (linked | apart) FATBIN...
 * Loads fat binaries as CUDA's runtime does, from wrappers in the program's own file, and launches
 * accumulate from the first, three times. With `linked`, the others are the objects that it was
 * linked from. With `private`, no callback shows the loading, as with the runtime of CUDA 11.
 * A file of PTX is loaded as it is. The kernel that $FIRST_KERNEL names is launched before. */
#include "../program.h"

#include <dlfcn.h>
#include <fatbinary_section.h>

enum { MOST_FILES = 4, LARGEST_FILE = 1 << 20 };

__attribute__((section(FATBIN_CONTROL_SECTION_NAME),
               used)) static __fatBinC_Wrapper_t wrappers[MOST_FILES];

static const void *contents_of(const char *path)
{
    char *contents = calloc(1, LARGEST_FILE);
    FILE *file = fopen(path, "rb");
    if (!contents || !file || !fread(contents, 1, LARGEST_FILE, file))
        exit(1);
    fclose(file);
    return contents;
}

int main(int argc, char **argv)
{
    static const void *objects[MOST_FILES];
    if (argc < 4 || argc > 3 + MOST_FILES)
        return 1;
    for (int i = 0; i < argc - 3; i++) {
        wrappers[i] =
            (__fatBinC_Wrapper_t){FATBINC_MAGIC, FATBINC_VERSION, contents_of(argv[3 + i]), NULL};
        if (i)
            objects[i - 1] = wrappers[i].data;
    }
    if (strcmp(argv[2], "linked") == 0) {
        wrappers[0].version = FATBINC_LINK_VERSION;
        wrappers[0].filename_or_fatbins = (void *)objects;
    }
    CUmodule module = start(PTX_HEADING);
    __typeof__(cuModuleLoadData) *unseen = dlsym(RTLD_NEXT, "cuModuleLoadData");
    const void *code =
        *(const char *)wrappers->data == '.' ? (const void *)wrappers->data : wrappers;
    CHECK((strcmp(argv[1], "private") == 0 ? unseen : cuModuleLoadData)(&module, code));
    CUtexObject texture = new_texture();
    CUdeviceptr in = new_words(10), out = new_words(100);
    const char *first = getenv("FIRST_KERNEL");
    if (first)
        launch_accumulate(function_of(module, first), NULL, texture, in, out);
    for (int i = 0; i < 3; i++)
        launch_accumulate(function_of(module, "accumulate"), NULL, texture, in, out);
    print_words("out", out);
    return 0;
}
