#include "capture/track/other_tools.h"

#include "base/file.h"

#include <link.h>

static bool needs_cupti(const ElfW(Dyn) * entries, ElfW(Addr) base)
{
    ElfW(Addr) names = 0;
    for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; entry++)
        names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
    /* The loader has added the base, unless the section is read-only. */
    names += names < base ? base : 0;
    for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            span_starts(span_of((const char *)names + entry->d_un.d_val), "libcupti"))
            return true;
    return false;
}

static int visit(struct dl_phdr_info *library, size_t size, void *found)
{
    (void)size;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_DYNAMIC &&
            needs_cupti((const ElfW(Dyn) *)(library->dlpi_addr + segment->p_vaddr),
                        library->dlpi_addr)) {
            *(const char **)found = *library->dlpi_name ? file_name(library->dlpi_name) : "itself";
            return 1;
        }
    }
    return 0;
}

const char *other_tools_find(void)
{
    const char *found = NULL;
    dl_iterate_phdr(visit, (void *)&found);
    return found;
}
