#include "ptx/flow.h"

#include "ptx/tokens.h"

enum { LONGEST_COPY_CHAIN = 16 };

struct mention {
    struct span name;
    const struct statement *statement;
    bool writes;
    /* What is known of the name, kept on its first mention: */
    bool follows_fetch, is_read;
    const struct statement *only_writer; /* NULL unless there is just one, with no guard */
};

struct flow {
    const struct module *module;
    const struct function *function;
    LIST(struct mention) mentions;      /* sorted by name */
    const struct statement **loop_end;  /* for each label, the last branch back to it */
    const struct statement **loop_head; /* for each statement, of the innermost loop around it */
};

static struct mention *first_mention(const struct flow *flow, struct span name)
{
    size_t low = LIST_LOWER_BOUND(&flow->mentions, &name, span_compare_first);
    bool found = low < flow->mentions.count && !span_compare(flow->mentions.items[low].name, name);
    return found ? &flow->mentions.items[low] : NULL;
}

static struct mention *next_mention(const struct flow *flow, struct mention *mention)
{
    bool last = mention + 1 == flow->mentions.items + flow->mentions.count;
    return last || span_compare(mention[0].name, mention[1].name) ? NULL : mention + 1;
}

struct span flow_results(const struct statement *statement)
{
    struct span operands = statement->operands;
    struct span first = token_next_operand(&operands);
    bool only_reads =
        span_starts(first, "[") || !operands.length ||
        token_is_mnemonic(statement->opcode, "brx") ||
        (span_starts(statement->opcode, "bar") && !token_has_part(statement->opcode, "red"));
    return only_reads ? (struct span){first.at, 0} : first;
}

static void taint_results(struct arena *arena, struct flow *flow, const struct statement *statement,
                          span_list *pending)
{
    struct span results = flow_results(statement);
    for (struct span name; (name = token_next_name(&results)).length;) {
        struct mention *first = first_mention(flow, name);
        if (first && !first->follows_fetch) {
            first->follows_fetch = true;
            LIST_PUSH(arena, pending, name);
        }
    }
}

static void trace_fetches(struct arena *arena, struct flow *flow)
{
    span_list pending = {0};
    LIST_EACH (statement, &flow->function->statements)
        if (statement_is_fetch(statement))
            taint_results(arena, flow, statement, &pending);
    for (size_t i = 0; i < pending.count; i++)
        for (struct mention *each = first_mention(flow, pending.items[i]); each;
             each = next_mention(flow, each))
            if (!each->writes)
                taint_results(arena, flow, each->statement, &pending);
}

/* Once for each name, since a handle may have as many mentions as there are fetches. */
static void summarise_names(struct flow *flow)
{
    struct mention *first = NULL;
    size_t writes = 0;
    LIST_EACH (each, &flow->mentions) {
        if (!first || span_compare(first->name, each->name) != 0) {
            first = each;
            writes = 0;
        }
        if (!each->writes)
            first->is_read = true;
        else
            first->only_writer = writes++ || each->statement->guard.length ? NULL : each->statement;
    }
}

static void find_loops(struct arena *arena, struct flow *flow)
{
    const struct statement *first = flow->function->statements.items;
    flow->loop_end = ARENA_NEW(arena, const struct statement *, flow->function->statements.count);
    flow->loop_head = ARENA_NEW(arena, const struct statement *, flow->function->statements.count);
    LIST(const struct statement *) open = {0};
    LIST_EACH (statement, &flow->function->statements) {
        const struct statement **end = &flow->loop_end[statement - first];
        for (struct mention *each =
                 statement->kind == STATEMENT_LABEL ? first_mention(flow, statement->opcode) : NULL;
             each; each = next_mention(flow, each))
            if (each->statement > statement && (!*end || each->statement > *end))
                *end = each->statement;
        while (open.count && flow->loop_end[open.items[open.count - 1] - first] < statement)
            open.count--;
        if (*end)
            LIST_PUSH(arena, &open, statement);
        flow->loop_head[statement - first] = open.count ? open.items[open.count - 1] : NULL;
    }
}

struct flow *flow_create(struct arena *arena, const struct module *module,
                         const struct function *function)
{
    struct flow *flow = ARENA_NEW(arena, struct flow, 1);
    *flow = (struct flow){.module = module, .function = function};
    LIST_EACH (statement, &function->statements) {
        if (statement->kind != STATEMENT_INSTRUCTION)
            continue;
        const char *results_end = span_end(flow_results(statement));
        struct span rest = statement->operands;
        for (struct span name; (name = token_next_name(&rest)).length;)
            LIST_PUSH(arena, &flow->mentions,
                      (struct mention){name, statement, .writes = name.at < results_end});
    }
    LIST_SORT(&flow->mentions, span_compare_first);
    summarise_names(flow);
    trace_fetches(arena, flow);
    find_loops(arena, flow);
    return flow;
}

size_t flow_name_count(const struct flow *flow)
{
    return flow->mentions.count;
}

size_t flow_name_number(const struct flow *flow, struct span name)
{
    const struct mention *first = first_mention(flow, name);
    return first ? (size_t)(first - flow->mentions.items) : flow->mentions.count;
}

/* Mentions do not tell a vector's elements apart, so `v.x` counts as all of `v`. */
static struct span whole_register(struct span name)
{
    return span_take_until(&name, '.');
}

