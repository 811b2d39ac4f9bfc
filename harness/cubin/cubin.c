#include "cubin/cubin.h"

#include "cubin/encoding.h"
#include "ptx/needs.h"

#include <elf.h>
#include <string.h>

/* NVIDIA's additions to ELF, as nvdisasm shows them. */
enum { SECTION_INFO = SHT_LOPROC, SECTION_CALL_GRAPH = SHT_LOPROC + 1, SYMBOL_IS_KERNEL = 0x10 };

/* Later files keep the architecture in the second byte of e_flags, and not in the first. */
enum { LAST_OLD_ABI = 7 };

/* A record of an info section has a format, an attribute, and 16 bits: a value, or else the length
 * of what follows. */
enum { FORMAT_SIZED = 4 };
enum {
    ATTRIBUTE_MAX_BLOCK = 0x05,
    ATTRIBUTE_PARAMS_PLACE = 0x0a,
    ATTRIBUTE_REQUIRED_BLOCK = 0x10,
    ATTRIBUTE_FRAME_BYTES = 0x11,
    ATTRIBUTE_PARAM = 0x17,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_PARAM_OF_MANY_BYTES = 0x45,
};

/* The call graph is pairs of symbols, in parts that each start with a pair of 0 and one of these.
 */
enum { PART_CALLS = -1, PART_POINTER_TARGETS = -2, PART_POINTER_CALLS = -3 };

/* From sm_90 on, a kernel's section of shared memory starts with what the system reserves. */
enum { RESERVED_SHARED_BYTES = 1024, FIRST_ARCH_THAT_RESERVES = 90 };

enum { MOST_PARAM_BYTES = 32764, LONGEST_NAME = 1 << 16 };

struct section {
    Elf64_Shdr header;
    struct span name, bytes;
    size_t function; /* that it holds the code of, counted from 1; or 0 */
};

struct reader {
    struct arena *arena;
    struct cubin *cubin;
    LIST(struct section) sections;
    struct span symbols, names;
};

/* Copies the item of that index. False if it lies past the end. */
static bool read_item(struct span bytes, size_t index, void *item, size_t size)
{
    if (index >= bytes.length / size)
        return false;
    memcpy(item, bytes.at + index * size, size);
    return true;
}

/* Empty if the table does not hold its terminator. */
static struct span string_at(struct span table, size_t offset)
{
    if (offset >= table.length)
        return (struct span){0};
    size_t room = table.length - offset;
    const char *end = memchr(table.at + offset, 0, room < LONGEST_NAME ? room : LONGEST_NAME);
    return end ? span_between(table.at + offset, end) : (struct span){0};
}

static struct section *section_at(const struct reader *reader, size_t index)
{
    return index && index < reader->sections.count ? &reader->sections.items[index] : NULL;
}

static bool read_sections(struct reader *reader, const Elf64_Ehdr *header)
{
    struct span image = reader->cubin->image;
    if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shoff > image.length)
        return false;
    for (size_t i = 0; i < header->e_shnum; i++) {
        struct section *section = LIST_ADD(reader->arena, &reader->sections);
        Elf64_Shdr *own = &section->header;
        if (!read_item(span_skip(image, header->e_shoff), i, own, sizeof *own))
            return false;
        /* Of NVIDIA's other types, some take no room in the file. */
        if (own->sh_type == SHT_NOBITS || own->sh_type > SECTION_CALL_GRAPH)
            continue;
        if (own->sh_offset > image.length || own->sh_size > image.length - own->sh_offset)
            return false;
        section->bytes = (struct span){image.at + own->sh_offset, own->sh_size};
    }
    const struct section *names = section_at(reader, header->e_shstrndx);
    if (!names)
        return false;
    LIST_EACH (section, &reader->sections) {
        section->name = string_at(names->bytes, section->header.sh_name);
        reader->cubin->is_translatable |= span_starts(section->name, ".nv.capmerc");
        const struct section *strings = section_at(reader, section->header.sh_link);
        if (section->header.sh_type == SHT_SYMTAB && strings) {
            reader->symbols = section->bytes;
            reader->names = strings->bytes;
        }
    }
    return reader->symbols.length > 0;
}

static bool is_relocated(const struct reader *reader, const Elf64_Sym *symbol)
{
    LIST_EACH (section, &reader->sections) {
        Elf64_Word type = section->header.sh_type;
        if ((type != SHT_REL && type != SHT_RELA) || section->header.sh_info != symbol->st_shndx)
            continue;
        Elf64_Rela entry;
        size_t size = type == SHT_REL ? sizeof(Elf64_Rel) : sizeof entry;
        for (size_t i = 0; read_item(section->bytes, i, &entry, size); i++)
            if (entry.r_offset - symbol->st_value < symbol->st_size)
                return true;
    }
    return false;
}

