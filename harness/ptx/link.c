/* The module has the declarations of all functions first, then the variables, then the definitions,
 * so that every name is declared before its use. Each is copied when something first names it. */
#include "ptx/link.h"

#include "base/text.h"
#include "ptx/edit.h"
#include "ptx/tokens.h"

#include <string.h>

enum linkage { LINKAGE_PRIVATE, LINKAGE_WEAK, LINKAGE_STRONG };

/* A definition in one of the objects. Both pointers are NULL if there is none. */
struct item {
    size_t object;
    const struct function *function;
    const struct variable *variable;
};

struct linker {
    struct arena *arena;
    const struct link_request *request;
    struct reach *copied; /* for each object; its arrays are NULL until something of it is */
    LIST(struct item) functions;
    span_list undefined, called_across;
    string_list paths; /* of the .file directives, which count from 1 */
    struct text declarations, variables, definitions;
};

static const struct module *module_of(const struct linker *linker, size_t object)
{
    return linker->request->objects.items[object];
}

static enum linkage linkage_of(struct item item)
{
    struct span text = item.function ? item.function->text : item.variable->text;
    if (span_starts(text, ".weak") || span_starts(text, ".common"))
        return LINKAGE_WEAK;
    return span_starts(text, ".visible") ? LINKAGE_STRONG : LINKAGE_PRIVATE;
}

static bool exists(struct item item)
{
    return item.function || item.variable;
}

static struct item defined_in(const struct linker *linker, size_t object, struct span name)
{
    const struct ptx_symbol *symbol = module_find(module_of(linker, object), name);
    if (!symbol || (symbol->variable && symbol->variable->external))
        return (struct item){0};
    return (struct item){object, symbol->function, symbol->variable};
}

/* A strong definition beats weak ones. Of those, which are alike, the kernel's object's wins. */
static struct item exported(const struct linker *linker, struct span name)
{
    struct item best = {0};
    for (size_t object = 0; object < linker->request->objects.count; object++) {
        struct item item = defined_in(linker, object, name);
        if (!exists(item) || linkage_of(item) == LINKAGE_PRIVATE)
            continue;
        if (linkage_of(item) == LINKAGE_STRONG)
            return item;
        if (!exists(best))
            best = item;
    }
    return best;
}

/* The text with which an object declares a name that it does not define, or nothing. */
static struct span declaration_in(const struct module *module, struct span name)
{
    const struct ptx_symbol *symbol = module_find(module, name);
    if (symbol)
        return symbol->variable ? symbol->variable->text : (struct span){0};
    LIST_EACH (function, &module->functions)
        if (!function->body.at && span_compare(function->name, name) == 0)
            return function->text;
    return (struct span){0};
}

/* What a name means in an object. */
static struct item resolve(const struct linker *linker, size_t object, struct span name)
{
    const struct module *module = module_of(linker, object);
    if (span_starts(name, "%") && !module->has_percent_symbols)
        return (struct item){0};
    struct item own = defined_in(linker, object, name);
    if (exists(own) ? linkage_of(own) == LINKAGE_PRIVATE : !declaration_in(module, name).length)
        return own;
    return exported(linker, name);
}

/* Names such as $str recur. They get a suffix even if the other object is not copied, so that the
 * driver, asked for the program's value of one, cannot answer with the other's. A bare number
 * will not do, as nvcc itself goes on with $str$1. */
static const char *name_of(const struct linker *linker, struct item item)
{
    struct span name = item.function ? item.function->name : item.variable->name;
    bool may_change =
        linkage_of(item) == LINKAGE_PRIVATE && item.function != linker->request->kernel;
    for (size_t other = 0; may_change && other < linker->request->objects.count; other++)
        if (other != item.object && module_find(module_of(linker, other), name))
            return arena_format(linker->arena, "%.*s$in%zu", SPAN_ARGS(name), item.object);
    return span_copy(linker->arena, name);
}

static void copy_item(struct linker *linker, struct item item);

/* Copies all that `text` names, and gives each its name in the joined module. It recurses only
 * through variables that hold each other's addresses. */
