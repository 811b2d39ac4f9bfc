#include "ptx/fetch.h"

#include "ptx/edit.h"
#include "ptx/register_table.h"
#include "ptx/tokens.h"

#include <string.h>

/* What the elements of each geometry's coordinate vector are: x, y, z, layer or sample. */
static const struct shape {
    const char *name;
    enum geometry geometry;
    const char *elements;
} SHAPES[] = {
    {"1d", GEOMETRY_1D, "x"},
    {"2d", GEOMETRY_2D, "xy"},
    {"3d", GEOMETRY_3D, "xyz"},
    {"a1d", GEOMETRY_LAYERED_1D, "lx"},
    {"a2d", GEOMETRY_LAYERED_2D, "lxy"},
    {"cube", GEOMETRY_CUBE, "xyz"},
    {"acube", GEOMETRY_LAYERED_CUBE, "lxyz"},
    {"2dms", GEOMETRY_OTHER, "sxy"},
    {"a2dms", GEOMETRY_OTHER, "slxy"},
};

static const struct shape *read_opcode(struct fetch *fetch)
{
    static const char *const CHANNELS[] = {"r", "g", "b", "a"};
    struct span opcode = fetch->statement->opcode;
    fetch->gather = -1;
    for (int i = 0; i < 4; i++)
        if (token_has_part(opcode, CHANNELS[i]))
            fetch->gather = i;
    if (token_has_part(opcode, "level"))
        fetch->level_mode = LEVEL_EXPLICIT;
    if (token_has_part(opcode, "grad"))
        fetch->level_mode = LEVEL_GRADIENT;
    fetch->integer_coordinates = span_ends(opcode, ".s32");
    if (span_find(opcode, ".v4.s32"))
        fetch->result = RESULT_SIGNED;
    if (span_find(opcode, ".v4.u32"))
        fetch->result = RESULT_UNSIGNED;
    if (span_find(opcode, ".f16"))
        fetch->result = RESULT_HALF;
    fetch->narrow_outputs = token_has_part(opcode, "f16");
    fetch->exotic = fetch->result == RESULT_HALF;
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        if (token_has_part(opcode, SHAPES[i].name))
            return &SHAPES[i];
    return NULL;
}

/* A vector's fourth element is padding. */
static void add_extras(struct fetch *fetch, struct span operand)
{
    struct span elements = token_unwrap(operand);
    int next = INPUT_EXTRA;
    while (next < INPUT_COUNT && fetch->inputs[next].length)
        next++;
    for (int i = 0; i < 3 && elements.length && next < INPUT_COUNT; i++)
        fetch->inputs[next++] = token_next_operand(&elements);
}

static bool read_coordinates(struct fetch *fetch, const struct shape *shape, struct span vector)
{
    static const char ORDER[] = "xyzl";
    struct span elements = token_unwrap(vector);
    for (const char *role = shape->elements; *role; role++) {
        struct span element = token_next_operand(&elements);
        if (!element.length)
            return false;
        if (*role == 's')
            add_extras(fetch, element);
        else
            fetch->inputs[strchr(ORDER, *role) - ORDER] = element;
    }
    return true;
}

/* Turns a vector `v` of two elements into `{v.x, v.y}`. */
static struct span spell_out_vectors(struct arena *arena, const struct register_table *registers,
                                     struct span operands)
{
    struct edits edits = {.arena = arena};
    struct span rest = operands;
    for (struct span name; (name = token_next_register(&rest)).length;) {
        int lanes = register_table_lanes(registers, name);
        if (lanes != 2 && lanes != 4)
            continue;
        const char *v = span_copy(arena, name);
        edits_replace(&edits, name,
                      lanes == 2 ? arena_format(arena, "{%s.x, %s.y}", v, v)
                                 : arena_format(arena, "{%s.x, %s.y, %s.z, %s.w}", v, v, v, v));
    }
    return edits.list.count ? edits_apply(&edits, operands) : operands;
}

