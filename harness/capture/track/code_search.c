#include "capture/track/code_search.h"

#include "base/demangle.h"
#include "capture/track/resident.h"
#include "ptx/link.h"
#include "ptx/needs.h"
#include "ptx/parse.h"

static const char THROUGH_POINTER[] = "a function that it calls through a pointer";

/* Gives whether every object has PTX. If the result does not parse, *found stays as it is. */
static bool join_objects(struct arena *arena, const struct tracker *tracker, struct image *image,
                         struct ptx_choice choice, struct found_ptx *found)
{
    struct arena *scratch = arena_create();
    struct link_request request = {.kernel = found->code, .is_optimised = image->has_lto};
    LIST_PUSH(scratch, &request.objects, &found->unit->module);
    bool has_all = true;
    for (size_t object = 1; object < image->packed.count; object++) {
        if (object == found->unit->object)
            continue;
        const struct unit *unit = image_object(tracker, image, object, choice);
        has_all &= unit != NULL;
        if (unit)
            LIST_PUSH(scratch, &request.objects, &unit->module);
    }
    struct linked linked = link_kernel(scratch, &request);
    struct unit *joined = ARENA_NEW(arena, struct unit, 1);
    struct error ignored;
    *joined = (struct unit){.assembler_options = found->unit->assembler_options, .is_joined = true};
    if (linked.objects > 1 && module_parse(arena, linked.text, &joined->module, &ignored)) {
        joined->text = joined->module.text;
        found->code = module_find(&joined->module, found->code->name)->function;
        found->unit = joined;
    }
    arena_destroy(scratch);
    return has_all;
}

static struct needs needs_of(const struct found_ptx *found)
{
    struct arena *scratch = arena_create();
    const struct module *module = &found->unit->module;
    struct needs needs = needs_find(module, module_reach(scratch, module, &found->code, 1));
    arena_destroy(scratch);
    return needs;
}

struct found_ptx code_search_ptx(struct arena *arena, const struct tracker *tracker,
                                 struct image *image, const char *symbol, struct ptx_choice choice)
{
    struct found_ptx found = {0};
    found.code = image_find(tracker, image, symbol, choice, &found.unit);
    if (!found.code)
        return found;
    struct needs needs = needs_of(&found);
    bool has_all = true;
    if (image->packed.count > 1 &&
        (needs.function.length || needs.variable.length || needs.calls_pointer || needs.has_weak)) {
        has_all = join_objects(arena, tracker, image, choice, &found);
        needs = needs_of(&found);
    }
    struct span name = needs.function.length ? needs.function : needs.variable;
    if (name.length)
        found.lacks = arena_format(arena, "'%s'", demangle_name(arena, name));
    else if (needs.calls_pointer && !has_all)
        found.lacks = THROUGH_POINTER;
    found.may_be_replaced = needs.has_weak && !has_all;
    return found;
}

/* What is known of a kernel's code. */
struct finding {
    struct image *image;
    const struct unit *unit;
    const struct function *code;
    bool fetches;
    const char *unread; /* code that it may run, and that was not searched for fetches */
};

static struct finding read_ptx(struct arena *scratch, struct image *image, struct found_ptx found)
{
    struct finding finding = {image, found.unit, found.code, false, found.lacks};
    const struct module *module = &found.unit->module;
    struct reach reach = module_reach(scratch, module, &found.code, 1);
    LIST_EACH (function, &module->functions)
        if (reach.functions[function - module->functions.items])
            finding.fetches |= function_count_fetches(function) > 0;
    /* With nothing of its own to point at, it must be handed a function of another module. */
    if (!finding.unread && needs_find(module, reach).calls_pointer &&
        !module_has_pointer_targets(scratch, module))
        finding.unread = THROUGH_POINTER;
    return finding;
}

static struct finding read_cubin(struct arena *arena, struct arena *scratch, struct finding finding)
{
    const struct cubin *cubin = finding.unit->cubin;
    const struct cubin_function *kernel = cubin_kernel(cubin, finding.code->name);
    long fetches = cubin_count_fetches(cubin, kernel);
    finding.fetches = fetches > 0;
    if (fetches < 0)
        finding.unread = arena_format(arena, "its machine code for sm_%d", cubin->arch);
    index_list reached = cubin_reach(scratch, cubin, kernel);
    LIST_EACH (index, &reached) {
        const struct cubin_function *function = &cubin->functions.items[*index];
        if (function->unknown_callee)
            finding.unread = arena_format(arena, "'%s'", function->unknown_callee);
        else if (function->calls_pointers && !cubin->has_pointer_targets)
            finding.unread = THROUGH_POINTER;
    }
    return finding;
}

/* The machine code is taken where the PTX is not whole, and where -dlto has made other code of it
 * by inlining across objects. With --source the user wants sites, which it cannot give. */
static struct finding search_image(const struct tracker *tracker, struct arena *scratch,
                                   struct image *image, const char *symbol, int architecture)
{
    struct found_ptx ptx = code_search_ptx(tracker->arena, tracker, image, symbol,
                                           (struct ptx_choice){.architecture = architecture});
    struct finding machine = {.image = image};
    struct finding own = ptx.code ? read_ptx(scratch, image, ptx) : machine;
    bool will_do = ptx.code && !ptx.lacks && !(ptx.unit->is_joined && image->has_lto) &&
                   (own.fetches || !ptx.may_be_replaced);
    if (!will_do && !tracker->settings.source && !image->problem)
        machine.code = image_find_cubin(tracker, image, symbol, architecture, &machine.unit);
    return machine.code ? read_cubin(tracker->arena, scratch, machine) : own;
}

/* Only its name tells which of the resident images a kernel is from. */
static struct finding search_resident(struct tracker *tracker, struct arena *scratch,
                                      const char *symbol, int architecture)
{
    struct finding first = {0};
    image_list images = resident_images(scratch, tracker, symbol);
    LIST_EACH (image, &images) {
        struct finding next = search_image(tracker, scratch, *image, symbol, architecture);
        if (!next.code && (*image)->problem)
            return next;
        if (first.code && next.code &&
            (first.fetches || first.unread || next.fetches || next.unread))
            return (struct finding){.unread = "which of several kernels of its name it is"};
        if (!first.code)
            first = next;
    }
    return first;
}

const char *code_search(struct tracker *tracker, struct kernel *kernel, int architecture)
{
    struct arena *scratch = arena_create();
    struct image *image = image_of(tracker, kernel->module, kernel->symbol);
    struct found_ptx source = code_search_ptx(tracker->arena, tracker, &tracker->source,
                                              kernel->symbol, (struct ptx_choice){0});
    struct finding found = source.code ? read_ptx(scratch, image, source)
                           : image
                               ? search_image(tracker, scratch, image, kernel->symbol, architecture)
                               : search_resident(tracker, scratch, kernel->symbol, architecture);
    arena_destroy(scratch);
    kernel->image = found.image;
    if (!found.fetches && found.unread)
        return arena_format(tracker->arena, "texcost cannot see %s", found.unread);
    kernel->unit = found.unit;
    kernel->code = found.code;
    kernel->fetches = found.fetches;
    return !found.code && found.image ? found.image->problem : NULL;
}
