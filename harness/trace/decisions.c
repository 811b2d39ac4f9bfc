/* Builds the graph of where values flow, and cuts it. Its source is the replaced fetches, and its
 * sink all that they could steer. It has a node for each register and each kind of memory, and an
 * edge that can be cut for each result of an instruction. Instructions that never ran are left out.
 */
#include "trace/decisions.h"

#include "ptx/register_table.h"
#include "ptx/tokens.h"
#include "trace/min_cut.h"

#include <math.h>

/* What recording one execution costs. A value that is scaled or offset costs a little more, so that
 * the plain index before it is taken, which fits in fewer bytes. */
enum { PREDICATE_COST = 2, VALUE_COST = 16, SCALED_VALUE_COST = 17 };

enum {
    NODE_SHARED = CUT_FIRST_NODE,
    NODE_LOCAL,
    NODE_GLOBAL,
    NODE_ARGUMENTS,
    NODE_CARRY,
    FIXED_NODES
};

struct candidate {
    struct decision decision;
    size_t edge;
};

struct graph_builder {
    struct arena *arena;
    const struct decision_request *request;
    struct cut_graph graph;
    LIST(struct candidate) candidates;
    size_t next_point, next_fetch; /* both lists are in the order of the text */

    /* Of the function that is being added: */
    const struct function *function;
    const struct flow *flow;
    const struct register_table *registers;
    size_t first_register;
    double executions; /* of the present block */
};

static void connect(struct graph_builder *builder, size_t from, size_t to)
{
    LIST_PUSH(builder->arena, &builder->graph.edges, (struct cut_edge){from, to, INFINITY});
}

/* From each register that `operands` names. */
static void connect_operands(struct graph_builder *builder, struct span operands, size_t to)
{
    for (struct span name; (name = token_next_name(&operands)).length;) {
        size_t number = flow_name_number(builder->flow, name);
        if (number < flow_name_count(builder->flow))
            connect(builder, builder->first_register + number, to);
    }
}

static double cost_of(const struct graph_builder *builder, const struct statement *statement,
                      int bits)
{
    static const char *const SCALING[] = {"add", "sub", "mul", "mad", "shl", NULL};
    /* The tape's registers belong to the kernel, and a guarded instruction may write nothing. */
    if (!builder->function->is_kernel || statement->guard.length || (bits != 1 && bits != 32))
        return INFINITY;
    if (bits == 1)
        return PREDICATE_COST * builder->executions;
    return (token_is_any_mnemonic(statement->opcode, SCALING) ? SCALED_VALUE_COST : VALUE_COST) *
           builder->executions;
}

static void connect_results(struct graph_builder *builder, const struct statement *statement,
                            size_t from)
{
    struct span results = flow_results(statement);
    for (struct span name; (name = token_next_name(&results)).length;) {
        int bits = register_table_bits(builder->registers, name);
        struct decision decision = {builder->function, statement, name, bits == 1,
                                    builder->executions};
        LIST_PUSH(builder->arena, &builder->candidates,
                  (struct candidate){decision, builder->graph.edges.count});
        LIST_PUSH(builder->arena, &builder->graph.edges,
                  (struct cut_edge){from,
                                    builder->first_register + flow_name_number(builder->flow, name),
                                    cost_of(builder, statement, bits)});
    }
}

/* Whether a `param` access is to a call's argument or result, and not to a kernel's parameter. */
static bool is_call_argument(const struct graph_builder *builder, struct span address)
{
    struct span base = token_next_name(&address);
    bool of_kernel = builder->function->is_kernel && register_table_bits(builder->registers, base);
    LIST_EACH (param, &builder->function->params)
        of_kernel |= builder->function->is_kernel && span_compare(param->name, base) == 0;
    return !of_kernel;
}

static bool reads_only_input(const struct graph_builder *builder, const struct statement *access)
{
    const struct function *kernel = builder->request->only_kernel;
    return kernel && (statement_is_fetch(access) || token_has_part(access->opcode, "nc") ||
                      (builder->function == kernel &&
                       builder->request->reads_input[access - kernel->statements.items]));
}

/* A bit for the node of each kind of memory that an access may touch. */
static unsigned memories_of(const struct graph_builder *builder, struct span opcode,
                            struct span address)
{
    static const char *const IMAGES[] = {"tex",  "tld4",  "txq", "suld",
                                         "sust", "sured", "suq", NULL};
    unsigned global = builder->request->through_global_memory ? 1U << NODE_GLOBAL : 0;
    if (token_has_part(opcode, "param"))
        return is_call_argument(builder, address) ? 1U << NODE_ARGUMENTS : 0;
    if (token_has_part(opcode, "const"))
        return 0;
    if (token_has_part(opcode, "local"))
        return 1U << NODE_LOCAL;
    if (token_has_part(opcode, "shared"))
        return 1U << NODE_SHARED | (token_has_part(opcode, "global") ? global : 0);
    if (token_has_part(opcode, "global") || token_is_any_mnemonic(opcode, IMAGES))
        return global;
    return 1U << NODE_SHARED | 1U << NODE_LOCAL | global;
}

