#include "compile/host_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* Clang writes no table of addresses, which dwarf_addrdie needs. */
static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) == 1)
            return true;
    return false;
}

static void add_line(struct arena *arena, host_line_list *lines, Dwarf_Die *unit, const char *file,
                     int line)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (!file || line <= 0)
        return;
    const char *path = folder && *file != '/' ? arena_format(arena, "%s/%s", folder, file)
                                              : arena_format(arena, "%s", file);
    LIST_PUSH(arena, lines, (struct host_line){path, line});
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static void add_inlined_calls(struct arena *arena, host_line_list *lines, Dwarf_Die *unit,
                              Dwarf_Addr address)
{
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    Dwarf_Files *files = NULL;
    bool is_known = dwarf_getsrcfiles(unit, &files, NULL) == 0 &&
                    dwarf_getscopes(unit, address, &innermost) > 0;
    int count = is_known ? dwarf_getscopes_die(innermost, &scopes) : 0;
    for (int i = 0; i < count; i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
            add_line(arena, lines, unit,
                     dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL),
                     (int)number_of(&scopes[i], DW_AT_call_line));
    free(innermost);
    free(scopes);
}

host_line_list host_lines_at(struct arena *arena, const char *binary, uint64_t address)
{
    host_line_list lines = {0};
    int descriptor = open(binary, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return lines;
    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    Dwarf_Die unit;
    Dwarf_Line *row =
        dwarf && find_unit(dwarf, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    int line = 0;
    if (row && dwarf_lineno(row, &line) == 0) {
        add_line(arena, &lines, &unit, dwarf_linesrc(row, NULL, NULL), line);
        add_inlined_calls(arena, &lines, &unit, address);
    }
    dwarf_end(dwarf);
    close(descriptor);
    return lines;
}