bool flow_is_read(const struct flow *flow, struct span name)
{
    const struct mention *first = first_mention(flow, whole_register(name));
    if (first && first->is_read)
        return true;
    /* The caller reads the results, which are declared before the function's name. */
    struct span results = span_between(flow->function->text.at, flow->function->name.at);
    for (struct span result; (result = token_next_name(&results)).length;)
        if (span_compare(result, whole_register(name)) == 0)
            return true;
    return false;
}

const struct statement *flow_only_writer(const struct flow *flow, struct span name)
{
    const struct mention *first = first_mention(flow, name);
    return first ? first->only_writer : NULL;
}

static struct span second_operand(const struct statement *statement)
{
    struct span operands = statement->operands;
    token_next_operand(&operands);
    return token_next_operand(&operands);
}

/* Follows plain copies back to a literal, a symbol, or a register that something else wrote. */
static struct span original(const struct flow *flow, struct span operand)
{
    for (int i = 0; i < LONGEST_COPY_CHAIN; i++) {
        const struct statement *writer = flow_only_writer(flow, operand);
        if (!writer || !token_is_mnemonic(writer->opcode, "mov") || span_find(writer->text, "{"))
            break;
        operand = second_operand(writer);
    }
    return operand;
}

/* How far into a vector load the register `name` lies. */
static size_t lane_offset(const struct statement *load, struct span name)
{
    size_t offset = 0;
    for (struct span lanes = token_unwrap(flow_results(load));
         lanes.length && span_compare(token_next_operand(&lanes), name) != 0;)
        offset += (size_t)token_type_bits(token_last_part(load->opcode)) / 8;
    return offset;
}

struct origin flow_origin(const struct flow *flow, struct span operand)
{
    operand = original(flow, operand);
    const struct statement *load = flow_only_writer(flow, operand);
    if (!load || !token_is_mnemonic(load->opcode, "ld"))
        return (struct origin){0};
    struct span displacement = token_unwrap(second_operand(load));
    struct span base = original(flow, span_trim(span_take_until(&displacement, '+')));
    size_t offset = (size_t)span_integer(displacement) + lane_offset(load, operand);
    LIST_EACH (param, &flow->function->params)
        if (flow->function->is_kernel && span_compare(param->name, base) == 0)
            return (struct origin){.kernel = flow->function, .offset = param->offset + offset};
    const struct ptx_symbol *symbol = module_find(flow->module, base);
    return (struct origin){.global = symbol ? symbol->variable : NULL, .offset = offset};
}

const struct variable *flow_origin_param(struct origin origin)
{
    const struct variable *param = &origin.kernel->params.items[origin.kernel->params.count - 1];
    while (param->offset > origin.offset)
        param--;
    return param;
}

static bool is_copy(const struct statement *statement)
{
    static const char *const COPIES[] = {"mov", "selp", "shfl", NULL};
    return token_is_any_mnemonic(statement->opcode, COPIES);
}

/* A store only moves bits. */
static bool reads_integers(const struct statement *statement)
{
    return !span_starts(token_last_part(statement->opcode), "f") && !is_copy(statement) &&
           !token_is_mnemonic(statement->opcode, "st") && !span_starts(statement->opcode, "su");
}

bool flow_is_used_as_integer(struct arena *arena, const struct flow *flow, struct span name)
{
    span_list holders = {0};
    LIST_PUSH(arena, &holders, whole_register(name));
    for (size_t i = 0; i < holders.count; i++) {
        for (struct mention *each = first_mention(flow, holders.items[i]); each;
             each = next_mention(flow, each)) {
            if (!each->writes && reads_integers(each->statement))
                return true;
            if (each->writes || !is_copy(each->statement))
                continue;
            struct span results = flow_results(each->statement);
            for (struct span copy; (copy = token_next_name(&results)).length;)
                span_list_add_once(arena, &holders, copy);
        }
    }
    return false;
}

bool flow_is_free(const struct flow *flow, struct span operand)
{
    struct origin origin = flow_origin(flow, operand);
    return token_is_literal(original(flow, operand)) || origin.kernel ||
           (origin.global && span_is(origin.global->space, "const"));
}

bool flow_follows_fetch(const struct flow *flow, struct span operands)
{
    for (struct span name; (name = token_next_name(&operands)).length;) {
        const struct mention *first = first_mention(flow, name);
        if (first && first->follows_fetch)
            return true;
    }
    return false;
}

bool flow_heads_loop(const struct flow *flow, const struct statement *label)
{
    return flow->loop_end[label - flow->function->statements.items];
}

bool flow_in_loop(const struct flow *flow, const struct statement *statement)
{
    return flow->loop_head[statement - flow->function->statements.items];
}

const struct statement *flow_loop_end(const struct flow *flow, const struct statement *statement)
{
    const struct statement *first = flow->function->statements.items;
    const struct statement *head = flow->loop_head[statement - first];
    return head ? flow->loop_end[head - first] : NULL;
}

bool flow_is_invariant(const struct flow *flow, const struct statement *statement, struct span name)
{
    const struct statement *first = flow->function->statements.items;
    const struct statement *head = flow->loop_head[statement - first];
    if (!head)
        return false;
    for (struct mention *each = first_mention(flow, whole_register(name)); each;
         each = next_mention(flow, each))
        if (each->writes && each->statement > head &&
            each->statement <= flow->loop_end[head - first])
            return false;
    return true;
}

bool flow_is_conditional(const struct flow *flow, const struct statement *statement)
{
    const struct statement *head = flow->loop_head[statement - flow->function->statements.items];
    for (const struct statement *before = statement; head && before > head; before--)
        if (before->guard.length || before->kind == STATEMENT_LABEL)
            return true;
    return false;
}