static bool add_variable(struct reader *reader, const Elf64_Sym *symbol, struct span name,
                         const struct section *section)
{
    /* Users' constants are in bank 3. The others hold parameters and the compiler's own. */
    bool is_constant = span_is(section->name, ".nv.constant3");
    if (!is_constant && !span_starts(section->name, ".nv.global"))
        return true;
    if (symbol->st_value > section->header.sh_size ||
        symbol->st_size > section->header.sh_size - symbol->st_value)
        return false;
    struct cubin_variable variable = {.symbol = name.at,
                                      .bytes = symbol->st_size,
                                      .is_constant = is_constant,
                                      .holds_addresses = is_relocated(reader, symbol)};
    variable.initialized = variable.holds_addresses;
    for (size_t i = 0; section->bytes.length && i < symbol->st_size; i++)
        variable.initialized |= section->bytes.at[symbol->st_value + i] != 0;
    LIST_PUSH(reader->arena, &reader->cubin->variables, variable);
    return true;
}

static bool read_symbols(struct reader *reader)
{
    struct cubin *cubin = reader->cubin;
    Elf64_Sym symbol;
    for (size_t i = 0; read_item(reader->symbols, i, &symbol, sizeof symbol); i++) {
        struct section *section = section_at(reader, symbol.st_shndx);
        struct span name = string_at(reader->names, symbol.st_name);
        if (!section || !name.length || !symbol.st_size)
            continue;
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT &&
            !add_variable(reader, &symbol, name, section))
            return false;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_value || section->function)
            continue;
        LIST_PUSH(reader->arena, &cubin->functions,
                  (struct cubin_function){.symbol = name.at,
                                          .symbol_index = i,
                                          .code = section->bytes,
                                          .is_kernel = symbol.st_other & SYMBOL_IS_KERNEL});
        section->function = cubin->functions.count;
    }
    return true;
}

static struct cubin_function *function_in(const struct reader *reader, size_t section_index)
{
    const struct section *section = section_at(reader, section_index);
    return section && section->function ? &reader->cubin->functions.items[section->function - 1]
                                        : NULL;
}

/* NULL for a function that lies within another's code, or that the cubin does not define. */
static struct cubin_function *function_of(const struct reader *reader, size_t symbol_index)
{
    Elf64_Sym symbol;
    return read_item(reader->symbols, symbol_index, &symbol, sizeof symbol) && !symbol.st_value
               ? function_in(reader, symbol.st_shndx)
               : NULL;
}

/* Records come in any order. */
static bool set_param(struct arena *arena, struct cubin_function *kernel, size_t number,
                      struct cubin_param param)
{
    if (number >= MOST_PARAM_BYTES)
        return false;
    while (kernel->params.count <= number)
        LIST_PUSH(arena, &kernel->params, (struct cubin_param){0});
    kernel->params.items[number] = param;
    return true;
}

/* `owner` is NULL in the section for the whole cubin, whose records start with a symbol. */
static bool read_attribute(struct reader *reader, struct cubin_function *owner, int attribute,
                           struct span value)
{
    uint32_t words[3] = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        read_item(value, i, &words[i], sizeof *words);
    if (!owner) {
        struct cubin_function *function = function_of(reader, words[0]);
        if (function && attribute == ATTRIBUTE_REGISTERS)
            function->registers = words[1];
        if (function && attribute == ATTRIBUTE_FRAME_BYTES)
            function->stack_bytes = words[1];
    } else if (attribute == ATTRIBUTE_PARAMS_PLACE) {
        owner->params_start = words[1] & 0xffff;
    } else if (attribute == ATTRIBUTE_MAX_BLOCK) {
        memcpy(owner->max_block, words, sizeof words);
    } else if (attribute == ATTRIBUTE_REQUIRED_BLOCK) {
        memcpy(owner->required_block, words, sizeof words);
    } else if (attribute == ATTRIBUTE_PARAM || attribute == ATTRIBUTE_PARAM_OF_MANY_BYTES) {
        size_t bytes = attribute == ATTRIBUTE_PARAM ? words[2] >> 18 : words[2] & 0xffff;
        return set_param(reader->arena, owner, words[1] & 0xffff,
                         (struct cubin_param){words[1] >> 16, bytes});
    }
    return true;
}

static bool read_info(struct reader *reader, const struct section *section)
{
    struct cubin_function *owner = function_in(reader, section->header.sh_info);
    struct {
        uint8_t format, attribute;
        uint16_t length;
    } head;
    for (struct span rest = section->bytes; read_item(rest, 0, &head, sizeof head);) {
        rest = span_skip(rest, sizeof head);
        if (head.format != FORMAT_SIZED)
            continue;
        if (head.length > rest.length ||
            !read_attribute(reader, owner, head.attribute, (struct span){rest.at, head.length}))
            return false;
        rest = span_skip(rest, head.length);
    }
    return true;
}

/* Of a function that the driver has yet to supply, unless it is one that texcost knows. */
static const char *unknown_name(const struct reader *reader, size_t symbol_index)
{
    Elf64_Sym symbol;
    if (!read_item(reader->symbols, symbol_index, &symbol, sizeof symbol) || symbol.st_shndx)
        return NULL;
    struct span name = string_at(reader->names, symbol.st_name);
    return needs_is_system_call(name) ? NULL : name.at;
}

