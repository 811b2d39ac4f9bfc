/* The library's second entry, through NVTX_INJECTION64_PATH: it follows the range that --range
 * names. CUPTI can report ranges too, but not those that begin before CUDA starts. The types and
 * numbers are those of nvtx3/nvtxDetail/nvtxTypes.h, which not every toolkit has. */
#include "base/arena.h"
#include "capture/timing/part.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

enum { CALLBACKS_TABLE = 1, CORE_MODULE = 1, DOMAINS_MODULE = 5 };
enum { ASCII_MESSAGE = 1, WIDE_MESSAGE = 2, REGISTERED_MESSAGE = 3 };

struct event {
    uint16_t version, size;
    uint32_t category, colour_type, colour, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

typedef void (*any_function)(void);

struct callbacks {
    size_t size;
    int (*get_functions)(int module, any_function ***table, unsigned *count);
};

/* A domain's handle is its number, and a registered string's says whether it is the wanted name. */
enum { DOMAINS = 64 };
static const char WANTED, UNWANTED;

/* Each domain has a stack on each thread. Only the outermost wanted range on it matters. */
static _Thread_local struct {
    int depth, wanted_depth;
} stacks[DOMAINS];

static bool is_name(const char *name)
{
    return name && part_range() && strcmp(name, part_range()) == 0;
}

/* Only a wide name in ASCII can be the wanted one. */
static bool is_wide_name(const wchar_t *name)
{
    const char *wanted = part_range();
    for (; name && wanted && *name == *wanted; name++, wanted++)
        if (!*name)
            return true;
    return false;
}

static bool is_event(const struct event *event)
{
    int type = event ? event->message_type : 0;
    return (type == ASCII_MESSAGE && is_name(event->message)) ||
           (type == WIDE_MESSAGE && is_wide_name(event->message)) ||
           (type == REGISTERED_MESSAGE && event->message == &WANTED);
}

static int push(uintptr_t domain, bool is_wanted)
{
    __typeof__(*stacks) *stack = &stacks[domain % DOMAINS];
    if (is_wanted && !stack->wanted_depth) {
        stack->wanted_depth = stack->depth + 1;
        part_change_range(1, true);
    }
    return stack->depth++;
}

static int domain_pop(uintptr_t domain)
{
    __typeof__(*stacks) *stack = &stacks[domain % DOMAINS];
    if (!stack->depth)
        return -1;
    if (stack->wanted_depth == stack->depth) {
        stack->wanted_depth = 0;
        part_change_range(-1, true);
    }
    return --stack->depth;
}

/* The identifiers of wanted ranges are odd. */
static uint64_t begin(bool is_wanted)
{
    static atomic_uint_least64_t count;
    if (is_wanted)
        part_change_range(1, false);
    return 2 * ++count + is_wanted;
}

static void end(uint64_t range)
{
    if (range % 2)
        part_change_range(-1, false);
}

/* The other calls of NVTX differ from those only in how they give the name and the domain. */
#define ADAPT(type, name, parameters, value)                                                       \
    static type name parameters                                                                    \
    {                                                                                              \
        return value;                                                                              \
    }
ADAPT(uint64_t, begin_event, (const struct event *event), begin(is_event(event)))
ADAPT(uint64_t, begin_name, (const char *name), begin(is_name(name)))
ADAPT(uint64_t, begin_wide, (const wchar_t *name), begin(is_wide_name(name)))
ADAPT(int, push_event, (const struct event *event), push(0, is_event(event)))
ADAPT(int, push_name, (const char *name), push(0, is_name(name)))
ADAPT(int, push_wide, (const wchar_t *name), push(0, is_wide_name(name)))
ADAPT(int, pop, (void), domain_pop(0))
ADAPT(int, domain_push, (uintptr_t domain, const struct event *event),
      push(domain, is_event(event)))
#define ANY_DOMAIN uintptr_t domain __attribute__((unused))
ADAPT(uint64_t, domain_begin, (ANY_DOMAIN, const struct event *event), begin(is_event(event)))
ADAPT(const char *, register_name, (ANY_DOMAIN, const char *name),
      is_name(name) ? &WANTED : &UNWANTED)
ADAPT(const char *, register_wide, (ANY_DOMAIN, const wchar_t *name),
      is_wide_name(name) ? &WANTED : &UNWANTED)

static void domain_end(ANY_DOMAIN, uint64_t range)
{
    end(range);
}

/* Domains of one name must be one. Two others may share a stack, which is harmless if they nest. */
static uintptr_t create_domain(const unsigned char *name)
{
    uintptr_t number = 0;
    for (; name && *name; name++)
        number = number * 31 + *name;
    return number % (DOMAINS - 1) + 1;
}

static bool attach(const struct callbacks *callbacks, int module, const any_function *ours,
                   size_t count)
{
    any_function **table = NULL;
    unsigned size = 0;
    if (!callbacks || !callbacks->get_functions(module, &table, &size))
        return false;
    for (size_t i = 0; i < count && i < size; i++)
        if (ours[i] && table[i])
            *table[i] = ours[i];
    return true;
}

#define ANY (any_function)

/* Each copy of NVTX in the process calls this as it starts. */
__attribute__((visibility("default"))) int InitializeInjectionNvtx2(const void *(*get)(uint32_t));
int InitializeInjectionNvtx2(const void *(*get)(uint32_t))
{
    static const any_function CORE[] = {
        [4] = ANY begin_event, [5] = ANY begin_name, [6] = ANY begin_wide, [7] = ANY end,
        [8] = ANY push_event,  [9] = ANY push_name,  [10] = ANY push_wide, [11] = ANY pop};
    static const any_function OF_DOMAINS[] = {
        [2] = ANY domain_begin,   [3] = ANY domain_end,     [4] = ANY domain_push,
        [5] = ANY domain_pop,     [10] = ANY register_name, [11] = ANY register_wide,
        [12] = ANY create_domain, [13] = ANY create_domain};
    const struct callbacks *callbacks = get(CALLBACKS_TABLE);
    (void)attach(callbacks, DOMAINS_MODULE, OF_DOMAINS, COUNT_OF(OF_DOMAINS));
    return attach(callbacks, CORE_MODULE, CORE, COUNT_OF(CORE));
}
