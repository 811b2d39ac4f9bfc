#include "compile/program.h"

#include "base/demangle.h"
#include "base/file.h"
#include "cubin/outline.h"
#include "ptx/edit.h"
#include "ptx/parse.h"
#include "ptx/references.h"
#include "ptx/tokens.h"

#include <string.h>
#include <strings.h>

enum { LARGEST_CUBIN_BYTES = 1 << 30 };

struct debug_build {
    struct arena *arena;
    struct job *job; /* NULL if there is nothing left to read */
    struct module module;
};

static bool check_arch(const char *arch, struct error *err)
{
    struct span name = span_of(arch);
    size_t digits = span_starts(name, "sm_") ? strspn(arch + 3, "0123456789") : 0;
    struct span suffix = span_skip(name, 3 + digits);
    if (digits < 2 || digits > 3 ||
        (suffix.length && !span_is(suffix, "a") && !span_is(suffix, "f")))
        return error_set(err, ERROR_INPUT, "'%s' is not an architecture such as sm_90", arch);
    return true;
}

/* Empty if the function names no kernel. */
static struct span kernel_named_in(const struct module *module, const struct function *function)
{
    struct span rest = function->body;
    for (struct span name; (name = token_next_name(&rest)).length;) {
        const struct ptx_symbol *symbol = module_find(module, name);
        if (symbol && symbol->function && symbol->function->is_kernel)
            return name;
    }
    return (struct span){0};
}

/* The functions that instantiated the templates have to go: ptxas makes other code for a kernel
 * whose address is taken. */
static bool take_instances(struct arena *arena, struct program *program, size_t requested,
                           struct error *err)
{
    struct module *module = &program->module;
    struct edits edits = {.arena = arena};
    for (size_t i = 0; i < requested; i++) {
        const struct ptx_symbol *marker =
            module_find(module, span_of(arena_format(arena, INSTANCE_PREFIX "%zu", i)));
        struct span kernel = {0};
        if (marker && marker->function) {
            kernel = kernel_named_in(module, marker->function);
            edits_replace(&edits, marker->function->text, "");
        }
        LIST_PUSH(arena, &program->instances, kernel);
    }
    return !edits.list.count || module_parse(arena, edits_apply(&edits, module->text), module, err);
}

static bool read_module(struct arena *arena, struct program *program, struct span ptx,
                        struct error *err)
{
    struct module *module = &program->module;
    if (!module_parse(arena, ptx, module, err))
        return error_set(err, err->kind, "%s: %s", program->sources.files.items[0].path, err->text);
    LIST_EACH (variable, &module->variables)
        if (references_is(variable))
            LIST_PUSH(arena, &program->references, *variable);
    if (program->references.count &&
        !module_parse(arena, references_lower(arena, module), module, err))
        return false;
    program->files = program_user_files(arena, program, module);
    /* PTX for sm_90a assembles for nothing else. */
    if (span_starts(module->target, program->arch))
        program->arch = span_copy(arena, module->target);
    return true;
}

const struct module *program_debug(const struct program *program, struct error *err)
{
    struct debug_build *debug = program->debug;
    struct error ignored;
    if (!debug->job)
        return &debug->module;
    if (!front_compile_debug(debug->arena, program->toolkit, debug->job, err))
        return NULL;
    if (!debug->job->succeeded ||
        !module_parse(debug->arena, debug->job->output, &debug->module, &ignored))
        debug->module = (struct module){0};
    debug->job = NULL;
    return &debug->module;
}

/* Without it, parameters have only the types that PTX declares; that is no reason to stop. But a
 * ptxas that hangs on this build, which it does not optimise, would hang on the next one too. */
static bool read_layout(struct arena *arena, struct program *program, struct error *err)
{
    const struct module *debug = program_debug(program, err);
    if (!debug || !debug->text.length)
        return debug != NULL;
    struct job *job =
        assemble_job(arena, program->toolkit, debug->text, program->arch, (span_list){0});
    LIST_PUSH(arena, &job->argv, "-g");
    if (!job_run(arena, program->toolkit, job, err))
        return false;
    if (job->timed_out)
        return assemble_fail(arena, job, program->sources.files.items[0].path, err);
    return !job->succeeded ||
           layout_read(arena, job->output.at, job->output.length, &program->layout, err);
}

/* PTX from elsewhere may still name sources that are here, and they may have marks. */
static bool load_ptx(struct arena *arena, struct program *program, struct error *err)
{
    program->compiler = COMPILER_PTX;
    if (!read_module(arena, program, program->sources.files.items[0].text, err))
        return false;
    LIST_EACH (file, &program->files)
        if (file_exists(file->path) && !sources_add(arena, &program->sources, file->path, err))
            return false;
    return true;
}

static bool load_cubin(struct arena *arena, struct program *program,
                       const struct program_request *request, const char *path, struct error *err)
{
    if (request->defines.count || request->options.count)
        return error_set(err, ERROR_INPUT,
                         "%s is compiled already, so it takes no macros and no options", path);
    struct cubin *cubin = ARENA_NEW(arena, struct cubin, 1);
    struct span image;
    if (!file_read(arena, path, LARGEST_CUBIN_BYTES, &image, err))
        return false;
    if (!cubin_read(arena, image, cubin, err) || !outline_read(arena, cubin, &program->module, err))
        return error_set(err, err->kind, "%s: %s", path, err->text);
    program->compiler = COMPILER_CUBIN;
    program->cubin = cubin;
    /* It has no text in which to look for marks. */
    LIST_PUSH(arena, &program->sources.files,
              (struct source){path, file_folder(arena, path), span_of(""), hash_of(image)});
    return true;
}