static void read_calls(struct reader *reader, struct span graph)
{
    int32_t pair[2], part = PART_CALLS;
    for (size_t i = 0; read_item(graph, i, pair, sizeof pair); i++) {
        struct cubin_function *caller = function_of(reader, (uint32_t)pair[0]);
        const struct cubin_function *callee = function_of(reader, (uint32_t)pair[1]);
        if (!pair[0])
            part = pair[1];
        else if (part == PART_POINTER_TARGETS)
            reader->cubin->has_pointer_targets = true;
        else if (caller && part == PART_POINTER_CALLS)
            caller->calls_pointers = true;
        else if (caller && callee && part == PART_CALLS)
            LIST_PUSH(reader->arena, &caller->callees,
                      (size_t)(callee - reader->cubin->functions.items));
        else if (caller && part == PART_CALLS && !caller->unknown_callee)
            caller->unknown_callee = unknown_name(reader, (uint32_t)pair[1]);
    }
}

static void read_shared(struct reader *reader, const struct section *section)
{
    struct cubin_function *owner = function_in(reader, section->header.sh_info);
    size_t reserved = reader->cubin->arch >= FIRST_ARCH_THAT_RESERVES ? RESERVED_SHARED_BYTES : 0;
    if (owner && section->header.sh_size > reserved)
        owner->shared_bytes = section->header.sh_size - reserved;
}

static bool has_orderly_params(const struct cubin_function *function)
{
    size_t end = 0;
    LIST_EACH (param, &function->params) {
        if (!param->bytes || param->offset < end)
            return false;
        end = param->offset + param->bytes;
    }
    return end <= MOST_PARAM_BYTES;
}

static bool read_details(struct reader *reader)
{
    LIST_EACH (section, &reader->sections) {
        if (section->header.sh_type == SECTION_INFO && !read_info(reader, section))
            return false;
        if (section->header.sh_type == SECTION_CALL_GRAPH)
            read_calls(reader, section->bytes);
        if (span_starts(section->name, ".nv.shared."))
            read_shared(reader, section);
    }
    LIST_EACH (function, &reader->cubin->functions)
        if (!has_orderly_params(function))
            return false;
    return true;
}

bool cubin_read(struct arena *arena, struct span image, struct cubin *cubin, struct error *err)
{
    Elf64_Ehdr header;
    if (!read_item(image, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_machine != EM_CUDA)
        return error_set(err, ERROR_INPUT,
                         "this is not a cubin. `nvcc -cubin` makes one, and `cuobjdump -xelf all` "
                         "takes them out of a program");
    if (header.e_type != ET_EXEC)
        return error_set(err, ERROR_INPUT,
                         "this cubin is relocatable, and cannot run until nvlink has linked it");
    unsigned shift = header.e_ident[EI_ABIVERSION] > LAST_OLD_ABI ? 8 : 0;
    *cubin = (struct cubin){.image = image, .arch = (int)(header.e_flags >> shift & 0xff)};
    struct reader reader = {.arena = arena, .cubin = cubin};
    return (read_sections(&reader, &header) && read_symbols(&reader) && read_details(&reader)) ||
           error_set(err, ERROR_INPUT, "this cubin is damaged or cut short");
}

const struct cubin_function *cubin_kernel(const struct cubin *cubin, struct span symbol)
{
    LIST_EACH (function, &cubin->functions)
        if (function->is_kernel && span_is(symbol, function->symbol))
            return function;
    return NULL;
}

index_list cubin_reach(struct arena *arena, const struct cubin *cubin,
                       const struct cubin_function *kernel)
{
    bool *is_listed = ARENA_NEW(arena, bool, cubin->functions.count), all_are_pending = false;
    index_list pending = {0}, reached = {0};
    LIST_PUSH(arena, &pending, (size_t)(kernel - cubin->functions.items));
    for (size_t next = 0; next < pending.count; next++) {
        const struct cubin_function *function = &cubin->functions.items[pending.items[next]];
        if (is_listed[pending.items[next]])
            continue;
        is_listed[pending.items[next]] = true;
        LIST_PUSH(arena, &reached, pending.items[next]);
        LIST_EACH (callee, &function->callees)
            LIST_PUSH(arena, &pending, *callee);
        if (!function->calls_pointers || all_are_pending)
            continue;
        all_are_pending = true;
        for (size_t i = 0; i < cubin->functions.count; i++)
            if (!cubin->functions.items[i].is_kernel)
                LIST_PUSH(arena, &pending, i);
    }
    return reached;
}

long cubin_count_fetches(const struct cubin *cubin, const struct cubin_function *kernel)
{
    if (!encoding_is_known(cubin->arch))
        return -1;
    struct arena *scratch = arena_create();
    index_list reached = cubin_reach(scratch, cubin, kernel);
    size_t fetches = 0;
    LIST_EACH (index, &reached)
        fetches += encoding_count_fetches(cubin->functions.items[*index].code);
    arena_destroy(scratch);
    return (long)fetches;
}

bool cubin_runs_on(const struct cubin *cubin, int arch)
{
    return cubin->arch / 10 == arch / 10 && cubin->arch <= arch;
}
