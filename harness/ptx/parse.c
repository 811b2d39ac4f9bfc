#include "ptx/parse.h"

#include "base/text.h"
#include "ptx/tokens.h"

#include <ctype.h>
#include <string.h>

struct parser {
    struct arena *arena;
    struct module *module;
    char *text;     /* module->text, which the parser may tidy */
    const char *at; /* the text is terminated, and holds no other NUL */
    struct error *err;
};

static bool fail(struct parser *parser, const char *at, const char *what)
{
    return error_set(parser->err, ERROR_INPUT, "line %d of the PTX: %s",
                     module_line(parser->module, at), what);
}

static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at == '"');
}

static void blank_comments(char *text)
{
    for (char *at = text; *(at += strcspn(at, "\"/"));) {
        const char *end = at + 1;
        if (at[0] == '"') {
            at += skip_string(at) - at;
            continue;
        }
        if (at[1] == '/') {
            end = strchrnul(at, '\n');
        } else if (at[1] == '*') {
            end = strstr(at + 2, "*/");
            end = end ? end + 2 : at + strlen(at);
        } else {
            at++;
        }
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

/* The first of `stops` outside strings, or the end. `stops` must include the quote. */
static const char *scan_to(const char *at, const char *stops)
{
    while (*(at += strcspn(at, stops)) == '"')
        at = skip_string(at);
    return at;
}

static const char *skip_space(const char *at)
{
    while (isspace((unsigned char)*at))
        at++;
    return at;
}

static bool at_word(const char *at, const char *word)
{
    size_t length = strlen(word);
    return strncmp(at, word, length) == 0 && !token_is_name_byte(at[length]);
}

static struct span take_line(struct parser *parser)
{
    struct span line = span_between(parser->at, strchrnul(parser->at, '\n'));
    parser->at = span_end(line);
    return span_trim(line);
}

static struct variable read_variable(struct span text)
{
    struct variable variable = {.text = text};
    struct span initializer = text;
    struct span rest = span_take_until(&initializer, '=');
    variable.initialized = initializer.length > 0;
    struct span names = rest;
    variable.name = token_next_name(&names);
    size_t lanes = 1;
    bool describes_target = false; /* what follows .ptr is about the pointer's target */
    for (struct span head = span_between(rest.at, variable.name.at); head.length;) {
        struct span part = span_take_until(&head, '.');
        struct span word = token_next_word(&part);
        describes_target |= span_is(word, "ptr");
        if (describes_target)
            continue;
        if (span_is(word, "align"))
            variable.alignment = (size_t)span_integer(part);
        else if (span_is(word, "extern"))
            variable.external = true;
        else if (span_is(word, "v2") || span_is(word, "v4"))
            lanes = (size_t)span_integer(span_skip(word, 1));
        else if (span_is(word, "global") || span_is(word, "const") || span_is(word, "shared") ||
                 span_is(word, "param"))
            variable.space = word;
        else if (token_type_bits(word) || span_ends(word, "ref"))
            variable.type = word;
    }
    variable.bytes = (size_t)token_type_bits(variable.type) / 8 * lanes;
    if (!variable.alignment)
        variable.alignment = variable.bytes ? variable.bytes : 1;
    for (names = span_between(span_end(variable.name), span_end(rest)); span_find(names, "[");) {
        span_take_until(&names, '[');
        variable.count = (variable.count ? variable.count : 1) * (size_t)span_integer(names);
    }
    variable.bytes *= variable.count ? variable.count : 1;
    return variable;
}

static bool is_opcode_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '.' || byte == '_' || byte == ':';
}

/* White space may stand before each dotted part. It is moved behind the opcode, so that the parts
 * are in one piece and later lines keep their numbers. A semicolon must follow. */
static struct span join_opcode(char *start)
{
    char *end = start;
    for (char *next = start; next == start || *next == '.'; next += skip_space(next) - next) {
        for (; is_opcode_byte(*next); next++, end++) {
            char byte = *next;
            *next = *end;
            *end = byte;
        }
        if (end == start)
            break;
    }
    return span_between(start, end);
}

static struct statement read_instruction(struct parser *parser, struct span text)
{
    struct statement statement = {.kind = STATEMENT_INSTRUCTION, .text = text};
    struct span rest = {text.at, text.length - 1};
    if (span_starts(rest, "@")) {
        rest = span_trim(span_skip(rest, 1));
        const char *guard = rest.at;
        statement.guard = span_between(guard, span_end(token_next_register(&rest)));
        rest = span_trim(rest);
    }
    statement.opcode = join_opcode(parser->text + (rest.at - parser->text));
    statement.operands = span_trim(span_skip(rest, statement.opcode.length));
    return statement;
}

static bool read_statement(struct parser *parser, struct statement *statement)
{
    const char *start = parser->at;
    if (at_word(start, ".loc")) {
        struct span line = take_line(parser);
        *statement = (struct statement){STATEMENT_LOC, line, .operands = span_skip(line, 4)};
        return true;
    }
    const char *name_end = start;
    while (token_is_name_byte(*name_end))
        name_end++;
    const char *colon = skip_space(name_end);
    bool is_label = name_end > start && *colon == ':';
    bool is_brace = *start == '{' || *start == '}';
    const char *last = is_label ? colon : start;
    if (!is_label && !is_brace)
        last = scan_to(start, ";\"");
    if (!*last)
        return fail(parser, start, "the text ends inside a function");
    parser->at = last + 1;
    struct span text = span_between(start, parser->at);
    if (is_label)
        *statement =
            (struct statement){STATEMENT_LABEL, text, .opcode = span_between(start, name_end)};
    else if (is_brace || *start == '.' || *start == ';')
        *statement = (struct statement){STATEMENT_OTHER, .text = text};
    else
        *statement = read_instruction(parser, text);
    return true;
}

static bool read_body(struct parser *parser, struct function *function)
{
    const char *start = parser->at;
    for (size_t depth = 1;;) {
        parser->at = skip_space(parser->at);
        depth += *parser->at == '{';
        if (*parser->at == '}' && --depth == 0)
            break;
        if (!read_statement(parser, LIST_ADD(parser->arena, &function->statements)))
            return false;
    }
    function->body = span_between(start, parser->at++);
    return true;
}

static void read_params(struct arena *arena, struct function *function)
{
    for (struct span rest = span_trim(function->param_list); rest.length;) {
        struct variable param = read_variable(token_next_operand(&rest));
        param.offset =
            (function->param_bytes + param.alignment - 1) / param.alignment * param.alignment;
        function->param_bytes = param.offset + param.bytes;
        LIST_PUSH(arena, &function->params, param);
    }
}

/* `header` is what follows .entry or .func, up to the body or the semicolon. */
static bool read_header(struct parser *parser, struct span header, struct function *function)
{
    struct span rest = span_trim(header);
    while (span_starts(rest, "(") || span_starts(rest, ".attribute")) {
        span_take_until(&rest, ')');
        rest = span_trim(rest);
    }
    function->name = token_next_name(&rest);
    if (!function->name.length)
        return fail(parser, header.at, "a function has no name");
    rest = span_trim(rest);
    function->has_parentheses = span_starts(rest, "(");
    function->param_list = (struct span){span_end(function->name), 0};
    if (function->has_parentheses) {
        rest = span_skip(rest, 1);
        if (!span_find(rest, ")"))
            return fail(parser, header.at, "a parameter list is not closed");
        function->param_list = span_take_until(&rest, ')');
    }
    const char *list_end = span_end(function->param_list) + function->has_parentheses;
    function->directives = span_between(list_end, span_end(header));
    read_params(parser->arena, function);
    return true;
}

static const char *find_word(struct span text, const char *word)
{
    const char *found = span_find(text, word);
    return found && at_word(found, word) ? found + strlen(word) : NULL;
}

static bool read_definition(struct parser *parser)
{
    const char *start = parser->at;
    const char *stop = scan_to(start, ";={\"");
    struct span head = span_between(start, stop);
    const char *entry = find_word(head, ".entry");
    const char *header = entry ? entry : find_word(head, ".func");
    /* A .pragma among a kernel's directives has a semicolon, which does not end the header. */
    for (const char *part = start;
         entry && *stop == ';' && span_find(span_between(part, stop), ".pragma");) {
        part = stop + 1;
        stop = scan_to(part, ";={\"");
    }
    if (!header || *stop == '=')
        stop = scan_to(stop, ";\"");
    if (!*stop || *start != '.')
        return fail(parser, start, "expected a directive, a variable or a function");
    parser->at = stop + 1;
    if (!header && at_word(start, ".alias")) {
        struct span text = span_between(start, parser->at), names = text;
        struct span name = token_next_name(&names);
        LIST_PUSH(parser->arena, &parser->module->aliases,
                  (struct ptx_alias){text, name, token_next_name(&names)});
        return true;
    }
    if (!header) {
        struct variable variable = read_variable(span_between(start, parser->at));
        if (variable.name.length && variable.space.length)
            LIST_PUSH(parser->arena, &parser->module->variables, variable);
        return true;
    }
    struct function function = {.is_kernel = entry != NULL};
    if (!read_header(parser, span_between(header, stop), &function) ||
        (*stop == '{' && !read_body(parser, &function)))
        return false;
    function.text = span_between(start, parser->at);
    LIST_PUSH(parser->arena, &parser->module->functions, function);
    return true;
}

/* Paths come with C's escapes, and with octal ones for bytes past ASCII. */
static void read_file(struct parser *parser)
{
    struct span rest = span_skip(take_line(parser), strlen(".file"));
    long long number = span_integer(span_take_until(&rest, '"'));
    struct text path = {.arena = parser->arena};
    for (const char *at = rest.at; at < span_end(rest) && *at != '"';) {
        char byte = *at++;
        if (byte == '\\' && isdigit((unsigned char)*at)) {
            unsigned code = 0;
            for (int i = 0; i < 3 && isdigit((unsigned char)*at); i++)
                code = code * 8 + (unsigned)(*at++ - '0');
            byte = (char)code;
        } else if (byte == '\\' && at < span_end(rest)) {
            byte = *at++;
        }
        text_add(&path, (struct span){&byte, 1});
    }
    LIST_PUSH(parser->arena, &parser->module->files, (struct ptx_file){number, text_string(&path)});
}

static bool read_section(struct parser *parser)
{
    const char *open = strchrnul(parser->at, '{');
    const char *close = strchrnul(open, '}');
    if (!*close)
        return fail(parser, parser->at, "a section is not closed");
    struct span rest = span_between(open + 1, close);
    bool holds_names = span_find(span_between(parser->at, open), ".debug_str");
    while (holds_names && span_find(rest, ":")) {
        struct span before = span_take_until(&rest, ':');
        LIST_PUSH(parser->arena, &parser->module->strings,
                  (struct ptx_string){token_next_name(&before), rest});
    }
    parser->at = close + 1;
    return true;
}

static struct span read_setting(struct parser *parser)
{
    struct span line = take_line(parser);
    token_next_word(&line);
    return token_next_word(&line);
}

static bool read_item(struct parser *parser)
{
    if (at_word(parser->at, ".version"))
        parser->module->version = read_setting(parser);
    else if (at_word(parser->at, ".target"))
        parser->module->target = read_setting(parser);
    else if (at_word(parser->at, ".address_size") || at_word(parser->at, ".loc"))
        take_line(parser);
    else if (at_word(parser->at, ".file"))
        read_file(parser);
    else if (at_word(parser->at, ".section"))
        return read_section(parser);
    else
        return read_definition(parser);
    return true;
}

/* An alias may name another, so this goes on until no more of them find a definition. */
static void index_aliases(struct arena *arena, struct module *module)
{
    for (bool found = true; found;) {
        LIST(struct ptx_symbol) added = {0};
        LIST_EACH (alias, &module->aliases) {
            const struct ptx_symbol *target = module_find(module, alias->target);
            if (target && target->function && !module_find(module, alias->name))
                LIST_PUSH(arena, &added, (struct ptx_symbol){alias->name, target->function, NULL});
        }
        LIST_EACH (symbol, &added)
            LIST_PUSH(arena, &module->symbols, *symbol);
        found = added.count > 0;
        if (found)
            LIST_SORT(&module->symbols, span_compare_first);
    }
}

static void index_symbols(struct arena *arena, struct module *module)
{
    LIST_EACH (function, &module->functions)
        if (function->body.at)
            LIST_PUSH(arena, &module->symbols, (struct ptx_symbol){function->name, function, NULL});
    LIST_EACH (variable, &module->variables)
        LIST_PUSH(arena, &module->symbols, (struct ptx_symbol){variable->name, NULL, variable});
    LIST_SORT(&module->symbols, span_compare_first);
    index_aliases(arena, module);
    LIST_EACH (symbol, &module->symbols)
        module->has_percent_symbols |= span_starts(symbol->name, "%");
}

bool module_parse(struct arena *arena, struct span ptx, struct module *module, struct error *err)
{
    char *text = span_copy(arena, span_without_bom(ptx));
    blank_comments(text);
    *module = (struct module){.text = span_of(text)};
    struct parser parser = {arena, module, text, text, err};
    while (*(parser.at = skip_space(parser.at)))
        if (!read_item(&parser))
            return false;
    if (!module->version.length || !module->target.length)
        return error_set(err, ERROR_INPUT, "this is not PTX: it has no .version and .target");
    index_symbols(arena, module);
    return true;
}
