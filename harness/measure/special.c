#include "measure/special.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "compile/nvrtc.h"

#include <string.h>

static const char *const FILES[] = {
    [METHOD_PROBE] = "probe.cu",   [METHOD_DUMMY] = "dummy.cu",       [METHOD_DOUBLED] = "dummy.cu",
    [METHOD_FLAT] = "flat.cu",     [METHOD_CACHED] = "cached.cu",     [METHOD_STORE] = "store.cu",
    [METHOD_SHADOW] = "shadow.cu", [METHOD_SOFTWARE] = "software.cu",
};

static const char USERS_FILE[] = "texcost_user_variant.cuh";
static const size_t WIDE_BYTES = (size_t)1 << 31;

bool method_is_dummy(enum method method)
{
    return method == METHOD_DUMMY || method == METHOD_DOUBLED;
}

static void add_format(struct text *text, const struct special *special)
{
    const struct plan *plan = special->plan;
    const struct texture_format *format =
        &plan->textures.items[special->binding->textures.items[0]].format;
    bool wide = false;
    LIST_EACH (texture, &special->binding->textures)
        wide |= format_bytes(&plan->textures.items[*texture].format) >= WIDE_BYTES;
    text_format(text,
                "constexpr Format FORMAT = {Kind(%d), %d, %d, Memory(%d), %d, %d, %d, %d, %d,\n"
                "    {Address(%d), Address(%d), Address(%d)}, {%uu, %uu, %uu, %uu}, %d};\n",
                format->kind, format->bits, format->channels, format->memory,
                format->read_normalized, format->normalized, format->linear, format->levels > 0,
                format->mip_linear, format->address[0], format->address[1], format->address[2],
                format->border[0], format->border[1], format->border[2], format->border[3], wide);
    if (!binding_has_one_shape(plan, special->binding))
        text_format(text, "constexpr Texture SHAPE = {};\n");
    else
        text_format(
            text, "constexpr Texture SHAPE = {nullptr, nullptr, %zu, %zu, %zu, %zu, %d, %zu};\n",
            format->size[0], format->size[1], format->size[2], format->layers ? format->layers : 1,
            format_level_count(format), format_row_texels(format));
}

static const char *guard_of(const struct special *special)
{
    if (!method_is_dummy(special->method) || special->form == GUARD_LOADED)
        return "forward";
    return special->form == GUARD_FLOAT && special->fetch->result == RESULT_FLOAT ? "floating"
                                                                                  : "mirrored";
}

static void add_use(struct text *text, const struct special *special)
{
    const struct fetch *fetch = special->fetch;
    enum method method = special->method;
    bool guards = method_is_dummy(method);
    bool probes = method == METHOD_PROBE;
    bool many = probes || (!guards && special->binding->textures.count > 1);
    bool strays = probes || (method == METHOD_FLAT && special->binding->strays);
    text_format(text, "constexpr Use USE = {%u, %d, %u, %d, %d, %d, Guard::%s, %d};\n",
                guards ? fetch->live_inputs : 0, guards && fetch->live_handle,
                method == METHOD_SOFTWARE ? 0xF : fetch->used_outputs, many, strays,
                method == METHOD_DOUBLED ? 2 : 1, guard_of(special), guards && fetch->in_loop);
}

const char *special_source(struct arena *arena, const struct special *special)
{
    const struct fetch *fetch = special->fetch;
    struct text text = {.arena = arena};
    text_format(&text,
                "#include \"use.cuh\"\nnamespace tc {\n"
                "constexpr Form FORM = {Geometry(%d), LevelMode(%d), %d, %d, %d, %d};\n",
                fetch->geometry, fetch->level_mode, fetch->integer_coordinates, fetch->gather,
                fetch->resident.length > 0, fetch->exotic);
    add_use(&text, special);
    if (special->variant)
        add_format(&text, special);
    else
        text_format(&text, "constexpr Format FORMAT = {};\nconstexpr Texture SHAPE = {};\n");
    text_format(&text, "}\n");
    if (special->variant)
        text_format(&text, "#include \"%s\"\n", special->variant->source ? USERS_FILE : "gmem.cu");
    text_format(&text, "#include \"%s\"\n", FILES[special->method]);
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
    return sources_fingerprint(arena, &sources);
}

struct job *special_job(struct arena *arena, const struct program *program,
                        const struct variant_plan *variant, const char *source, struct error *err)
{
    struct job *job =
        nvrtc_job(arena, program->toolkit, NVRTC_VARIANT, span_of(source), program->arch);
    LIST_PUSH(arena, &job->argv, "-w");
    LIST_PUSH(arena, &job->argv, arena_format(arena, "-I%s", program->toolkit->headers));
    const char *users =
        variant && variant->source ? add_users_file(arena, job, variant->source, err) : "";
    if (!users)
        return NULL;
    struct hash hash = hash_of(span_of(users));
    for (const struct embedded_file *file = EMBEDDED_FILES; file->name; file++)
        if (span_starts(span_of(file->name), "variants/"))
            hash = hash_extend(hash, (struct span){file->bytes, file->size});
    job->depends_on = span_copy(arena, span_of(hash.hex));
    return job;
}

bool special_assemble(struct arena *arena, const struct program *program,
                      const struct variant_plan *variant, const char *source, struct span *cubin,
                      struct error *err)
{
    struct job *job = special_job(arena, program, variant, source, err);
    if (!job || !job_run(arena, program->toolkit, job, err))
        return false;
    if (job->succeeded) {
        job = assemble_job(arena, program->toolkit, job->output, program->arch, (span_list){0});
        if (!job_run(arena, program->toolkit, job, err))
            return false;
    }
    *cubin = job->output;
    return job->succeeded || error_set(err, ERROR_SYSTEM, "%s", assemble_complaint(arena, job));
}
