#include "ptx/lanes.h"

#include "ptx/lines.h"
#include "ptx/tokens.h"

static const char *const INDICES[] = {"%tid.x",   "%tid.y",   "%tid.z",
                                      "%ctaid.x", "%ctaid.y", "%ctaid.z"};

static const char *const WARP_MNEMONICS[] = {
    "shfl",     "vote",      "match", "redux",   "activemask", "elect",
    "mma",      "wmma",      "wgmma", "cp",      "mbarrier",   "ldmatrix",
    "stmatrix", "movmatrix", "mapa",  "tcgen05", "setmaxnreg", NULL};
static const char *const WARP_REGISTERS[] = {"%lane", "%warpid", "%smid", "cluster", NULL};
static const char *const BARRIERS[] = {"bar", "barrier", NULL};
static const char *const FENCES[] = {"membar", "fence", NULL};
static const char *const ACCESSES[] = {"ld", "st", NULL};
static const char *const SIGNALLING[] = {".volatile", ".relaxed", NULL};
static const char *const ORDERINGS[] = {".acquire", ".release", ".acq_rel", NULL};
static const char *const HARMLESS_CALLS[] = {"vprintf", "__assertfail", NULL};

int lanes_index_number(struct span operand)
{
    for (size_t i = 0; i < COUNT_OF(INDICES); i++)
        if (span_is(operand, INDICES[i]))
            return (int)i;
    return -1;
}

static bool has_any(struct span text, const char *const *needles)
{
    while (*needles && !span_find(text, *needles))
        needles++;
    return *needles != NULL;
}

/* __syncthreads and its kin. Other barriers count warps, or are those of a warp or a cluster. */
static bool is_block_barrier(const struct statement *statement)
{
    struct span opcode = statement->opcode, rest = statement->operands;
    size_t operands = 0;
    while (token_next_operand(&rest).length)
        operands++;
    return token_is_any_mnemonic(opcode, BARRIERS) && !token_has_part(opcode, "warp") &&
           ((token_has_part(opcode, "sync") && operands == 1) ||
            (token_has_part(opcode, "red") && operands == 3));
}

static bool calls_unseen_code(const struct module *module, const struct statement *call)
{
    struct span rest = call->operands, callee = token_next_operand(&rest);
    if (span_starts(callee, "("))
        callee = token_next_operand(&rest);
    const struct ptx_symbol *symbol = module_find(module, callee);
    return !(symbol && symbol->function) && !token_is_any_mnemonic(callee, HARMLESS_CALLS);
}

/* A line at the top of the kernel's source renames the indices only in the kernel's own body. */
static bool reads_index_in_own_body(struct arena *arena, const struct function *function,
                                    const struct lines *lines, const struct statement *statement)
{
    struct span rest = statement->operands;
    token_next_operand(&rest);
    bool is_own = function->is_kernel && span_is(statement->opcode, "mov.u32") &&
                  lanes_index_number(token_next_operand(&rest)) >= 0;
    chain_list chains = lines_chains(arena, lines, statement);
    LIST_EACH (positions, &chains)
        is_own &= positions->count == 1;
    return is_own;
}

static enum lane_use use_by(const struct module *module, const struct function *function,
                            const struct statement *statement)
{
    struct span opcode = statement->opcode;
    bool is_shared = span_find(opcode, ".shared") != NULL;
    bool is_barrier = token_is_any_mnemonic(opcode, BARRIERS);
    struct span rest = statement->operands;
    for (struct span name; (name = token_next_name(&rest)).length;)
        if (span_starts(name, "%") && has_any(name, WARP_REGISTERS))
            return LANES_COOPERATE;
    if (token_is_any_mnemonic(opcode, WARP_MNEMONICS) || span_find(opcode, "cluster") ||
        (is_barrier && !is_block_barrier(statement)))
        return LANES_COOPERATE;
    if (token_is_any_mnemonic(opcode, FENCES) || has_any(opcode, ORDERINGS) ||
        (token_is_any_mnemonic(opcode, ACCESSES) && has_any(opcode, SIGNALLING)) ||
        (is_shared && (!function->is_kernel || token_is_mnemonic(opcode, "cvta"))))
        return LANES_SHARE_DATA;
    if (token_is_mnemonic(opcode, "call") && calls_unseen_code(module, statement))
        return LANES_HIDDEN;
    /* atomicAdd_block and its kin are atomic only among the threads of one block. */
    bool has_block_scope = token_has_part(opcode, "cta");
    return is_shared || is_barrier || has_block_scope ? LANES_IN_BLOCK : LANES_FREE;
}

