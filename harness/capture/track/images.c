#include "capture/track/images.h"

#include "base/demangle.h"
#include "base/file.h"
#include "base/process.h"
#include "capture/track/callers.h"
#include "cubin/outline.h"
#include "ptx/parse.h"

#include <dirent.h>
#include <elf.h>
#include <fatbinary_section.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const size_t LARGEST_FILE = (size_t)1 << 31;
static const uint32_t FAT_MAGIC = 0xba55ed50;

struct fat_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
};

static struct span fat_binary(const void *code)
{
    struct fat_header header;
    memcpy(&header, code, sizeof header);
    return (struct span){code, header.header_bytes + header.body_bytes};
}

static void add_unit(struct arena *arena, struct image *image, size_t object, struct span text,
                     struct span options)
{
    struct unit *unit = ARENA_NEW(arena, struct unit, 1);
    *unit = (struct unit){
        .text = text, .assembler_options = span_copy(arena, options), .object = object};
    const char *target = span_find(text, ".target sm_");
    if (target) {
        char *suffix = NULL;
        unit->architecture = (int)strtol(target + strlen(".target sm_"), &suffix, 10);
        unit->suffix = *suffix;
    }
    LIST_PUSH(arena, &image->units, unit);
}

/* The driver too must tell a cubin's length from its header. */
static struct span elf_file(const void *code)
{
    Elf64_Ehdr header;
    memcpy(&header, code, sizeof header);
    size_t sections = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    size_t segments = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    return (struct span){code, sections > segments ? sections : segments};
}

static void add_cubin(struct arena *arena, struct image *image, struct span bytes)
{
    struct unit *unit = ARENA_NEW(arena, struct unit, 1);
    *unit = (struct unit){.text = bytes};
    LIST_PUSH(arena, &image->cubins, unit);
}

/* A wrapper and what it points at are part of the program's own file, so they need no copy.
 * After linking device code, only the objects that went into the link have PTX. */
static void add_wrapped(struct arena *arena, struct image *image,
                        const __fatBinC_Wrapper_t *wrapper)
{
    LIST_PUSH(arena, &image->packed, fat_binary(wrapper->data));
    if (wrapper->version == FATBINC_LINK_VERSION)
        for (const void *const *each = wrapper->filename_or_fatbins; each && *each; each++)
            LIST_PUSH(arena, &image->packed, fat_binary(*each));
}

struct image *image_create(struct arena *arena, const void *code)
{
    struct image *image = ARENA_NEW(arena, struct image, 1);
    uint32_t magic = 0;
    memcpy(&magic, code, sizeof magic);
    image->built_ns = callers_built_ns(code);
    if (magic == FATBINC_MAGIC) {
        add_wrapped(arena, image, code);
    } else if (magic == FAT_MAGIC) {
        size_t bytes = fat_binary(code).length;
        LIST_PUSH(arena, &image->packed, (struct span){arena_copy(arena, code, bytes), bytes});
    } else if (memcmp(code, ELFMAG, SELFMAG) == 0) {
        size_t bytes = elf_file(code).length;
        add_cubin(arena, image, (struct span){arena_copy(arena, code, bytes), bytes});
    } else {
        add_unit(arena, image, 0, span_of(span_copy(arena, span_of(code))), (struct span){0});
    }
    return image;
}

struct image *image_from_file(struct arena *arena, const char *path)
{
    struct span contents;
    struct error err;
    if (file_read(arena, path, LARGEST_FILE, &contents, &err)) {
        struct image *image = image_create(arena, contents.at);
        image->built_ns = file_written_ns(path);
        return image;
    }
    struct image *image = ARENA_NEW(arena, struct image, 1);
    image->problem = arena_format(arena, "%s", err.text);
    return image;
}

/* Asking for a library's module loads it, so ask only those that have the kernel. */
static bool library_holds(const struct tracker *tracker, CUlibrary library, CUmodule module,
                          const char *symbol)
{
    CUkernel kernel = NULL;
    CUmodule own = NULL;
    return tracker->driver.cuLibraryGetKernel(&kernel, library, symbol) == CUDA_SUCCESS &&
           tracker->driver.cuLibraryGetModule(&own, library) == CUDA_SUCCESS && own == module;
}

