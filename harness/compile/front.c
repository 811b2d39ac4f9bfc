#include "compile/front.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "compile/nvrtc.h"
#include "ptx/tokens.h"

#include <stdlib.h>
#include <string.h>

#define INSTANCES_FILE "texcost_main_instances"

/* Declarations that newer toolkits lack, each by what nvcc says when a source needs it. None is
 * given unasked, since newer code may use its names for something else. Sorted by file. */
static const struct stand_in {
    const char *complaint;
    const char *file;
} STAND_INS[] = {
    {"texture is not a template", "references.cuh"},
    {"surface is not a template", "references.cuh"},
    {"identifier \"texture\"", "references.cuh"},
    {"identifier \"surface\"", "references.cuh"},
    {"identifier \"textureReference\"", "references.cuh"},
    {"identifier \"cudaThread", "host.cuh"},
    {"class \"cudaDeviceProp\" has no member", "host.cuh"},
};

/* The same for the old names of intrinsics. */
static const struct alias {
    const char *old_name, *name;
} ALIASES[] = {
    {"saturate", "__saturatef"},
    {"mul24", "__mul24"},
    {"umul24", "__umul24"},
    {"float_as_int", "__float_as_int"},
    {"int_as_float", "__int_as_float"},
    {"float_as_uint", "__float_as_uint"},
    {"uint_as_float", "__uint_as_float"},
    {"syncthreads", "__syncthreads"},
};

struct attempt {
    enum compiler compiler;
    bool instantiates;
    unsigned stand_ins, aliases; /* a bit for each that a log has asked for */
};

struct front {
    struct arena *arena;
    const struct toolkit *toolkit;
    const struct front_request *request;
    const struct source *main;
    const char *fingerprint;
};

static bool mentions(const struct sources *sources, struct span name, struct arena *arena)
{
    const char *word = span_copy(arena, name);
    LIST_EACH (file, &sources->files) {
        struct span rest = file->system ? (struct span){0} : file->text;
        for (const char *found; (found = span_find(rest, word));) {
            rest = span_between(found + name.length, span_end(rest));
            if (!token_is_name_byte(*rest.at))
                return true;
        }
    }
    return false;
}

static void add_what_was_removed(struct text *text, struct attempt attempt)
{
    const char *added = "";
    for (size_t i = 0; i < COUNT_OF(STAND_INS); i++) {
        if (!(attempt.stand_ins >> i & 1) || strcmp(added, STAND_INS[i].file) == 0)
            continue;
        added = STAND_INS[i].file;
        const char *path = arena_format(text->arena, "variants/prelude/%s", added);
        text_add(text, span_of(embedded_find(path)->bytes));
    }
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if (attempt.aliases >> i & 1)
            text_format(text, "#define %s(...) %s(__VA_ARGS__)\n", ALIASES[i].old_name,
                        ALIASES[i].name);
}

static struct span prelude(const struct front *front, struct attempt attempt)
{
    static const char MACRO[] = "#define TEXCOST_DIRECT_";
    const char *direct = embedded_find("variants/prelude/direct.cuh")->bytes;
    struct text text = {.arena = front->arena};
    text_add(&text, span_of(direct));
    for (const char *at = direct; (at = strstr(at, MACRO));) {
        at += strlen(MACRO);
        struct span name = {at, strcspn(at, " ")};
        if (mentions(front->request->sources, name, front->arena))
            text_format(&text, "TEXCOST_DIRECT_%.*s\n", SPAN_ARGS(name));
    }
    add_what_was_removed(&text, attempt);
    return text_span(&text);
}

/* Taking a template kernel's address instantiates it, and shows its symbol in the PTX. */
static void add_instances(struct text *text, string_list kernels)
{
    text_format(text, "\n\n#line 1 \"" INSTANCES_FILE "\"\n");
    for (size_t i = 0; i < kernels.count; i++)
        if (strchr(kernels.items[i], '<'))
            text_format(text,
                        "extern \"C\" __global__ void " INSTANCE_PREFIX "%zu(void **texcost_out) "
                        "{ *texcost_out = (void *)&%s; }\n",
                        i, kernels.items[i]);
}

