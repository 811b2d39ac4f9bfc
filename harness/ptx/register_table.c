#include "ptx/register_table.h"

#include "ptx/tokens.h"

#include <ctype.h>

/* One name, or a range: `%r<12>` declares %r0 to %r11. */
struct declared {
    struct span name;
    size_t count; /* of a range, else 0 */
    int bits;     /* of a scalar, or of each element */
    int lanes;    /* of a vector, else 0 */
};

struct register_table {
    LIST(struct declared) declarations; /* sorted, and no two alike */
};

enum { MOST_DIGITS = 9 };

/* `text` is a statement or a parameter. Anything but a .reg is passed over. */
static void add_declaration(struct arena *arena, struct register_table *table, struct span text)
{
    if (!span_starts(text, ".reg"))
        return;
    struct span names = text;
    const char *first_name = token_next_name(&names).at;
    struct declared each = {0};
    for (struct span head = span_between(text.at, first_name); head.length;) {
        struct span word = span_trim(span_take_until(&head, '.'));
        if (span_starts(word, "v"))
            each.lanes = (int)span_integer(span_skip(word, 1));
        each.bits = token_type_bits(word) ? token_type_bits(word) : each.bits;
    }
    for (names = span_between(first_name, span_end(text)); names.length;) {
        struct span item = token_next_operand(&names);
        each.name = token_next_name(&item);
        span_take_until(&item, '<');
        each.count = (size_t)span_integer(span_trim(item));
        LIST_PUSH(arena, &table->declarations, each);
    }
}

/* A function's parameters and results may be registers too. */
static void add_signature(struct arena *arena, struct register_table *table,
                          const struct function *function)
{
    LIST_EACH (param, &function->params)
        add_declaration(arena, table, param->text);
    struct span results = span_between(function->text.at, function->name.at);
    for (const char *found; (found = span_find(results, ".reg"));) {
        results = span_between(found, span_end(results));
        add_declaration(arena, table, token_next_operand(&results));
    }
}

static int compare_declared(const void *first, const void *second)
{
    const struct declared *a = first, *b = second;
    int order = span_compare(a->name, b->name);
    if (!order)
        order = (a->count > b->count) - (a->count < b->count);
    if (!order)
        order = (a->bits > b->bits) - (a->bits < b->bits);
    return order ? order : (a->lanes > b->lanes) - (a->lanes < b->lanes);
}

/* Inline PTX declares the same names again in each copy, and a look-up should not visit them all.
 */
static void sort_without_repeats(struct register_table *table)
{
    struct declared *items = table->declarations.items;
    LIST_SORT(&table->declarations, compare_declared);
    size_t kept = 0;
    for (size_t i = 0; i < table->declarations.count; i++)
        if (kept == 0 || compare_declared(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    table->declarations.count = kept;
}

struct register_table *register_table_create(struct arena *arena, const struct function *function)
{
    struct register_table *table = ARENA_NEW(arena, struct register_table, 1);
    add_signature(arena, table, function);
    LIST_EACH (statement, &function->statements)
        if (statement->kind == STATEMENT_OTHER)
            add_declaration(arena, table, statement->text);
    sort_without_repeats(table);
    return table;
}

/* NULL if there is no declaration, or if there are several that disagree. */
static const struct declared *find(const struct register_table *table, struct span name)
{
    const struct declared *found = NULL;
    /* %r12 may be declared by that name, or lie in a range of %r1 or of %r. */
    for (size_t digits = 0, number = 0, scale = 1; digits <= MOST_DIGITS; digits++, scale *= 10) {
        for (size_t i = LIST_LOWER_BOUND(&table->declarations, &name, span_compare_first);
             i < table->declarations.count; i++) {
            const struct declared *each = &table->declarations.items[i];
            if (span_compare(each->name, name) != 0)
                break;
            if (digits ? number >= each->count : each->count > 0)
                continue;
            if (found && (found->bits != each->bits || found->lanes != each->lanes))
                return NULL;
            found = each;
        }
        if (!name.length || !isdigit((unsigned char)name.at[name.length - 1]))
            break;
        number += scale * (size_t)(name.at[--name.length] - '0');
    }
    return found;
}

int register_table_bits(const struct register_table *table, struct span name)
{
    struct span element = name;
    const struct declared *found = find(table, span_take_until(&element, '.'));
    return found && (found->lanes > 0) == (element.length > 0) ? found->bits : 0;
}

int register_table_lanes(const struct register_table *table, struct span name)
{
    const struct declared *found = find(table, name);
    return found ? found->lanes : 0;
}
