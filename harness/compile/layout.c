#include "compile/layout.h"

#include <ctype.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <libelf.h>
#include <stdlib.h>
#include <string.h>

/* Types that nest deeper are opaque, which bounds the recursion here and in what walks them. */
enum { MAX_NESTING = 32, KNOWN_BUCKETS = 1024 };

struct known_type {
    Dwarf_Off offset;
    const struct type *type;
};

struct reader {
    struct arena *arena;
    /* Each type is read once: a struct of two structs of two structs... stays linear. */
    LIST(struct known_type) known[KNOWN_BUCKETS];
};

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0 ? value : 0;
}

/* The entry's type in *result, or NULL for void. */
static Dwarf_Die *type_of(Dwarf_Die *die, Dwarf_Die *result)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), result);
}

static const char *keep(struct reader *reader, const char *text)
{
    return text ? arena_copy(reader->arena, text, strlen(text)) : "";
}

#define EACH_CHILD(child, parent)                                                                  \
    for (int end = dwarf_child(parent, &(child)); end == 0;                                        \
         end = dwarf_siblingof(&(child), &(child)))

/* The compiler mangles scoped names: `_ZN2ns4Mode4FASTE` gives `FAST`. */
static const char *unqualified(struct reader *reader, const char *name)
{
    if (!name || strncmp(name, "_ZN", 3) != 0)
        return keep(reader, name);
    const char *last = name;
    size_t last_length = strlen(name);
    for (const char *at = name + 3; *at;) {
        if (isdigit((unsigned char)*at)) {
            char *start = NULL;
            size_t length = strtoul(at, &start, 10);
            last = start;
            last_length = strnlen(start, length);
            at = start + last_length;
        } else if (*at == 'L' && islower((unsigned char)at[1])) {
            at += strcspn(at, "E"); /* a template's literal argument */
        } else if (*at == 'S' && isdigit((unsigned char)at[1])) {
            at += strcspn(at, "_"); /* a substitution */
        } else {
            at++;
        }
    }
    return arena_copy(reader->arena, last, last_length);
}

static enum type_kind base_kind(Dwarf_Word encoding)
{
    switch (encoding) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return TYPE_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        return TYPE_UNSIGNED;
    case DW_ATE_float:
        return TYPE_FLOAT;
    case DW_ATE_boolean:
        return TYPE_BOOL;
    default:
        return TYPE_OPAQUE;
    }
}

static size_t member_offset(Dwarf_Die *member)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_attr(member, DW_AT_data_member_location, &attribute) &&
        dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1)
        return operations[0].number;
    return 0;
}

/* DWARF 2 counts a bit-field's offset from the highest bit of its storage unit. */
static void place_bits(Dwarf_Die *member, struct field *field)
{
    Dwarf_Word bits = number_of(member, DW_AT_bit_size);
    if (bits == 0)
        return;
    Dwarf_Word unit_end = 8 * (field->offset + number_of(member, DW_AT_byte_size));
    Dwarf_Word first = unit_end - number_of(member, DW_AT_bit_offset) - bits;
    field->offset = first / 8;
    field->bit_offset = (unsigned)(first % 8);
    field->bit_size = (unsigned)bits;
}

static void read_enumerators(struct reader *reader, Dwarf_Die *die, struct type *type)
{
    Dwarf_Die child;
    EACH_CHILD(child, die)
    {
        Dwarf_Attribute attribute;
        Dwarf_Sword value = 0;
        if (dwarf_formsdata(dwarf_attr(&child, DW_AT_const_value, &attribute), &value) == 0)
            *LIST_ADD(reader->arena, &type->enumerators) =
                (struct enumerator){unqualified(reader, dwarf_diename(&child)), value};
    }
}

/* These recurse: types are trees, and MAX_NESTING bounds the depth. */

/* A `shallow` type has no fields, which is what breaks the cycles that pointers make. */
static const struct type *read_type(struct reader *reader, Dwarf_Die *die, int depth, bool shallow);

