#include "builds/source.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "compile/nvrtc.h"

#include <string.h>

static const char USERS_FILE[] = "texcost_user_variant.cuh";
static const size_t WIDE_BYTES = (size_t)1 << 31;

static void add_field(struct text *text, const struct texture_format *format,
                      const struct format_field *field)
{
    text_format(text, "%s", field->items > 1 ? "{" : "");
    for (size_t item = 0; item < field->items; item++)
        text_format(text, "%s(%uu), ", field->cuda_type, format_get(format, field, item));
    text_format(text, "%s", field->items > 1 ? "}, " : "");
}

static void add_format(struct text *text, const struct plan *plan, const struct binding *binding,
                       bool hides_sizes)
{
    const struct texture_format *format = &plan->textures.items[binding->textures.items[0]].format;
    bool wide = false;
    LIST_EACH (texture, &binding->textures)
        wide |= format_bytes(&plan->textures.items[*texture].format) >= WIDE_BYTES;
    text_format(text, "constexpr Format FORMAT = {");
    for (const struct format_field *field = FORMAT_FIELDS; field->cuda_type; field++)
        add_field(text, format, field);
    text_format(text, "%d, %d};\n", format->levels > 0, wide);
    if (hides_sizes || !binding_has_one_shape(plan, binding))
        text_format(text, "constexpr Texture SHAPE = {};\n");
    else
        text_format(
            text, "constexpr Texture SHAPE = {nullptr, nullptr, %zu, %zu, %zu, %zu, %d, %zu};\n",
            format->size[0], format->size[1], format->size[2], format->layers ? format->layers : 1,
            format_level_count(format), format_row_texels(format));
}

static const char *guard_shape(const struct guard_form *form, const struct fetch *fetch)
{
    if (!form)
        return "forward";
    return fetch->result == RESULT_FLOAT ? form->float_shape : form->shape;
}

/* The fields of variants/use.cuh. A software fetch computes every channel, and leaves it to ptxas
 * to drop those that are not read, so that more instructions share a body. */
static void add_use(struct text *text, const struct plan *plan, const struct build_request *request,
                    const struct fetch *fetch, const struct binding *binding, bool has_own_code)
{
    const struct variant_kind *kind = request->kind;
    bool is_dummy = kind->guards > 0;
    bool many =
        kind->finds_texture ? plan->textures.count != 1 : !is_dummy && binding->textures.count > 1;
    bool clamps =
        kind->clamps_index && !has_own_code && (kind->finds_texture || binding->reads_outside);
    text_format(text, "constexpr Use USE = {%u, %d, %u, %d, %d, %d, Guard::%s, %d};\n",
                is_dummy ? fetch->live_inputs : 0, is_dummy && fetch->live_handle,
                kind->fetch && kind->timed ? 0xF : fetch->used_outputs, many, clamps, kind->guards,
                guard_shape(request->form, fetch), is_dummy && fetch->in_loop);
}

/* A change is held to the hardware's own precision, whatever a user's file allows itself. */
static void add_fetch(struct text *text, const struct kernel_code *code,
                      const struct build_request *request, size_t fetch)
{
    size_t site = code->site_of[fetch];
    const struct change_part *part = change_part_at(request->change, site);
    if (part)
        text_format(text, "#define TC_COUNTS_ONLY_MISMATCHES\n");
    if (part && part->merge)
        text_format(text, "#define TC_FIRST_KEPT %td\nconstexpr bool IS_SECOND = %d;\n",
                    (part - request->change->parts.items) * CHANGE_KEPT_REGISTERS,
                    change_is_second(request->change, code, fetch));
    if (part && part->code)
        text_format(text, "constexpr bool IS_ASKED_ONCE = %d;\n%s\n",
                    part->asks_once && request->kind->timed, part->code);
    else
        text_format(text, "#include \"%s\"\n%s",
                    build_users_file(request, site) ? USERS_FILE : request->kind->fetch,
                    part ? "#undef TC_TOLERANCE\n" : "");
}