static struct job *job_for_nvrtc(const struct front *front, struct attempt attempt)
{
    struct arena *arena = front->arena;
    const struct front_request *request = front->request;
    struct text source = {.arena = arena};
    text_add(&source, span_without_bom(front->main->text));
    if (attempt.instantiates)
        add_instances(&source, request->kernels);
    struct job *job =
        nvrtc_job(arena, front->toolkit, front->main->path, text_span(&source), request->arch);
    LIST_EACH (define, &request->defines)
        LIST_PUSH(arena, &job->argv, arena_format(arena, "-D%s", *define));
    LIST_EACH (folder, &request->options.folders)
        LIST_PUSH(arena, &job->argv, arena_format(arena, "-I%s", *folder));
    LIST_PUSH(arena, &job->argv, arena_format(arena, "-I%s", front->toolkit->headers));
    LIST_PUSH(arena, &job->argv, "-I.");
    LIST_PUSH(arena, &job->argv, "--pre-include=texcost_prelude.h");
    LIST_EACH (file, &request->options.files)
        LIST_PUSH(arena, &job->argv, arena_format(arena, "--pre-include=%s", *file));
    return job;
}

/* nvcc hands its command line to a shell, so the user's paths and macros travel in files and in
 * the environment instead. */
static struct job *job_for_nvcc(const struct front *front, struct attempt attempt)
{
    struct arena *arena = front->arena;
    const struct front_request *request = front->request;
    struct text source = {.arena = arena}, macros = {.arena = arena}, path = {.arena = arena};
    text_format(&source, "#include \"texcost_prelude.h\"\n");
    LIST_EACH (file, &request->options.files)
        text_format(&source, "#include \"%s\"\n", *file);
    text_format(&source, "#include \"%s\"\n", front->main->path);
    if (attempt.instantiates)
        add_instances(&source, request->kernels);
    LIST_EACH (define, &request->defines) {
        struct span value = span_of(*define);
        struct span name = span_take_until(&value, '=');
        text_format(&macros, "#define %.*s %.*s\n\n", SPAN_ARGS(name), SPAN_ARGS(value));
    }
    text_format(&path, "CPATH=");
    LIST_EACH (folder, &request->options.folders)
        text_format(&path, "%s:", *folder);
    text_format(&path, "%s", getenv("CPATH") ? getenv("CPATH") : ".");