/* nvcc writes a question mark for each byte of a path that is not UTF-8. The file's marks would
 * then be lost without a word. */
static bool check_paths_survived(const struct program *program, struct error *err)
{
    LIST_EACH (file, &program->files)
        if (strchr(file->path, '?') && !file_exists(file->path))
            return error_set(err, ERROR_INPUT,
                             "nvcc garbles a path that is not UTF-8: rename what shows as ? in %s",
                             file->path);
    return true;
}

static bool load_source(struct arena *arena, struct program *program,
                        const struct program_request *request, struct options options,
                        struct error *err)
{
    LIST_EACH (folder, &request->include)
        LIST_PUSH(arena, &options.folders, *folder);
    LIST_EACH (file, &options.files)
        if (!sources_add(arena, &program->sources, *file, err))
            return false;
    if (request->compiler != COMPILER_NVRTC && file_exists(program->toolkit->nvcc))
        options_add_environment(arena, &options);
    program->assembler_options = options.assembler;
    struct front_request front = {&program->sources,   request->compiler, request->arch,
                                  request->defines,    options,           request->kernels,
                                  request->skips_types};
    struct front_output output;
    if (!sources_follow(arena, &program->sources, options.folders, err) ||
        !front_compile(arena, program->toolkit, &front, &output, err))
        return false;
    program->compiler = output.compiler;
    *program->debug = (struct debug_build){arena, .job = output.debug};
    return read_module(arena, program, output.ptx, err) && check_paths_survived(program, err) &&
           take_instances(arena, program, request->kernels.count, err) &&
           (request->skips_types || read_layout(arena, program, err));
}

struct program *program_compile(struct arena *arena, const struct toolkit *toolkit,
                                const struct program_request *request, struct error *err)
{
    struct program *program = ARENA_NEW(arena, struct program, 1);
    *program = (struct program){.toolkit = toolkit,
                                .arch = request->arch,
                                .debug = ARENA_NEW(arena, struct debug_build, 1)};
    struct options options;
    /* The compilers are given the real path, and look beside that for headers. */
    const char *real = file_real_path(arena, request->source);
    const char *path = real ? real : request->source;
    const char *extension = strrchr(file_name(request->source), '.');
    if (!check_arch(request->arch, err) || !options_sort(arena, request->options, &options, err))
        return NULL;
    if (extension && strcasecmp(extension, ".cubin") == 0)
        return load_cubin(arena, program, request, path, err) ? program : NULL;
    if (!sources_add(arena, &program->sources, path, err))
        return NULL;
    program->assembler_options = options.assembler;
    bool ok = extension && strcasecmp(extension, ".ptx") == 0
                  ? load_ptx(arena, program, err)
                  : load_source(arena, program, request, options, err);
    return ok ? program : NULL;
}

int program_arch_number(const struct program *program)
{
    return (int)span_integer(span_skip(span_of(program->arch), strlen("sm_")));
}

bool program_offers(const struct function *function)
{
    return function->is_kernel && function->body.at &&
           !span_starts(function->name, INSTANCE_PREFIX);
}

/* Static and anonymous names carry a hash that differs between the two builds. */
static bool same_entity(struct arena *arena, struct span symbol, struct span other)
{
    if (span_compare(symbol, other) == 0)
        return true;
    bool hashed = span_find(symbol, "_INTERNAL_") || span_find(symbol, "_GLOBAL__N_");
    return hashed && symbol.length == other.length &&
           strcmp(demangle_signature(arena, symbol), demangle_signature(arena, other)) == 0;
}

const struct declaration *program_declaration(struct arena *arena, const struct program *program,
                                              struct span symbol, bool is_function)
{
    const struct layout *layout = &program->layout;
    const struct declaration *all = is_function ? layout->functions.items : layout->globals.items;
    size_t count = is_function ? layout->functions.count : layout->globals.count;
    for (size_t i = 0; i < count; i++)
        if (same_entity(arena, symbol, span_of(all[i].symbol)))
            return &all[i];
    return NULL;
}

const struct function *program_debug_kernel(struct arena *arena, const struct module *debug,
                                            const struct function *kernel)
{
    LIST_EACH (function, &debug->functions)
        if (program_offers(function) && same_entity(arena, kernel->name, function->name))
            return function;
    return NULL;
}

struct job *program_assemble_job(struct arena *arena, const struct program *program,
                                 struct span ptx, span_list kernels)
{
    struct job *job = assemble_job(arena, program->toolkit, ptx, program->arch, kernels);
    LIST_EACH (option, &program->assembler_options)
        LIST_PUSH(arena, &job->argv, *option);
    return job;
}

user_file_list program_user_files(struct arena *arena, const struct program *program,
                                  const struct module *module)
{
    user_file_list files = {0};
    const char *folder = program->sources.files.items[0].folder;
    LIST_EACH (file, &module->files) {
        /* A capture's PTX names its sources relative to itself. */
        const char *beside = arena_format(arena, "%s/%s", folder, file->path);
        bool is_beside =
            program->compiler == COMPILER_PTX && file->path[0] != '/' && file_exists(beside);
        const char *real = file_real_path(arena, is_beside ? beside : file->path);
        const char *path = real ? real : file->path;
        if (!toolkit_owns(program->toolkit, path))
            LIST_PUSH(arena, &files, (struct user_file){file->number, path});
    }
    return files;
}