struct image *image_of(const struct tracker *tracker, CUmodule module, const char *symbol)
{
    for (size_t i = tracker->images.count; i-- > 0;) {
        struct image *image = tracker->images.items[i];
        if (image->owner == module ||
            (image->owner && image->is_library &&
             library_holds(tracker, (CUlibrary)image->owner, module, symbol)))
            return image;
    }
    return NULL;
}

/* cuobjdump prints a heading and some settings before each part of a fat binary. */
static void add_listing(struct arena *arena, struct image *image, size_t object,
                        struct span listing)
{
    static const char OPTIONS[] = "\nptxasOptions =";
    image->has_lto |= span_find(listing, "Fatbin nvvm code:") != NULL;
    for (const char *start; (start = span_find(listing, "Fatbin ptx code:"));) {
        listing = span_between(start, span_end(listing));
        const char *end = span_find(listing, "\nFatbin ");
        struct span part = span_between(start, end ? end : span_end(listing));
        listing = span_skip(listing, part.length);
        const char *text = span_find(part, "\n.version"), *setting = span_find(part, OPTIONS);
        struct span options = {0};
        if (text && setting && setting < text)
            options = span_between(setting + strlen(OPTIONS), text);
        if (text)
            add_unit(arena, image, object, span_between(text + 1, span_end(part)),
                     span_trim(span_take_until(&options, '\n')));
    }
}

/* Runs it in an empty folder, where it writes what it extracts, and gives what it printed. */
static bool run_cuobjdump(const struct tracker *tracker, const char *folder, const char *option,
                          struct span packed, struct span *listing, struct error *err)
{
    struct arena *arena = tracker->arena;
    if (!tracker->settings.cuobjdump)
        return error_set(err, ERROR_SYSTEM, "no-cuobjdump");
    const char *output = arena_format(arena, "%s/listing", folder);
    file_remove_tree(folder);
    if (!file_write(arena_format(arena, "%s/code.fatbin", folder), packed, err))
        return false;
    int file = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const char *argv[] = {tracker->settings.cuobjdump, option, "code.fatbin", NULL};
    struct process_request request = {
        .argv = argv, .folder = folder, .descriptors = {-1, file, file, -1}};
    pid_t pid = process_start(arena, &request, err);
    close(file);
    if (pid < 0)
        return false;
    struct process_ending ending = process_wait(pid);
    return file_read(arena, output, LARGEST_FILE, listing, err) &&
           (!(ending.status || ending.signal) ||
            error_set(err, ERROR_SYSTEM, "%s failed: %.200s", argv[0], listing->at));
}

static const char *work_folder(const struct tracker *tracker)
{
    return arena_format(tracker->arena, "%s/unpacked-%d", tracker->settings.folder, getpid());
}

static void read_ptx(const struct tracker *tracker, struct image *image)
{
    struct error err;
    struct span listing = {0};
    LIST_EACH (packed, &image->packed) {
        if (run_cuobjdump(tracker, work_folder(tracker), "--dump-ptx", *packed, &listing, &err))
            add_listing(tracker->arena, image, (size_t)(packed - image->packed.items), listing);
        else
            image->problem = arena_format(tracker->arena, "%s", err.text);
    }
    image->has_read_ptx = true;
}

/* Only the first fat binary counts: any others are the objects that were linked to make it.
 * cuobjdump fails if it finds no cubin, and read_ptx has met any other failure already. */
static void read_cubins(const struct tracker *tracker, struct image *image, int architecture)
{
    struct arena *arena = tracker->arena;
    const char *folder = work_folder(tracker);
    struct error ignored;
    struct span listing, bytes;
    image->has_read_cubins = true;
    if (!image->packed.count ||
        !run_cuobjdump(tracker, folder,
                       arena_format(arena, "--extract-elf=.sm_%d", architecture / 10),
                       image->packed.items[0], &listing, &ignored))
        return;
    DIR *extracted = opendir(folder);
    for (struct dirent *entry; extracted && (entry = readdir(extracted));)
        if (span_ends(span_of(entry->d_name), ".cubin") &&
            file_read(arena, arena_format(arena, "%s/%s", folder, entry->d_name), LARGEST_FILE,
                      &bytes, &ignored))
            add_cubin(arena, image, bytes);
    if (extracted)
        closedir(extracted);
}