static void link_names(struct linker *linker, size_t object, struct span text, struct edits *edits)
{
    for (struct span name; (name = token_next_name(&text)).length;) {
        struct item item = resolve(linker, object, name);
        if (exists(item)) {
            copy_item(linker, item);
            edits_replace(edits, name, name_of(linker, item));
            if (item.function && !item.function->is_kernel &&
                !exists(defined_in(linker, object, name)))
                span_list_add_once(linker->arena, &linker->called_across, item.function->name);
        } else if (!span_starts(name, "%")) {
            struct span declaration = declaration_in(module_of(linker, object), name);
            if (declaration.length && span_list_add_once(linker->arena, &linker->undefined, name))
                text_format(&linker->declarations, "%.*s\n", SPAN_ARGS(declaration));
        }
    }
}

/* A function's definition is left for later. */
static void copy_item(struct linker *linker, struct item item)
{
    if (!item.function && !item.variable)
        return;
    struct arena *arena = linker->arena;
    const struct module *module = module_of(linker, item.object);
    struct reach *copied = &linker->copied[item.object];
    if (!copied->functions)
        *copied = (struct reach){ARENA_NEW(arena, bool, module->functions.count),
                                 ARENA_NEW(arena, bool, module->variables.count)};
    bool *flag = item.function ? &copied->functions[item.function - module->functions.items]
                               : &copied->variables[item.variable - module->variables.items];
    if (*flag)
        return;
    *flag = true;
    struct edits edits = {.arena = arena};
    if (item.variable) {
        link_names(linker, item.object, item.variable->text, &edits);
        text_format(&linker->variables, "%s\n", edits_apply(&edits, item.variable->text).at);
        return;
    }
    LIST_PUSH(arena, &linker->functions, item);
    edits_replace(&edits, item.function->name, name_of(linker, item));
    struct span header = span_between(item.function->text.at, span_end(item.function->directives));
    if (!item.function->is_kernel)
        text_format(&linker->declarations, "%s;\n", edits_apply(&edits, header).at);
}

/* Objects that include one header must give its lines one number. 0 stands for no file. */
static size_t file_number(struct linker *linker, size_t object, long long own_number)
{
    LIST_EACH (file, &module_of(linker, object)->files) {
        if (file->number != own_number)
            continue;
        for (size_t i = 0; i < linker->paths.count; i++)
            if (strcmp(linker->paths.items[i], file->path) == 0)
                return i + 1;
        LIST_PUSH(linker->arena, &linker->paths, file->path);
        return linker->paths.count;
    }
    return 0;
}

/* As in `.loc 2 152 3, function_name $L__info_string0, inlined_at 1 6 31`. */
static void link_loc(struct linker *linker, size_t object, struct span words, struct edits *edits)
{
    struct span before = span_of("inlined_at"); /* the first word is a file's number too */
    for (struct span word; (word = token_next_word(&words)).length; before = word) {
        if (span_is(before, "inlined_at"))
            edits_replace(edits, word,
                          arena_format(linker->arena, "%zu",
                                       file_number(linker, object, span_integer(word))));
        else if (span_is(before, "function_name") && !span_starts(word, "."))
            edits_insert(edits, span_end(token_next_name(&(struct span){word.at, word.length})),
                         arena_format(linker->arena, "$%zu", object));
    }
}

/* A call through a pointer may reach any function whose address is taken, so whatever takes one is
 * copied. module_reach then finds the same functions in the joined module. */
static void copy_if_names_function(struct linker *linker, struct item holder, struct span names)
{
    for (struct span name; (name = token_next_name(&names)).length;) {
        const struct function *function = resolve(linker, holder.object, name).function;
        if (function && !function->is_kernel) {
            struct span own = holder.function ? holder.function->name : holder.variable->name;
            copy_item(linker, resolve(linker, holder.object, own));
            return;
        }
    }
}

static void copy_pointer_targets(struct linker *linker)
{
    for (size_t object = 0; object < linker->request->objects.count; object++) {
        const struct module *module = module_of(linker, object);
        LIST_EACH (variable, &module->variables)
            if (!variable->external)
                copy_if_names_function(linker, (struct item){object, NULL, variable},
                                       variable_initializer(variable));
        LIST_EACH (function, &module->functions)
            LIST_EACH (statement, &function->statements)
                copy_if_names_function(linker, (struct item){object, function, NULL},
                                       statement_moved_name(statement));
    }
}

