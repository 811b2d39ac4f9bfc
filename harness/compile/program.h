/* A user's file, compiled once: its PTX, its sources, and what its declarations look like. */
#pragma once

#include "compile/assemble.h"
#include "compile/front.h"
#include "compile/layout.h"
#include "cubin/cubin.h"
#include "ptx/module.h"
#include "ptx/sites.h"

struct program_request {
    const char *source;
    enum compiler compiler;
    const char *arch;
    string_list defines, options, include, kernels;
    bool skips_types; /* leaves `layout` empty, which spares the debug build */
};

struct debug_build;

struct program {
    const struct toolkit *toolkit;
    enum compiler compiler;
    const char *arch;
    string_list assembler_options;
    struct sources sources;
    struct module module;
    /* NULL unless the source is a .cubin. `module` is then only its outline (cubin/outline.h), and
     * `arch` is still the one asked for. */
    const struct cubin *cubin;
    user_file_list files;             /* of `module`: see program_user_files */
    LIST(struct variable) references; /* legacy ones, as they were before they became constants */
    span_list instances; /* for each kernel of the request, the symbol if it is a template's */
    struct debug_build *debug; /* see program_debug */
    struct layout layout;      /* empty where program_debug is */
};

/* All of it lives in the arena. The toolkit must outlast it. */
struct program *program_compile(struct arena *arena, const struct toolkit *toolkit,
                                const struct program_request *request, struct error *err);

/* 90 for sm_90 and sm_90a. */
int program_arch_number(const struct program *program);

/* Whether it is one of the user's kernels, defined here. */
bool program_offers(const struct function *function);

/* NULL where the layout has none. */
const struct declaration *program_declaration(struct arena *arena, const struct program *program,
                                              struct span symbol, bool is_function);

/* The build with -G, which is made when it is first needed. It is empty for a .ptx source, and
 * where it failed; NULL if the compiler could not be run. */
const struct module *program_debug(const struct program *program, struct error *err);

/* A kernel's counterpart in the debug build, or NULL. */
const struct function *program_debug_kernel(struct arena *arena, const struct module *debug,
                                            const struct function *kernel);

/* Assembles `ptx`, which is the program's or a variant of it, with the program's options. */
struct job *program_assemble_job(struct arena *arena, const struct program *program,
                                 struct span ptx, span_list kernels);

/* Those of a module's files that are the user's, by real path. */
user_file_list program_user_files(struct arena *arena, const struct program *program,
                                  const struct module *module);