/* Static and anonymous names carry a hash that differs from one build to the next. */
static const struct function *find_kernel(struct arena *arena, const struct module *module,
                                          const char *symbol, bool other_build)
{
    const struct ptx_symbol *found = module_find(module, span_of(symbol));
    if (found || !other_build)
        return found ? found->function : NULL;
    const char *signature = demangle_signature(arena, span_of(symbol));
    LIST_EACH (function, &module->functions)
        if (function->is_kernel && function->body.at &&
            strcmp(demangle_signature(arena, function->name), signature) == 0)
            return function;
    return NULL;
}

/* By the table of CUDA's programming guide. 10.1 was later renamed 11.0. */
static int family_of(int architecture)
{
    return architecture == 101 ? 11 : architecture / 10;
}

static bool suits(const struct unit *unit, int architecture)
{
    if (unit->suffix == 'a')
        return unit->architecture == architecture;
    return unit->architecture <= architecture &&
           (unit->suffix != 'f' || family_of(unit->architecture) == family_of(architecture));
}

/* Higher is better, and 0 will not do. Of PTX that suits the GPU, the driver takes the newest and
 * most specific. Of the rest, the oldest and plainest is the likeliest to assemble for it. */
static int rank(const struct unit *unit, struct ptx_choice choice)
{
    enum { SUITS = 1 << 20 };
    int specificity = unit->suffix == 'a' ? 2 : unit->suffix == 'f';
    if (suits(unit, choice.architecture))
        return SUITS + 3 * unit->architecture + specificity;
    return choice.takes_unfit ? SUITS - 1 - 3 * unit->architecture - specificity : 0;
}

static bool parse_unit(struct arena *arena, struct image *image, struct unit *unit)
{
    struct error err;
    if (!unit->module.text.at && !module_parse(arena, unit->text, &unit->module, &err)) {
        image->problem = arena_format(arena, "%s", err.text);
        unit->is_unreadable = true;
    }
    return !unit->is_unreadable;
}

const struct function *image_find(const struct tracker *tracker, struct image *image,
                                  const char *symbol, struct ptx_choice choice,
                                  const struct unit **unit)
{
    if (!image->has_read_ptx)
        read_ptx(tracker, image);
    bool is_source = image == &tracker->source;
    const struct function *best = NULL;
    LIST_EACH (each, &image->units) {
        struct unit *candidate = *each;
        if (!is_source && (rank(candidate, choice) <= (best ? rank(*unit, choice) : 0) ||
                           !span_find(candidate->text, symbol)))
            continue;
        const struct function *kernel =
            parse_unit(tracker->arena, image, candidate)
                ? find_kernel(tracker->arena, &candidate->module, symbol, is_source)
                : NULL;
        if (kernel) {
            best = kernel;
            *unit = candidate;
        }
    }
    return best;
}

const struct unit *image_object(const struct tracker *tracker, struct image *image, size_t object,
                                struct ptx_choice choice)
{
    struct unit *best = NULL;
    LIST_EACH (each, &image->units)
        if ((*each)->object == object && rank(*each, choice) > (best ? rank(best, choice) : 0))
            best = *each;
    return best && parse_unit(tracker->arena, image, best) ? best : NULL;
}

static bool open_cubin(struct arena *arena, struct unit *unit, struct error *err)
{
    struct cubin *cubin = ARENA_NEW(arena, struct cubin, 1);
    if (!cubin_read(arena, unit->text, cubin, err) ||
        !outline_read(arena, cubin, &unit->module, err))
        return false;
    unit->cubin = cubin;
    unit->architecture = cubin->arch;
    return true;
}

const struct function *image_find_cubin(const struct tracker *tracker, struct image *image,
                                        const char *symbol, int architecture,
                                        const struct unit **unit)
{
    struct error err;
    if (!image->has_read_cubins)
        read_cubins(tracker, image, architecture);
    const struct function *best = NULL;
    LIST_EACH (each, &image->cubins) {
        struct unit *candidate = *each;
        if (!candidate->cubin && !open_cubin(tracker->arena, candidate, &err)) {
            image->problem = arena_format(tracker->arena, "%s", err.text);
            continue;
        }
        const struct function *kernel = find_kernel(NULL, &candidate->module, symbol, false);
        if (kernel && cubin_runs_on(candidate->cubin, architecture) &&
            (!best || candidate->architecture > (*unit)->architecture)) {
            best = kernel;
            *unit = candidate;
        }
    }
    return best;
}