const char *source_of_body(struct arena *arena, const struct workload *workload,
                           const struct build_request *request, size_t fetch)
{
    const struct fetch *instruction = &workload->code.fetches.items[fetch];
    const struct binding *binding = &workload->bindings[fetch];
    const struct variant_kind *kind = request->kind;
    const struct change_part *part = change_part_at(request->change, workload->code.site_of[fetch]);
    /* The code that `tune` hands over takes its sizes at run time, so one body serves all sizes. */
    bool hides_sizes = kind->timed && part && part->code;
    struct text text = {.arena = arena};
    text_format(&text,
                "#include \"use.cuh\"\nnamespace tc {\n"
                "constexpr Form FORM = {Geometry(%d), LevelMode(%d), %d, %d, %d, %d};\n",
                instruction->geometry, instruction->level_mode, instruction->integer_coordinates,
                instruction->gather, instruction->resident.length > 0, instruction->exotic);
    add_use(&text, workload->plan, request, instruction, binding, part && part->code);
    if (kind->fetch)
        add_format(&text, workload->plan, binding, hides_sizes);
    else
        text_format(&text, "constexpr Format FORMAT = {};\nconstexpr Texture SHAPE = {};\n");
    text_format(&text, "}\n");
    if (kind->fetch)
        add_fetch(&text, &workload->code, request, fetch);
    text_format(&text, "#include \"%s\"\n", kind->body);
    return text_string(&text);
}

/* A copy, since NVRTC cannot read past a byte-order mark. */
static const char *add_users_file(struct arena *arena, struct job *job, const char *path,
                                  struct error *err)
{
    struct sources sources = {0};
    const char *folder = file_folder(arena, path);
    if (!sources_add(arena, &sources, path, err) ||
        !sources_follow(arena, &sources, (string_list){&folder, 1}, err))
        return NULL;
    struct text copy = {.arena = arena};
    if (!strpbrk(path, "\"\\\r\n"))
        text_format(&copy, "#line 1 \"%s\"\n", path);
    text_add(&copy, span_without_bom(sources.files.items[0].text));
    text_format(&copy, "\n");
    LIST_PUSH(arena, &job->inputs, (struct job_input){USERS_FILE, text_span(&copy)});
    LIST_PUSH(arena, &job->argv, "-I.");
    LIST_PUSH(arena, &job->argv, arena_format(arena, "-I%s", folder));
    job->uncached = sources.incomplete;
    return sources_fingerprint(arena, &sources);
}

struct job *source_job(struct arena *arena, const struct program *program, const char *users_file,
                       const char *source, struct error *err)
{
    struct job *job =
        nvrtc_job(arena, program->toolkit, NVRTC_VARIANT, span_of(source), program->arch);
    LIST_PUSH(arena, &job->argv, "-w");
    LIST_PUSH(arena, &job->argv, arena_format(arena, "-I%s", program->toolkit->headers));
    if (users_file)
        nvrtc_add_libraries(arena, program->toolkit, job);
    const char *users = users_file ? add_users_file(arena, job, users_file, err) : "";
    if (!users)
        return NULL;
    struct hash hash = hash_of(span_of(users));
    for (const struct embedded_file *file = EMBEDDED_FILES; file->name; file++)
        if (span_starts(span_of(file->name), "variants/"))
            hash = hash_extend(hash, (struct span){file->bytes, file->size});
    job->depends_on = span_copy(arena, span_of(hash.hex));
    return job;
}

bool source_next_job(struct arena *arena, const struct program *program, struct job *job)
{
    if (!job->succeeded)
        return false;
    *job = *assemble_job(arena, program->toolkit, job->output, program->arch, (span_list){0});
    return true;
}

bool source_assemble(struct arena *arena, const struct program *program, const char *users_file,
                     const char *source, struct span *cubin, struct error *err)
{
    struct job *job = source_job(arena, program, users_file, source, err);
    if (!job || !job_run(arena, program->toolkit, job, err) ||
        (source_next_job(arena, program, job) && !job_run(arena, program->toolkit, job, err)))
        return false;
    *cubin = job->output;
    return job->succeeded || error_set(err, ERROR_SYSTEM, "%s", assemble_complaint(arena, job));
}