    struct job *job = ARENA_NEW(arena, struct job, 1);
    job->compiler = "nvcc";
    const char *argv[] = {front->toolkit->nvcc,
                          "-ptx",
                          arena_format(arena, "-arch=%s", request->arch),
                          "-Xcompiler=-imacros,texcost_macros.h",
                          "texcost_main.cu",
                          "-o",
                          JOB_OUTPUT};
    for (size_t i = 0; i < COUNT_OF(argv); i++)
        LIST_PUSH(arena, &job->argv, argv[i]);
    LIST_PUSH(arena, &job->inputs, (struct job_input){"texcost_main.cu", text_span(&source)});
    LIST_PUSH(arena, &job->inputs, (struct job_input){"texcost_macros.h", text_span(&macros)});
    LIST_PUSH(arena, &job->environment, text_string(&path));
    LIST_PUSH(arena, &job->environment, "TMPDIR=.");
    /* nvcc reads these by itself; named here, they are part of the cache's key. */
    static const char *const SETTINGS[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"};
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        if (getenv(SETTINGS[i]))
            LIST_PUSH(arena, &job->environment,
                      arena_format(arena, "%s=%s", SETTINGS[i], getenv(SETTINGS[i])));
    return job;
}

static struct job *job_for(const struct front *front, struct attempt attempt, const char *detail)
{
    struct job *job = attempt.compiler == COMPILER_NVRTC ? job_for_nvrtc(front, attempt)
                                                         : job_for_nvcc(front, attempt);
    LIST_PUSH(front->arena, &job->inputs,
              (struct job_input){"texcost_prelude.h", prelude(front, attempt)});
    LIST_EACH (option, &front->request->options.front)
        LIST_PUSH(front->arena, &job->argv, *option);
    LIST_PUSH(front->arena, &job->argv, detail);
    LIST_PUSH(front->arena, &job->argv, "-w");
    job->depends_on = front->fingerprint;
    return job;
}

static bool check_text_stays_text(const struct front *front, struct attempt attempt,
                                  struct error *err)
{
    const struct front_request *request = front->request;
    LIST_EACH (define, &request->defines)
        if (strpbrk(*define, "\r\n"))
            return error_set(err, ERROR_INPUT, "a macro must fit on one line: %s", *define);
    LIST_EACH (kernel, &request->kernels)
        if (strpbrk(*kernel, "\r\n;{}#\""))
            return error_set(err, ERROR_INPUT, "'%s' is not the name of a kernel", *kernel);
    if (strpbrk(front->main->path, "\"\r\n"))
        return error_set(err, ERROR_INPUT,
                         "CUDA's compilers cannot take a path with a quote or a line break: %s",
                         front->main->path);
    LIST_EACH (folder, &request->options.folders)
        if (attempt.compiler == COMPILER_NVCC && strchr(*folder, ':'))
            return error_set(err, ERROR_INPUT, "nvcc cannot be given a folder with a colon: %s",
                             *folder);
    return true;
}

/* False if the log asks for nothing new. */
static bool add_stand_ins(struct arena *arena, const char *log, struct attempt *attempt)
{
    struct attempt before = *attempt;
    for (size_t i = 0; i < COUNT_OF(STAND_INS); i++)
        if (strstr(log, STAND_INS[i].complaint))
            attempt->stand_ins |= 1U << i;
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if (strstr(log, arena_format(arena, "identifier \"%s\" is undefined", ALIASES[i].old_name)))
            attempt->aliases |= 1U << i;
    return attempt->stand_ins != before.stand_ins || attempt->aliases != before.aliases;
}

/* Changes the attempt to what the log suggests. False if nothing is left to try. */
static bool try_another_way(const struct front *front, const char *log, struct attempt *attempt)
{
    const char *first_error = strstr(log, "error");
    const char *instance_error = strstr(log, INSTANCES_FILE "(");
    if (attempt->instantiates && instance_error && instance_error < first_error) {
        attempt->instantiates = false; /* the name may still match by its suffix */
    } else if (attempt->compiler == COMPILER_NVRTC && front->request->compiler == COMPILER_AUTO &&
               file_exists(front->toolkit->nvcc)) {
        attempt->compiler = COMPILER_NVCC;
    } else {
        return attempt->compiler == COMPILER_NVCC && add_stand_ins(front->arena, log, attempt);
    }
    return true;
}

/* The user's own lines, without those that speak of the files that we wrapped around them. */
static bool report(const struct front *front, const struct job *job, struct error *err)
{
    struct text log = {.arena = front->arena};
    for (struct span rest = span_of(job->log); rest.length;) {
        struct span line = span_take_until(&rest, '\n');
        if (!span_find(line, "texcost_main.cu") && span_trim(line).length)
            text_format(&log, "\n%.*s", SPAN_ARGS(line));
    }
    bool blames_source =
        job->rejected || strstr(job->log, "error") || strstr(job->log, "nvcc fatal");
    return error_set(err, blames_source ? ERROR_INPUT : ERROR_SYSTEM, "%s cannot compile %s:%s",
                     job->compiler, front->main->path, text_string(&log));
}

bool front_compile(struct arena *arena, const struct toolkit *toolkit,
                   const struct front_request *request, struct front_output *output,
                   struct error *err)
{
    struct front front = {arena, toolkit, request, &request->sources->files.items[0],
                          sources_fingerprint(arena, request->sources)};
    struct attempt attempt = {.compiler = request->compiler == COMPILER_NVCC ? COMPILER_NVCC
                                                                             : COMPILER_NVRTC,
                              .instantiates = true};
    for (;;) {
        struct job *jobs[] = {job_for(&front, attempt, "-lineinfo"),
                              job_for(&front, attempt, "-G")};
        if (!check_text_stays_text(&front, attempt, err) ||
            !jobs_run(arena, toolkit, (job_list){jobs, COUNT_OF(jobs)}, err))
            return false;
        if (jobs[0]->succeeded) {
            *output = (struct front_output){attempt.compiler, jobs[0]->output, jobs[1]->output};
            return true;
        }
        if (!try_another_way(&front, jobs[0]->log, &attempt))
            return report(&front, jobs[0], err);
    }
}
