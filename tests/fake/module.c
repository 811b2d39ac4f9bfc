/* Modules. tests/fake/compiler appends each cubin's PTX to it, and that tells the variant.
 * A program may also load PTX, or a fat binary that is not compressed, in a wrapper or not. */
#include "fake.h"

#include "base/file.h"
#include "builds/overwrite.h"
#include "cubin/outline.h"
#include "ptx/parse.h"
#include "rewrite/rewrite.h"
#include "variants/block.h"

#include <elf.h>
#include <fatbinary_section.h>
#include <string.h>

static const char *after_elf(const void *image)
{
    const Elf64_Ehdr *header = image;
    size_t sections = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    size_t segments = header->e_phoff + (size_t)header->e_phnum * header->e_phentsize;
    return (const char *)image + (sections > segments ? sections : segments);
}

static double share_replaced(const struct module *ptx)
{
    double replaced = 0, left = 0;
    LIST_EACH (function, &ptx->functions) {
        LIST_EACH (statement, &function->statements) {
            replaced += span_is(statement->opcode, "$Ltc_done");
            left += statement_is_fetch(statement);
        }
    }
    return replaced / (replaced + left);
}

static void name_variant(struct CUmod_st *module, const char *variant, double relative_time)
{
    module->variant = variant;
    module->relative_time = relative_time;
}

/* From the label that harness/builds/builder.c gives every rewritten module. */
static void recognise(struct CUmod_st *module, struct span cubin)
{
    static const struct {
        const char *kind, *variant;
        double relative_time;
    } KINDS[] = {{"dummy", "dummy", 1},         {"doubled guard", "dummy", 1},
                 {"doubled tape", "dummy", 1},  {"taped kernel", "taped-kernel", 1.01},
                 {"gmem", "gmem", 2},           {"cached", "cached", 0.5},
                 {"flat", "flat", 1},           {"probe", "probe", 10},
                 {"shadow", "shadow", 10},      {"usage", "usage", 10},
                 {"survey", "survey", 10},      {"recorder", "recorder", 10},
                 {"tape check", "checker", 10}, {"in program", "in-program", 10}};
    struct span text = span_of(span_end(cubin)); /* the parsed PTX has lost its comments */
    double replaced = share_replaced(&module->ptx);
    if (replaced == 0 && !overwrite_fetches(module->arena, cubin, "sm_90").fetches)
        name_variant(module, "overwritten", 0.27);
    else
        name_variant(module, "texture", 1);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (span_find(text, arena_format(module->arena, "// kind: %s\n", KINDS[i].kind)))
            name_variant(module, KINDS[i].variant, KINDS[i].relative_time);

    double tapes = !!span_find(text, TAPE_SYMBOL) * (span_find(text, "kind: doubled tape") ? 2 : 1);
    if (strcmp(module->variant, "dummy") == 0)
        module->relative_time = 1 - 0.75 * replaced + 0.04 * tapes;
    else if (strcmp(module->variant, "probe") == 0 && tapes)
        name_variant(module, "traced-probe", 10);
    else if (strcmp(module->variant, "gmem") == 0 && replaced < 1 &&
             !span_find(text, "ld.global.nc"))
        name_variant(module, "converted", 0.6);
}

/* A fat binary's first PTX, or else its first cubin. Its header is 16 bytes, and ends with the size
 * of the rest. */
static const char *unpack(struct arena *arena, const char *image)
{
    static const char START[] = "\n.version";
    uint64_t bytes = 0;
    if (strncmp(image, "\xb1\x43\x62\x46", 4) == 0)
        image = (const char *)((const __fatBinC_Wrapper_t *)image)->data;
    if (strncmp(image, "\x50\xed\x55\xba", 4) != 0)
        return image;
    memcpy(&bytes, image + 8, sizeof bytes);
    const char *ptx = memmem(image + 16, bytes, START, strlen(START));
    const char *cubin = memmem(image + 16, bytes, ELFMAG, SELFMAG);
    return ptx ? ptx : cubin ? span_copy(arena, span_between(cubin, after_elf(cubin))) : "";
}