static const struct type *read_type_of(struct reader *reader, Dwarf_Die *die, int depth,
                                       bool shallow)
{
    Dwarf_Die target;
    return read_type(reader, type_of(die, &target), depth, shallow);
}

static void read_members(struct reader *reader, Dwarf_Die *die, struct type *type, int depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, die)
    {
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_hasattr(&child, DW_AT_declaration))
            continue;
        struct field member = {.name = keep(reader, dwarf_diename(&child)),
                               .offset = member_offset(&child),
                               .type = read_type_of(reader, &child, depth + 1, false)};
        place_bits(&child, &member);
        /* NVIDIA's front end writes a base class as a member named __b_<class>. */
        bool merges = !member.name[0] || strncmp(member.name, "__b_", 4) == 0;
        if (!merges) {
            *LIST_ADD(reader->arena, &type->fields) = member;
            continue;
        }
        for (size_t i = 0; i < member.type->fields.count; i++) {
            struct field inner = member.type->fields.items[i];
            inner.offset += member.offset;
            *LIST_ADD(reader->arena, &type->fields) = inner;
        }
    }
}

/* One entry holds all the dimensions of `float m[2][3]`; they become arrays of arrays. */
static void read_array(struct reader *reader, Dwarf_Die *die, struct type *type, int depth,
                       bool shallow)
{
    size_t counts[MAX_NESTING];
    size_t rank = 0;
    Dwarf_Die child;
    EACH_CHILD(child, die)
    {
        if (rank == MAX_NESTING)
            return;
        counts[rank++] = dwarf_hasattr(&child, DW_AT_upper_bound)
                             ? number_of(&child, DW_AT_upper_bound) + 1
                             : number_of(&child, DW_AT_count);
    }
    const struct type *element = read_type_of(reader, die, depth + (int)rank, shallow);
    while (rank-- > 0) {
        struct type *array = rank == 0 ? type : ARENA_NEW(reader->arena, struct type, 1);
        int stem = (int)strcspn(element->name, "[");
        *array =
            (struct type){.kind = TYPE_ARRAY,
                          .name = arena_format(reader->arena, "%.*s[%zu]%s", stem, element->name,
                                               counts[rank], element->name + stem),
                          .size = counts[rank] * element->size,
                          .element = element,
                          .count = counts[rank]};
        element = array;
    }
}

static void read_typedef(struct reader *reader, Dwarf_Die *die, struct type *type, int depth,
                         bool shallow)
{
    const char *name = type->name;
    *type = *read_type_of(reader, die, depth, shallow);
    type->name = name;
    if (strcmp(name, "cudaTextureObject_t") == 0 || strcmp(name, "CUtexObject") == 0)
        type->kind = TYPE_TEXTURE;
    else if (strcmp(name, "cudaSurfaceObject_t") == 0 || strcmp(name, "CUsurfObject") == 0)
        type->kind = TYPE_SURFACE;
}

static void read_pointer(struct reader *reader, Dwarf_Die *die, struct type *type, int depth)
{
    const struct type *target = read_type_of(reader, die, depth + 1, true);
    type->kind = TYPE_POINTER;
    type->size = sizeof(uint64_t);
    type->name = arena_format(reader->arena, "%s *", target->name);
    if (target->size > 0) {
        struct type *bare = ARENA_NEW(reader->arena, struct type, 1);
        *bare = (struct type){.kind = target->kind, .name = target->name, .size = target->size};
        type->element = bare;
    }
}

