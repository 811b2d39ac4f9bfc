#include "compile/front.h"

#include "base/file.h"
#include "base/text.h"
#include "compile/nvrtc.h"
#include "compile/prelude.h"

#include <stdlib.h>
#include <string.h>

#define INSTANCES_FILE "texcost_main_instances"

/* nvcc reads these by itself; named in a job, they are part of the cache's key. */
static const char *const SETTINGS[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"};

struct attempt {
    enum compiler compiler;
    bool instantiates;
    struct prelude_needs needs;
};

struct front {
    struct arena *arena;
    const struct toolkit *toolkit;
    const struct front_request *request;
    const struct source *main;
};

/* A name such as `each<go()::{lambda(int)#1}>` can be looked up, but C++ cannot spell it. */
static bool has_unnamed_type(const char *kernel)
{
    return strstr(kernel, "{lambda") || strstr(kernel, "{unnamed type");
}

/* Taking a template kernel's address instantiates it, and shows its symbol in the PTX. */
static void add_instances(struct text *text, string_list kernels)
{
    text_format(text, "\n\n#line 1 \"" INSTANCES_FILE "\"\n");
    for (size_t i = 0; i < kernels.count; i++)
        if (strchr(kernels.items[i], '<') && !has_unnamed_type(kernels.items[i]))
            text_format(text,
                        "extern \"C\" __global__ void " INSTANCE_PREFIX "%zu(void **texcost_out) "
                        "{ *texcost_out = (void *)&%s; }\n",
                        i, kernels.items[i]);
}

static bool can_fall_back(const struct front *front)
{
    return front->request->compiler == COMPILER_AUTO && file_exists(front->toolkit->nvcc);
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
    /* NVRTC would spend seconds in CUB's headers before it failed, and left the file to nvcc. */
    if (!can_fall_back(front))
        nvrtc_add_libraries(arena, front->toolkit, job);
    LIST_PUSH(arena, &job->argv, "-I.");
    LIST_PUSH(arena, &job->argv, "--pre-include=texcost_prelude.h");
    LIST_EACH (file, &request->options.files)
        LIST_PUSH(arena, &job->argv, arena_format(arena, "--pre-include=%s", *file));
    job->depends_on = sources_fingerprint(arena, request->sources);
    job->uncached = request->sources->incomplete;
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

    const char *argv[] = {front->toolkit->nvcc,
                          "-ptx",
                          arena_format(arena, "-arch=%s", request->arch),
                          "-Xcompiler=-imacros,texcost_macros.h",
                          "texcost_main.cu",
                          "-o",
                          JOB_OUTPUT};
    struct job *job = job_create(arena, "nvcc", argv, COUNT_OF(argv));
    LIST_PUSH(arena, &job->inputs, (struct job_input){"texcost_main.cu", text_span(&source)});
    LIST_PUSH(arena, &job->inputs, (struct job_input){"texcost_macros.h", text_span(&macros)});
    /* nvcc reads the files themselves. The copies are for the cache's key. */
    LIST_EACH (text, &request->options.unseen)
        LIST_PUSH(arena, &job->inputs, (struct job_input){"texcost_options.txt", span_of(*text)});
    LIST_PUSH(arena, &job->environment, text_string(&path));
    LIST_PUSH(arena, &job->environment, "TMPDIR=.");
    if (front->toolkit->nvcc_path)
        LIST_PUSH(arena, &job->environment, front->toolkit->nvcc_path);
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
    struct span prelude = prelude_text(front->arena, front->request->sources, attempt.needs);
    LIST_PUSH(front->arena, &job->inputs, (struct job_input){"texcost_prelude.h", prelude});
    LIST_EACH (option, &front->request->options.front)
        LIST_PUSH(front->arena, &job->argv, *option);
    LIST_PUSH(front->arena, &job->argv, detail);
    LIST_PUSH(front->arena, &job->argv, "-w");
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
        if (strpbrk(*kernel, "\r\n;{}#\"") && !has_unnamed_type(*kernel))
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

/* nvcc finds headers in the system's folders, and through many options and variables. So its jobs
 * are keyed by what its preprocessor makes of them. That is all that the compiler proper reads, and
 * it takes a fraction of the time. */
static bool run(struct arena *arena, const struct toolkit *toolkit, job_list jobs,
                struct error *err)
{
    job_list previews = {0};
    for (size_t i = 0; i < jobs.count && jobs.items[i]->argv.items[0] == toolkit->nvcc; i++) {
        const struct job *job = jobs.items[i];
        struct job *preview = job_create(arena, "nvcc", job->argv.items, job->argv.count);
        preview->argv.items[1] = "-E";
        LIST_PUSH(arena, &preview->environment, "SOURCE_DATE_EPOCH=0"); /* fixes __TIME__ */
        LIST_EACH (setting, &job->environment)
            LIST_PUSH(arena, &preview->environment, *setting);
        preview->inputs = job->inputs;
        preview->uncached = true;
        LIST_PUSH(arena, &previews, preview);
    }
    if (!jobs_run(arena, toolkit, previews, err))
        return false;
    for (size_t i = 0; i < previews.count; i++) {
        const struct job *preview = previews.items[i];
        if (preview->timed_out)
            return error_set(err, ERROR_SYSTEM, "%s", preview->log);
        jobs.items[i]->depends_on = span_copy(arena, span_of(hash_of(preview->output).hex));
        jobs.items[i]->uncached = !preview->succeeded;
    }
    return jobs_run(arena, toolkit, jobs, err);
}

/* Changes the attempt to what the log suggests. False if nothing is left to try. */
static bool try_another_way(const struct front *front, const char *log, struct attempt *attempt)
{
    const char *first_error = strstr(log, "error");
    const char *instance_error = strstr(log, INSTANCES_FILE "(");
    if (attempt->instantiates && instance_error && instance_error < first_error) {
        attempt->instantiates = false; /* the name may still match by its suffix */
    } else if (attempt->compiler == COMPILER_NVRTC && can_fall_back(front)) {
        attempt->compiler = COMPILER_NVCC;
    } else {
        return attempt->compiler == COMPILER_NVCC &&
               prelude_learn(front->arena, log, &attempt->needs);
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
    struct front front = {arena, toolkit, request, &request->sources->files.items[0]};
    bool needs_nvcc = request->compiler == COMPILER_NVCC || request->options.needs_nvcc;
    struct attempt attempt = {.compiler = needs_nvcc ? COMPILER_NVCC : COMPILER_NVRTC,
                              .instantiates = true};
    for (;;) {
        struct job *jobs[] = {job_for(&front, attempt, "-lineinfo"),
                              job_for(&front, attempt, "-G")};
        if (!check_text_stays_text(&front, attempt, err) ||
            !run(arena, toolkit, (job_list){jobs, request->defers_debug ? 1 : 2}, err))
            return false;
        if (jobs[0]->succeeded) {
            *output = (struct front_output){attempt.compiler, jobs[0]->output, jobs[1]};
            return true;
        }
        if (jobs[0]->timed_out || !try_another_way(&front, jobs[0]->log, &attempt))
            return report(&front, jobs[0], err);
    }
}

bool front_compile_debug(struct arena *arena, const struct toolkit *toolkit, struct job *debug,
                         struct error *err)
{
    return debug->log || run(arena, toolkit, (job_list){&debug, 1}, err);
}