static bool decode(struct fetch *fetch)
{
    const struct shape *shape = read_opcode(fetch);
    struct span operands = fetch->operands;
    struct span results = token_next_operand(&operands);
    struct span outputs = token_unwrap(span_trim(span_take_until(&results, '|')));
    fetch->resident = span_trim(results);
    for (int i = 0; i < 4; i++)
        fetch->outputs[i] = token_next_operand(&outputs);

    struct span address = token_unwrap(token_next_operand(&operands));
    fetch->handle = token_next_operand(&address);
    if (!shape || !fetch->outputs[1].length || !fetch->handle.length ||
        !read_coordinates(fetch, shape, token_next_operand(&address)) || address.length)
        return false;
    fetch->geometry = shape->geometry;

    if (fetch->level_mode == LEVEL_EXPLICIT)
        fetch->inputs[INPUT_LEVEL] = token_next_operand(&operands);
    for (int i = 0; i < 2 && fetch->level_mode == LEVEL_GRADIENT; i++)
        add_extras(fetch, token_next_operand(&operands));
    fetch->exotic |= operands.length > 0;
    while (operands.length)
        add_extras(fetch, token_next_operand(&operands));
    return true;
}

static bool repeats_an_input(const struct fetch *fetch, int input)
{
    for (int earlier = 0; earlier < input; earlier++)
        if (span_compare(fetch->inputs[earlier], fetch->inputs[input]) == 0)
            return true;
    return false;
}

static void trace(struct fetch *fetch, const struct flow *flow)
{
    for (int i = 0; i < INPUT_COUNT; i++) {
        if (!flow_is_free(flow, fetch->inputs[i]) && !repeats_an_input(fetch, i))
            fetch->live_inputs |= 1U << i;
        fetch->follows_fetch |= flow_follows_fetch(flow, fetch->inputs[i]);
    }
    for (int i = 0; i < 4; i++)
        if (flow_is_read(flow, fetch->outputs[i]))
            fetch->used_outputs |= 1U << i;
    fetch->in_loop = flow_in_loop(flow, fetch->statement);
    fetch->live_handle = !flow_is_free(flow, fetch->handle);
    bool invariant = fetch->in_loop && (!fetch->live_handle ||
                                        flow_is_invariant(flow, fetch->statement, fetch->handle));
    for (int i = 0; invariant && i < INPUT_COUNT; i++)
        invariant = !(fetch->live_inputs >> i & 1) ||
                    flow_is_invariant(flow, fetch->statement, fetch->inputs[i]);
    fetch->stays_in_loop = invariant && flow_is_conditional(flow, fetch->statement);
    fetch->origin = flow_origin(flow, fetch->handle);
}

bool fetch_find_all(struct arena *arena, const struct module *module, const bool *functions,
                    fetch_list *fetches, struct error *err)
{
    size_t stretch = 0;
    LIST_EACH (function, &module->functions) {
        if (!functions[function - module->functions.items])
            continue;
        stretch++;
        const struct flow *flow = NULL;
        const struct register_table *registers = NULL;
        LIST_EACH (statement, &function->statements) {
            stretch +=
                statement->kind == STATEMENT_LABEL || token_is_mnemonic(statement->opcode, "bra");
            if (!statement_is_fetch(statement))
                continue;
            registers = registers ? registers : register_table_create(arena, function);
            struct fetch fetch = {.function = function,
                                  .statement = statement,
                                  .stretch = stretch,
                                  .operands =
                                      spell_out_vectors(arena, registers, statement->operands)};
            if (!decode(&fetch))
                return error_set(err, ERROR_INPUT,
                                 "line %d of the PTX: texcost does not know this form of fetch: "
                                 "%.*s",
                                 module_line(module, statement->text.at),
                                 SPAN_ARGS(statement->text));
            flow = flow ? flow : flow_create(arena, module, function);
            trace(&fetch, flow);
            /* ptxas drops a fetch that nothing reads, even from `asm volatile`. */
            if (fetch.used_outputs || fetch.resident.length)
                LIST_PUSH(arena, fetches, fetch);
        }
    }
    return true;
}