static void copy_definition(struct linker *linker, struct item item)
{
    struct edits edits = {.arena = linker->arena};
    edits_replace(&edits, item.function->name, name_of(linker, item));
    LIST_EACH (statement, &item.function->statements) {
        if (statement->kind == STATEMENT_LOC)
            link_loc(linker, item.object, statement->operands, &edits);
        else if (statement->kind == STATEMENT_INSTRUCTION)
            link_names(linker, item.object, statement->operands, &edits);
        else if (statement->kind == STATEMENT_OTHER)
            link_names(linker, item.object, statement->text, &edits);
    }
    text_format(&linker->definitions, "%s\n", edits_apply(&edits, item.function->text).at);
}

/* The newest version and target of the objects that were copied. Gives how many those are. */
static size_t add_heading(const struct linker *linker, struct text *text)
{
    const struct module *versioned = module_of(linker, 0);
    const struct module *targeted = versioned;
    size_t count = 0;
    bool is_debug = false;
    for (size_t object = 0; object < linker->request->objects.count; object++) {
        const struct module *module = module_of(linker, object);
        if (!linker->copied[object].functions)
            continue;
        count++;
        is_debug |= module_is_debug(module);
        if (module_version(module->version) > module_version(versioned->version))
            versioned = module;
        /* sm_90a has all of sm_90's instructions, and more. */
        long long newer = module_target(module) - module_target(targeted);
        if (newer > 0 || (newer == 0 && module->target.length > targeted->target.length))
            targeted = module;
    }
    text_format(text, ".version %.*s\n.target %.*s%s\n.address_size 64\n",
                SPAN_ARGS(versioned->version), SPAN_ARGS(targeted->target),
                is_debug ? ", debug" : "");
    return count;
}

static void add_table(const struct linker *linker, struct text *text)
{
    const span_list *names = &linker->called_across;
    if (!names->count || linker->request->is_optimised)
        return;
    text_format(text, ".visible .global .align 8 .u64 " LINK_TABLE "[%zu] = {", names->count);
    LIST_EACH (name, names)
        text_format(text, "%s%.*s", name == names->items ? "" : ", ", SPAN_ARGS(*name));
    text_format(text, "};\n");
}

static void add_files(const struct linker *linker, struct text *text)
{
    for (size_t i = 0; i < linker->paths.count; i++) {
        text_format(text, ".file %zu \"", i + 1);
        for (const char *at = linker->paths.items[i]; *at; at++) {
            unsigned char byte = (unsigned char)*at;
            bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
            text_format(text, is_plain ? "%c" : "\\%03o", byte);
        }
        text_format(text, "\"\n");
    }
}

/* The names of inlined functions. Each string's bytes run on to the end of its section. */
static void add_strings(const struct linker *linker, struct text *text)
{
    struct text strings = {.arena = linker->arena};
    for (size_t object = 0; object < linker->request->objects.count; object++) {
        const struct module *module = module_of(linker, object);
        for (size_t i = 0; linker->copied[object].functions && i < module->strings.count; i++) {
            const struct ptx_string *string = &module->strings.items[i];
            struct span bytes = string->bytes;
            if (i + 1 < module->strings.count && string[1].label.at < span_end(bytes))
                bytes = span_between(bytes.at, string[1].label.at);
            text_format(&strings, "%.*s$%zu:%.*s\n", SPAN_ARGS(string->label), object,
                        SPAN_ARGS(bytes));
        }
    }
    if (strings.length)
        text_format(text, ".section .debug_str\n{\n%s}\n", text_string(&strings));
}

struct linked link_kernel(struct arena *arena, const struct link_request *request)
{
    struct linker linker = {.arena = arena,
                            .request = request,
                            .copied = ARENA_NEW(arena, struct reach, request->objects.count),
                            .declarations = {.arena = arena},
                            .variables = {.arena = arena},
                            .definitions = {.arena = arena}};
    copy_item(&linker, (struct item){0, request->kernel, NULL});
    bool calls_pointer = false;
    for (size_t i = 0; i < linker.functions.count; i++) {
        struct item item = linker.functions.items[i];
        copy_definition(&linker, item);
        if (!calls_pointer && function_calls_pointer(item.function)) {
            calls_pointer = true;
            copy_pointer_targets(&linker);
        }
    }
    struct text text = {.arena = arena};
    size_t objects = add_heading(&linker, &text);
    text_add(&text, text_span(&linker.declarations));
    text_add(&text, text_span(&linker.variables));
    add_table(&linker, &text);
    text_add(&text, text_span(&linker.definitions));
    add_files(&linker, &text);
    add_strings(&linker, &text);
    return (struct linked){text_span(&text), objects};
}