static const struct type *build_type(struct reader *reader, Dwarf_Die *die, int depth, bool shallow)
{
    struct type *type = ARENA_NEW(reader->arena, struct type, 1);
    const char *name = die ? dwarf_diename(die) : "void";
    type->name = name ? unqualified(reader, name) : "(unnamed)";
    if (!die)
        return type;
    type->size = number_of(die, DW_AT_byte_size);
    switch (dwarf_tag(die)) {
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
        return read_type_of(reader, die, depth, shallow);
    case DW_TAG_typedef:
        read_typedef(reader, die, type, depth, shallow);
        break;
    case DW_TAG_base_type:
        if (type->size <= sizeof(uint64_t))
            type->kind = base_kind(number_of(die, DW_AT_encoding));
        break;
    case DW_TAG_enumeration_type:
        type->kind = TYPE_ENUM;
        read_enumerators(reader, die, type);
        break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
        if (depth < 2 * MAX_NESTING)
            read_pointer(reader, die, type, depth);
        break;
    case DW_TAG_array_type:
        read_array(reader, die, type, depth, shallow);
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        if (strcmp(type->name, "__half") == 0) {
            type->kind = TYPE_FLOAT;
        } else if (depth < MAX_NESTING) {
            type->kind = TYPE_STRUCT;
            if (!shallow)
                read_members(reader, die, type, depth);
        }
        break;
    default:
        break;
    }
    return type;
}

static const struct type *read_type(struct reader *reader, Dwarf_Die *die, int depth, bool shallow)
{
    if (!die || shallow)
        return build_type(reader, die, depth, shallow);
    Dwarf_Off offset = dwarf_dieoffset(die);
    __typeof__(&reader->known[0]) bucket = &reader->known[offset % KNOWN_BUCKETS];
    for (size_t i = 0; i < bucket->count; i++)
        if (bucket->items[i].offset == offset)
            return bucket->items[i].type;
    const struct type *type = build_type(reader, die, depth, false);
    *LIST_ADD(reader->arena, bucket) = (struct known_type){offset, type};
    return type;
}

static const char *symbol_of(Dwarf_Die *die)
{
    const char *symbol = text_of(die, DW_AT_MIPS_linkage_name);
    return symbol ? symbol : text_of(die, DW_AT_linkage_name);
}

/* A parameter whose type is an empty struct has no entry, though the PTX gives it a byte. */
static void read_function(struct reader *reader, Dwarf_Die *die, struct declaration *function)
{
    function->symbol = keep(reader, symbol_of(die));
    Dwarf_Die child;
    EACH_CHILD(child, die)
    {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        struct field param = {.name = keep(reader, dwarf_diename(&child)),
                              .type = read_type_of(reader, &child, 0, false)};
        *LIST_ADD(reader->arena, &function->params) = param;
    }
}

static void read_scope(struct reader *reader, Dwarf_Die *scope, struct layout *layout)
{
    Dwarf_Die child;
    EACH_CHILD(child, scope)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace) {
            read_scope(reader, &child, layout);
        } else if (tag == DW_TAG_subprogram && symbol_of(&child)) {
            read_function(reader, &child, LIST_ADD(reader->arena, &layout->functions));
        } else if (tag == DW_TAG_variable && symbol_of(&child)) {
            struct declaration global = {.symbol = keep(reader, symbol_of(&child)),
                                         .type = read_type_of(reader, &child, 0, false)};
            *LIST_ADD(reader->arena, &layout->globals) = global;
        }
    }
}

bool layout_read(struct arena *arena, const void *cubin, size_t size, struct layout *layout,
                 struct error *err)
{
    *layout = (struct layout){0};
    (void)elf_version(EV_CURRENT);
    /* libelf may write to the image that it is given. */
    struct arena *scratch = arena_create();
    Elf *elf = elf_memory(arena_copy(scratch, cubin, size), size);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    bool found = dwarf != NULL;
    if (found) {
        struct reader *reader = ARENA_NEW(scratch, struct reader, 1);
        reader->arena = arena;
        Dwarf_CU *unit = NULL;
        Dwarf_Die root;
        while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0)
            read_scope(reader, &root, layout);
    } else {
        error_set(err, ERROR_SYSTEM, "cannot read the types in the debug build: %s",
                  elf ? dwarf_errmsg(-1) : elf_errmsg(-1));
    }
    dwarf_end(dwarf);
    elf_end(elf);
    arena_destroy(scratch);
    return found;
}
