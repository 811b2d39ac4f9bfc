/* PTX cut into functions, variables and statements. It is read only as deeply as finding and
 * replacing fetches needs; ptxas judges the rest. Every span points into module->text. */
#pragma once

#include "base/error.h"
#include "base/span.h"

enum statement_kind {
    STATEMENT_INSTRUCTION,
    STATEMENT_LABEL,
    STATEMENT_LOC,
    STATEMENT_OTHER, /* declarations and braces */
};

struct statement {
    enum statement_kind kind;
    struct span text;     /* all of it, with its semicolon */
    struct span guard;    /* the `p` or `!p` of `@p` */
    struct span opcode;   /* or a label's name */
    struct span operands; /* or the rest of a .loc */
};

/* A parameter or a module-level variable. */
struct variable {
    struct span text;
    struct span name;
    struct span space; /* "global", "const", "shared", "param" */
    struct span type;  /* "u64", "b8", "texref" */
    size_t count;      /* of an array, else 0 */
    size_t bytes, alignment;
    size_t offset; /* of a parameter */
    bool external, initialized;
};

struct function {
    struct span text;
    struct span name;
    bool is_kernel;
    struct span param_list; /* between the parentheses; without any, empty and after the name */
    bool has_parentheses;
    struct span directives; /* between the parameters and the body: .maxntid and the like */
    struct span body;       /* between the braces; NULL for a declaration */
    LIST(struct variable) params;
    size_t param_bytes;
    LIST(struct statement) statements;
};

typedef LIST(const struct function *) kernel_list;

struct ptx_file {
    long long number;
    const char *path;
};

/* A label of .debug_str, which holds the name of an inlined function. */
struct ptx_string {
    struct span label;
    struct span bytes; /* the .b8 lists */
};

/* `.alias name, target;` gives a function a second name. */
struct ptx_alias {
    struct span text;
    struct span name, target;
};

struct ptx_symbol {
    struct span name;
    const struct function *function; /* its definition */
    const struct variable *variable;
};

struct module {
    struct span text; /* the input with its comments blanked out; terminated */
    struct span version, target;
    LIST(struct function) functions;
    LIST(struct variable) variables;
    LIST(struct ptx_file) files;
    LIST(struct ptx_string) strings;
    LIST(struct ptx_alias) aliases;
    LIST(struct ptx_symbol) symbols; /* sorted; an alias has its target's definition */
    bool has_percent_symbols;        /* if not, a name that starts with % is a register */
};

/* Whether it is a `tex` or `tld4` instruction. */
bool statement_is_fetch(const struct statement *statement);
size_t function_count_fetches(const struct function *function);

bool function_calls_pointer(const struct function *function);

/* What follows the `=`, or nothing. */
struct span variable_initializer(const struct variable *variable);

/* Whether it starts with the address of something in its own module. */
bool variable_holds_addresses(const struct variable *variable);

/* The register, variable or function that a `mov` reads. Empty for any other statement. */
struct span statement_moved_name(const struct statement *statement);

/* NULL if the module defines no such thing. */
const struct ptx_symbol *module_find(const struct module *module, struct span name);

/* A `.version` as a number: 704 for "7.4". */
long long module_version(struct span version);

/* 90 for sm_90. */
long long module_target(const struct module *module);

/* Whether it was built with -G. */
bool module_is_debug(const struct module *module);

/* The line of the PTX on which `at` stands, from 1. */
int module_line(const struct module *module, const char *at);

/* The numbers after a directive such as ".maxntid", padded with ones. False if it is absent. */
bool function_directive(const struct function *function, const char *name, long long values[3]);

/* What a set of kernels can call and touch, as a flag for each function and variable. */
struct reach {
    bool *functions;
    bool *variables;
};

struct reach module_reach(struct arena *arena, const struct module *module,
                          const struct function *const *kernels, size_t count);

/* Whether it takes the address of any of its functions. */
bool module_has_pointer_targets(struct arena *arena, const struct module *module);

size_t module_constant_bytes(const struct module *module, struct reach reach);