/* What may have happened to shared memory since the last barrier. */
enum { WAS_READ = 1, WAS_WRITTEN = 2, WAS_UPDATED = 4 };

/* Atomics are a kind of their own, as a warp may clear its counters and add to them at once. */
static unsigned access_by(struct span opcode)
{
    if (token_is_mnemonic(opcode, "ld"))
        return WAS_READ;
    return token_is_mnemonic(opcode, "st") ? WAS_WRITTEN : WAS_UPDATED;
}

/* Adds `since` to the labels that a branch may go to, which for `brx` is all. True if any grew. */
static bool pass_to_labels(const struct function *kernel, const struct statement *branch,
                           unsigned since, unsigned char *at_labels)
{
    bool grew = false;
    LIST_EACH (label, &kernel->statements) {
        unsigned char *known = &at_labels[label - kernel->statements.items];
        if (label->kind == STATEMENT_LABEL && since & ~*known &&
            (token_is_mnemonic(branch->opcode, "brx") ||
             span_compare(label->opcode, span_trim(branch->operands)) == 0)) {
            *known |= (unsigned char)since;
            grew = true;
        }
    }
    return grew;
}

/* Whether some path leads from one kind of access to shared memory to another, past no barrier. */
static bool shares_without_barrier(struct arena *arena, const struct function *kernel)
{
    static const char *const JUMPS[] = {"bra", "brx", NULL}, *const ENDS[] = {"ret", "exit", NULL};
    unsigned char *at_labels = ARENA_NEW(arena, unsigned char, kernel->statements.count);
    for (bool grew = true; grew;) {
        unsigned since = 0;
        grew = false;
        LIST_EACH (statement, &kernel->statements) {
            since |= at_labels[statement - kernel->statements.items];
            if (statement->kind != STATEMENT_INSTRUCTION)
                continue;
            struct span opcode = statement->opcode;
            if (span_find(opcode, ".shared")) {
                unsigned access = access_by(opcode);
                if (since & ~access)
                    return true;
                since |= access;
            }
            bool jumps = token_is_any_mnemonic(opcode, JUMPS);
            grew |= jumps && since && pass_to_labels(kernel, statement, since, at_labels);
            if (!statement->guard.length &&
                (jumps || token_is_any_mnemonic(opcode, ENDS) || is_block_barrier(statement)))
                since = 0;
        }
    }
    return false;
}

static enum lane_use use_in(struct arena *arena, const struct module *module,
                            const struct function *function)
{
    const struct lines *lines = lines_create(arena, function);
    enum lane_use most = LANES_FREE;
    LIST_EACH (statement, &function->statements) {
        if (statement->kind != STATEMENT_INSTRUCTION)
            continue;
        enum lane_use use = use_by(module, function, statement);
        bool reads_index =
            span_find(statement->operands, "%tid") || span_find(statement->operands, "%ctaid");
        if (use < LANES_HIDDEN && reads_index &&
            !reads_index_in_own_body(arena, function, lines, statement))
            use = LANES_HIDDEN;
        most = use > most ? use : most;
    }
    return most;
}

enum lane_use lanes_use_of(const struct module *module, const struct function *kernel)
{
    struct arena *scratch = arena_create();
    struct reach reach = module_reach(scratch, module, &kernel, 1);
    enum lane_use most = span_find(kernel->directives, "cluster") ? LANES_COOPERATE : LANES_FREE;
    LIST_EACH (function, &module->functions) {
        bool is_reached = reach.functions[function - module->functions.items];
        enum lane_use use = is_reached ? use_in(scratch, module, function) : LANES_FREE;
        most = use > most ? use : most;
    }
    if (most == LANES_IN_BLOCK && shares_without_barrier(scratch, kernel))
        most = LANES_SHARE_DATA;
    arena_destroy(scratch);
    return most;
}

bool lanes_may_wait(const struct module *module, const struct function *kernel)
{
    struct arena *scratch = arena_create();
    struct reach reach = module_reach(scratch, module, &kernel, 1);
    bool waits = false;
    LIST_EACH (function, &module->functions)
        if (reach.functions[function - module->functions.items])
            LIST_EACH (statement, &function->statements)
                waits |= statement->kind == STATEMENT_INSTRUCTION &&
                         token_is_any_mnemonic(statement->opcode, BARRIERS) &&
                         !token_has_part(statement->opcode, "warp");
    arena_destroy(scratch);
    return waits;
}
