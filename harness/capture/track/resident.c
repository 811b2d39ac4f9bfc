#include "capture/track/resident.h"

#include "capture/track/images.h"

#include <fatbinary_section.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Larger files, such as PyTorch's, have so much code that unpacking it would take minutes. */
static const off_t LARGEST_FILE = 256 << 20;

struct search {
    struct arena *arena;
    const char *symbol;
    LIST(const __fatBinC_Wrapper_t *) wrappers;
};

static bool read_header(struct span file, size_t offset, void *header, size_t bytes)
{
    if (offset > file.length || bytes > file.length - offset)
        return false;
    memcpy(header, file.at + offset, bytes);
    return true;
}

/* All zeros if there is none. */
static Elf64_Shdr find_section(struct span file, const char *name)
{
    Elf64_Ehdr elf;
    Elf64_Shdr names, section;
    if (!read_header(file, 0, &elf, sizeof elf) ||
        !read_header(file, elf.e_shoff + elf.e_shstrndx * sizeof names, &names, sizeof names))
        return (Elf64_Shdr){0};
    for (size_t i = 0; i < elf.e_shnum; i++) {
        if (!read_header(file, elf.e_shoff + i * sizeof section, &section, sizeof section))
            break;
        struct span rest = span_skip(span_skip(file, names.sh_offset), section.sh_name);
        if (span_starts(rest, name) && span_is(span_take_until(&rest, '\0'), name))
            return section;
    }
    return (Elf64_Shdr){0};
}

/* A file registers each kernel by a string. One that has a newer runtime inside it, as NVIDIA's
 * libraries do, is passed over: callbacks show what that loads. */
static bool may_have_kernel(struct span file, const char *symbol)
{
    Elf64_Shdr section = find_section(file, ".rodata");
    struct span strings = span_skip(file, section.sh_offset);
    strings.length = strings.length < section.sh_size ? strings.length : section.sh_size;
    return span_find(strings, symbol) && !span_find(strings, "cuLibraryUnload");
}

/* The file may have been replaced since it was loaded, so its word is not enough. */
static bool is_loaded(const struct dl_phdr_info *object, const Elf64_Shdr *section)
{
    for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD && section->sh_size <= part->p_memsz &&
            section->sh_addr - part->p_vaddr <= part->p_memsz - section->sh_size)
            return section->sh_addr % _Alignof(__fatBinC_Wrapper_t) == 0;
    return false;
}

/* Empty if it cannot be mapped, or is too large. */
static struct span map_file(const char *path)
{
    struct stat status = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (struct span){0};
    void *start = fstat(descriptor, &status) == 0 && status.st_size <= LARGEST_FILE
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                      : MAP_FAILED;
    close(descriptor);
    return start == MAP_FAILED ? (struct span){0} : (struct span){start, (size_t)status.st_size};
}

static int search_file(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    struct span file = map_file(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe");
    Elf64_Shdr section = find_section(file, FATBIN_CONTROL_SECTION_NAME);
    if (section.sh_size && is_loaded(object, &section) && may_have_kernel(file, search->symbol)) {
        const __fatBinC_Wrapper_t *wrappers = (const void *)(object->dlpi_addr + section.sh_addr);
        for (size_t i = 0; i < section.sh_size / sizeof *wrappers; i++)
            if (wrappers[i].magic == FATBINC_MAGIC)
                LIST_PUSH(search->arena, &search->wrappers, &wrappers[i]);
    }
    if (file.at)
        munmap((void *)file.at, file.length);
    return 0;
}

/* Such an object is reached through the image that it was linked into. */
static bool was_linked(const struct search *search, const __fatBinC_Wrapper_t *object)
{
    LIST_EACH (wrapper, &search->wrappers)
        if ((*wrapper)->version == FATBINC_LINK_VERSION)
            for (const void *const *each = (*wrapper)->filename_or_fatbins; each && *each; each++)
                if (*each == object->data)
                    return true;
    return false;
}

/* A wrapper is its image's owner. After dlclose, another file's may come to lie at its address. */
static struct image *image_for(struct arena *arena, struct tracker *tracker,
                               const __fatBinC_Wrapper_t *wrapper)
{
    struct span packed = image_create(arena, wrapper)->packed.items[0];
    LIST_EACH (known, &tracker->images)
        if ((*known)->owner == wrapper && (*known)->packed.count &&
            (*known)->packed.items[0].at == packed.at &&
            (*known)->packed.items[0].length == packed.length)
            return *known;
    struct image *image = image_create(tracker->arena, wrapper);
    image->owner = wrapper;
    LIST_PUSH(tracker->arena, &tracker->images, image);
    return image;
}

image_list resident_images(struct arena *arena, struct tracker *tracker, const char *symbol)
{
    struct search search = {.arena = arena, .symbol = symbol};
    image_list images = {0};
    dl_iterate_phdr(search_file, &search);
    LIST_EACH (wrapper, &search.wrappers)
        if (!was_linked(&search, *wrapper))
            LIST_PUSH(arena, &images, image_for(arena, tracker, *wrapper));
    return images;
}