/* A cubin with no PTX after it. One without a fetch is taken for an overwritten one. */
static bool read_machine_code(struct CUmod_st *module, struct span image)
{
    struct cubin cubin;
    struct error err;
    if (!cubin_read(module->arena, image, &cubin, &err) ||
        !outline_read(module->arena, &cubin, &module->ptx, &err))
        return false;
    if (overwrite_fetches(module->arena, image, "sm_90").fetches)
        name_variant(module, "texture", 1);
    else
        name_variant(module, "overwritten", 0.27);
    return true;
}

static CUresult load(struct CUmod_st *module, const void *image)
{
    struct error err;
    image = unpack(module->arena, image);
    bool is_cubin = strncmp(image, ELFMAG, SELFMAG) == 0;
    const char *ptx = is_cubin ? after_elf(image) : image;
    bool is_bare = module->is_bare = is_cubin && !*ptx;
    if (is_bare ? !read_machine_code(module, span_between(image, ptx))
                : !module_parse(module->arena, span_of(ptx), &module->ptx, &err))
        return CUDA_ERROR_INVALID_IMAGE;
    if (is_cubin && !is_bare)
        recognise(module, span_between(image, ptx));
    else if (!is_cubin)
        name_variant(module, "texture", 1);
    module->globals = ARENA_NEW(module->arena, char *, module->ptx.variables.count);
    for (size_t i = 0; i < module->ptx.variables.count; i++)
        module->globals[i] = arena_alloc(module->arena, module->ptx.variables.items[i].bytes, 1);
    return fake_goes_wrong(module, "memory", 0) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    struct arena *arena = arena_create();
    struct span image;
    struct error err;
    CUresult result = file_read(arena, path, SIZE_MAX / 2, &image, &err)
                          ? cuModuleLoadData(module, image.at)
                          : CUDA_ERROR_FILE_NOT_FOUND;
    arena_destroy(arena);
    return result;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    struct arena *arena = arena_create();
    *module = ARENA_NEW(arena, struct CUmod_st, 1);
    (*module)->arena = arena;
    CUresult result = load(*module, image);
    if (result != CUDA_SUCCESS)
        arena_destroy(arena);
    return result;
}

/* A name always gives the same function, and the addresses of unloaded ones are used again. */
static struct CUfunc_st functions[1 << 14];
static size_t functions_used;

/* The function's own place if it has one, or else the first that is free. NULL if none is. */
static CUfunction place_of(CUmodule module, const struct function *function)
{
    for (size_t i = 0; i < functions_used; i++)
        if (functions[i].owner == module && functions[i].function == function)
            return &functions[i];
    for (size_t i = 0; i < functions_used; i++)
        if (!functions[i].owner)
            return &functions[i];
    return functions_used < COUNT_OF(functions) ? &functions[functions_used++] : NULL;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    for (size_t i = 0; i < functions_used; i++)
        if (functions[i].owner == hmod)
            functions[i].owner = NULL;
    arena_destroy(hmod->arena);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    const struct ptx_symbol *symbol = module_find(&hmod->ptx, span_of(name));
    if (!symbol || !symbol->function)
        return CUDA_ERROR_NOT_FOUND;
    *hfunc = place_of(hmod, symbol->function);
    if (!*hfunc)
        return CUDA_ERROR_OUT_OF_MEMORY;
    **hfunc = (struct CUfunc_st){hmod, symbol->function, span_copy(hmod->arena, symbol->name),
                                 (*hfunc)->cupti_name};
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name)
{
    const struct ptx_symbol *symbol = module_find(&hmod->ptx, span_of(name));
    if (!symbol || !symbol->variable)
        return CUDA_ERROR_NOT_FOUND;
    *dptr = (CUdeviceptr)hmod->globals[symbol->variable - hmod->ptx.variables.items];
    *bytes = symbol->variable->bytes;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value)
{
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize)
{
    *numBlocks = 2048 / blockSize;
    return CUDA_SUCCESS;
}
