#include "capture/track/kernels.h"

#include "base/demangle.h"
#include "base/hash.h"
#include "base/text.h"
#include "capture/track/code_search.h"
#include "capture/track/wait.h"

#include <regex.h>
#include <string.h>

void kernel_save(struct tracker *tracker, struct kernel *kernel)
{
    kernel->saved_launches = kernel->fact.launches;
    /* A profile has its counts from the timeline, and need not slow each launch with a write. */
    if (!kernel->fact.position || !tracker->settings.is_profile)
        fact_write_kernel(&tracker->facts, &kernel->fact);
}

int kernel_architecture(const struct tracker *tracker)
{
    CUdevice device = 0;
    int major = 0, minor = 0;
    tracker->driver.cuCtxGetDevice(&device);
    tracker->driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                         device);
    tracker->driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                         device);
    return 10 * major + minor;
}

/* With a leading `::` and no spaces, so that a suffix can be compared. */
static struct span squeeze(struct arena *arena, const char *name, bool keep_arguments)
{
    struct text text = {.arena = arena};
    text_format(&text, "%s", span_starts(span_of(name), "::") ? "" : "::");
    for (int depth = 0; *name; name++) {
        depth += *name == '<';
        if (*name != ' ' && (keep_arguments || depth == 0))
            text_add(&text, (struct span){name, 1});
        depth -= *name == '>';
    }
    return text_span(&text);
}

static bool is_named(struct arena *arena, const char *symbol, const char *wanted)
{
    const char *name = demangle_name(arena, span_of(symbol));
    const char *signature = demangle_signature(arena, span_of(symbol));
    if (span_starts(span_of(signature), "void "))
        signature += strlen("void ");
    const char *suffix = squeeze(arena, wanted, true).at;
    return strcmp(symbol, wanted) == 0 || span_ends(squeeze(arena, name, true), suffix) ||
           span_ends(squeeze(arena, name, false), suffix) ||
           span_ends(squeeze(arena, signature, true), suffix);
}

static bool matches(const char *pattern, const char *name)
{
    regex_t compiled;
    if (!pattern || regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return true;
    bool is_match = regexec(&compiled, name, 0, NULL, 0) == 0;
    regfree(&compiled);
    return is_match;
}

static void examine(struct tracker *tracker, struct kernel *kernel)
{
    struct arena *arena = tracker->arena;
    struct fact_kernel *fact = &kernel->fact;
    *fact = (struct fact_kernel){.symbol = kernel->symbol,
                                 .name = demangle_name(arena, span_of(kernel->symbol)),
                                 .ptx = "unread"};
    const char *name = tracker->settings.kernel;
    if (name && !is_named(arena, kernel->symbol, name))
        return;
    fact->problem = code_search(tracker, kernel, kernel_architecture(tracker));
    kernel->polling = wait_find_polling(arena, kernel);
    fact->code =
        kernel->code ? arena_format(arena, "%.16s", hash_of(kernel->unit->text).hex) : "unreadable";
    fact->wanted = !tracker->settings.swaps && kernel->code && (name || kernel->fetches) &&
                   matches(tracker->settings.pattern, fact->name);
    fact->ptx = !kernel->code ? "absent" : kernel->fetches ? "fetches" : "plain";
}

static bool describe(const struct tracker *tracker, struct kernel *kernel)
{
    return tracker->driver.cuFuncGetModule(&kernel->module, kernel->function) == CUDA_SUCCESS &&
           tracker->driver.cuFuncGetName(&kernel->symbol, kernel->function) == CUDA_SUCCESS;
}

static bool has_unloaded_namesake(const struct tracker *tracker, const char *symbol)
{
    LIST_EACH (each, &tracker->kernels) {
        const struct kernel *known = *each;
        bool may_be_unloaded = (known->image && !known->image->owner) ||
                               known->contexts_ended != tracker->contexts_ended;
        if (may_be_unloaded && strcmp(known->symbol, symbol) == 0)
            return true;
    }
    return false;
}

struct kernel *kernel_identify(struct tracker *tracker, CUfunction launched)
{
    if (!launched || (!tracker->has_textures && !tracker->settings.kernel))
        return NULL;
    struct kernel seen = {.function = launched};
    if (!describe(tracker, &seen) &&
        (tracker->driver.cuKernelGetFunction(&seen.function, (CUkernel)launched) != CUDA_SUCCESS ||
         !describe(tracker, &seen)))
        return NULL;
    /* The driver reuses the addresses of what was unloaded. */
    LIST_EACH (each, &tracker->kernels) {
        struct kernel *known = *each;
        if (known->function == seen.function && known->module == seen.module &&
            strcmp(known->symbol, seen.symbol) == 0 && (!known->image || known->image->owner))
            return known;
    }
    struct kernel *kernel = ARENA_NEW(tracker->arena, struct kernel, 1);
    *kernel = seen;
    kernel->number = tracker->kernels.count;
    kernel->symbol = span_copy(tracker->arena, span_of(seen.symbol));
    kernel->contexts_ended = tracker->contexts_ended;
    kernel->is_reloaded = has_unloaded_namesake(tracker, kernel->symbol);
    examine(tracker, kernel);
    LIST_PUSH(tracker->arena, &tracker->kernels, kernel);
    return kernel;
}
