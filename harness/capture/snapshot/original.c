#include "capture/snapshot/original.h"

#include "capture/snapshot/code.h"
#include "capture/track/images.h"
#include "capture/track/kernels.h"

bool original_save(struct record *record, const struct kernel *kernel, const char **options)
{
    if (!kernel->image)
        return true;
    const struct unit *unit = NULL;
    const struct function *code = image_find(record->tracker, kernel->image, kernel->symbol,
                                             kernel_architecture(record->tracker), &unit);
    /* A debug build is not the code that ships, and nor are its options. */
    if (!code || code_is_debug(&unit->module))
        return true;
    *options = unit->assembler_options;
    struct reach reach = module_reach(record->arena, &unit->module, &code, 1);
    return record_append(record, "program.ptx", code_extract(record->arena, &unit->module, reach));
}
