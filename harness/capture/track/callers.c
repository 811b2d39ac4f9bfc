#include "capture/track/callers.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "capture/recording/size_signal.h"

#include <link.h>
#include <string.h>
#include <unwind.h>

/* After the first so many questions, one in SAMPLED_EVERY is answered. That is a prime, so that it
 * does not keep step with a loop. */
enum { MOST_FRAMES = 24, ALWAYS_ANSWERED = 512, SAMPLED_EVERY = 61 };

struct stack {
    uintptr_t addresses[MOST_FRAMES];
    size_t count;
};

struct reported {
    const struct kernel *kernel;
    size_t parameter, offset;
};

struct callers {
    struct stack stack;
    const char *frames; /* as the fact has them */
    LIST(struct reported) reported;
};

/* An executable or a library, as it is loaded. */
struct binary {
    uintptr_t address; /* that is looked for */
    const char *path;  /* empty for the executable; NULL if none has the address */
    uintptr_t base;
};

static int match_binary(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct binary *binary = data;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD &&
            binary->address - (info->dlpi_addr + part->p_vaddr) < part->p_memsz)
            *binary = (struct binary){binary->address, info->dlpi_name, info->dlpi_addr};
    return binary->path != NULL;
}

/* dladdr would wait for the loader, whose thread may be in a constructor that waits for our lock.
 */
static struct binary binary_at(uintptr_t address)
{
    struct binary binary = {.address = address};
    dl_iterate_phdr(match_binary, &binary);
    return binary;
}

uint64_t callers_built_ns(const void *address)
{
    const char *path = binary_at((uintptr_t)address).path;
    return path ? file_written_ns(*path ? path : "/proc/self/exe") : 0;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct stack *stack = data;
    /* A frame's address is that of the instruction after its call. */
    stack->addresses[stack->count++] = _Unwind_GetIP(context) - 1;
    return stack->count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Leaves out this library's frames, which may have debug information as the program's do. */
static const char *describe(const struct tracker *tracker, const struct stack *stack)
{
    struct text frames = {.arena = tracker->arena};
    uintptr_t own = binary_at((uintptr_t)describe).base;
    for (size_t i = 0; i < stack->count; i++) {
        struct binary binary = binary_at(stack->addresses[i]);
        if (binary.path && binary.base != own)
            text_format(&frames, "%zu %s\037", (size_t)(binary.address - binary.base),
                        *binary.path ? binary.path : process_executable(tracker->arena));
    }
    return text_string(&frames);
}

struct callers *callers_now(struct tracker *tracker)
{
    if (!tracker->settings.counts_writes || tracker->settings.swaps ||
        (++tracker->callers_asked > ALWAYS_ANSWERED && tracker->callers_asked % SAMPLED_EVERY))
        return NULL;
    struct stack stack = {0};
    _Unwind_Backtrace(add_frame, &stack);
    LIST_EACH (known, &tracker->callers)
        if (memcmp(&(*known)->stack, &stack, sizeof stack) == 0)
            return *known;
    if (tracker->callers.count == ALWAYS_ANSWERED)
        return NULL;
    struct callers *callers = ARENA_NEW(tracker->arena, struct callers, 1);
    *callers = (struct callers){stack, .frames = describe(tracker, &stack)};
    LIST_PUSH(tracker->arena, &tracker->callers, callers);
    return callers;
}

void callers_report_write(struct tracker *tracker, struct callers *callers,
                          const struct kernel *kernel, size_t parameter, size_t offset)
{
    if (!callers)
        return;
    LIST_EACH (each, &callers->reported)
        if (each->kernel == kernel && each->parameter == parameter && each->offset == offset)
            return;
    LIST_PUSH(tracker->arena, &callers->reported, (struct reported){kernel, parameter, offset});
    bool was_blocked = size_signal_hold();
    FACT_ADD(&tracker->facts, write, .name = kernel->fact.name, .parameter = parameter,
             .offset = offset, .frames = callers->frames);
    size_signal_release(was_blocked);
}