/* What stands in brackets steers. The other operands are stored, and the results loaded. */
static void add_access(struct graph_builder *builder, const struct statement *statement,
                       struct span operands, size_t node)
{
    struct span address = {0};
    bool stores = token_is_mnemonic(statement->opcode, "cp");
    while (operands.length) {
        struct span operand = token_next_operand(&operands);
        bool steers = span_starts(operand, "[") || statement_is_fetch(statement);
        connect_operands(builder, operand, steers ? CUT_SINK : node);
        address = steers ? operand : address;
        stores |= !steers;
    }
    bool loads = flow_results(statement).length || token_is_mnemonic(statement->opcode, "cp");
    unsigned memories =
        reads_only_input(builder, statement) ? 0 : memories_of(builder, statement->opcode, address);
    for (size_t memory = NODE_SHARED; memory <= NODE_ARGUMENTS; memory++) {
        if (memories >> memory & 1 && stores)
            connect(builder, node, memory);
        if (memories >> memory & 1 && loads)
            connect(builder, memory, node);
    }
}

static void add_arithmetic(struct graph_builder *builder, const struct statement *statement,
                           struct span operands, size_t node)
{
    static const char *const READ_CARRY[] = {"addc", "subc", "madc", NULL};
    static const char *const MATRIX[] = {"mma", "wmma", "wgmma", "movmatrix", NULL};
    while (operands.length) {
        struct span operand = token_next_operand(&operands);
        /* The last operand of a warp's shuffle or vote says which lanes must arrive. Matrix
         * instructions are `.sync` too, but they take the whole warp, and end with data. */
        bool is_mask = !operands.length && token_has_part(statement->opcode, "sync") &&
                       !token_is_any_mnemonic(statement->opcode, MATRIX);
        connect_operands(builder, operand, is_mask ? CUT_SINK : node);
    }
    if (token_has_part(statement->opcode, "cc"))
        connect(builder, node, NODE_CARRY);
    if (token_is_any_mnemonic(statement->opcode, READ_CARRY))
        connect(builder, NODE_CARRY, node);
}

/* Moves past the points and the fetch of a statement. True if it is a fetch that is replaced. */
static bool advance_past(struct graph_builder *builder, const struct statement *statement)
{
    const struct decision_request *request = builder->request;
    for (; builder->next_point < request->points->list.count; builder->next_point++) {
        const struct point *point = &request->points->list.items[builder->next_point];
        if (point->statement != statement)
            break;
        if (!point->address.length && !point->slow_operand.length)
            builder->executions = (double)request->real->points[builder->next_point];
        if (request->slow_paths && builder->executions > 0)
            connect_operands(builder, point->slow_operand, CUT_SINK);
    }
    bool is_fetch = builder->next_fetch < request->fetches->count &&
                    request->fetches->items[builder->next_fetch].statement == statement;
    return is_fetch && request->replaced[builder->next_fetch++];
}

static void add_instruction(struct graph_builder *builder, const struct statement *statement)
{
    static const char *const JUMPS[] = {"brx", "call", NULL};
    bool is_replaced = advance_past(builder, statement);
    if (builder->executions == 0)
        return;
    connect_operands(builder, statement->guard, CUT_SINK);
    if (token_is_any_mnemonic(statement->opcode, JUMPS)) {
        connect_operands(builder, statement->operands, CUT_SINK);
        return;
    }
    struct span operands = statement->operands;
    if (flow_results(statement).length)
        token_next_operand(&operands);
    size_t node = builder->graph.nodes++;
    if (is_replaced)
        connect(builder, CUT_SOURCE, node);
    else if (span_find(operands, "["))
        add_access(builder, statement, operands, node);
    else
        add_arithmetic(builder, statement, operands, node);
    connect_results(builder, statement, node);
}

static void add_function(struct graph_builder *builder, const struct function *function)
{
    builder->function = function;
    builder->flow = flow_create(builder->arena, builder->request->module, function);
    builder->registers = register_table_create(builder->arena, function);
    builder->first_register = builder->graph.nodes;
    builder->graph.nodes += flow_name_count(builder->flow);
    LIST_EACH (statement, &function->statements)
        if (statement->kind == STATEMENT_INSTRUCTION)
            add_instruction(builder, statement);
}

bool decisions_find(struct arena *arena, const struct decision_request *request,
                    decision_list *decisions)
{
    struct graph_builder builder = {arena_create(), request, .graph.nodes = FIXED_NODES};
    LIST_EACH (function, &request->module->functions)
        if (request->functions[function - request->module->functions.items])
            add_function(&builder, function);
    const bool *cut = min_cut_find(builder.arena, &builder.graph);
    bool found = cut != NULL;
    *decisions = (decision_list){0};
    LIST_EACH (candidate, &builder.candidates)
        if (cut && cut[candidate->edge])
            LIST_PUSH(arena, decisions, candidate->decision);
    arena_destroy(builder.arena);
    return found;
}
