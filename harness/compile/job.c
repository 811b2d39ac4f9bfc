#include "compile/job.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "compile/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_LOG = 1 << 24, LARGEST_OUTPUT = 1 << 29, POLL_MS = 200, LOCK_RETRY_MS = 2 };

/* NVRTC and nvcc both print this when the source has an error. No other failure is cached. */
static const char REJECTION[] = "detected in the compilation of";

struct run {
    struct job *job;
    struct hash key;
    enum { WAITING, RUNNING, DONE } state;
    int lock, pipe, lifeline;
    pid_t pid;
    const char *scratch;
    double deadline_s;
    struct text log;
};

struct batch {
    struct arena *arena;
    const struct toolkit *toolkit;
    LIST(struct run) runs;
    size_t running;
};

struct job *job_create(struct arena *arena, const char *compiler, const char *const *argv,
                       size_t count)
{
    struct job *job = ARENA_NEW(arena, struct job, 1);
    job->compiler = compiler;
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(arena, &job->argv, argv[i]);
    return job;
}

static struct hash key_of(const struct toolkit *toolkit, const struct job *job,
                          const char *depends_on)
{
    struct hash key = hash_of(span_of(toolkit->identity));
    key = hash_extend(key, span_of(job->compiler));
    key = hash_extend(key, span_of(depends_on ? depends_on : ""));
    for (size_t i = 1; i < job->argv.count; i++)
        key = hash_extend(key, span_of(job->argv.items[i]));
    LIST_EACH (setting, &job->environment)
        key = hash_extend(key, span_of(*setting));
    LIST_EACH (input, &job->inputs)
        key = hash_extend(hash_extend(key, span_of(input->name)), input->contents);
    return key;
}

static bool take_from_cache(struct batch *batch, struct run *run)
{
    struct cache_entry entry;
    if (run->job->uncached || !cache_read(batch->arena, batch->toolkit->cache, run->key, &entry))
        return false;
    run->job->succeeded = entry.succeeded;
    run->job->rejected = !entry.succeeded;
    run->job->log = entry.log.at;
    run->job->output = entry.output;
    run->state = DONE;
    return true;
}

static void release(struct batch *batch, struct run *run)
{
    cache_unlock(batch->toolkit->cache, run->key, run->lock);
    run->lock = -1;
    if (run->scratch)
        file_remove_tree(run->scratch);
    run->state = DONE;
}

static bool spawn(struct arena *arena, struct run *run, struct error *err)
{
    int log[2] = {-1, -1}, lifeline[2] = {-1, -1};
    run->pid = -1;
    if (pipe2(log, O_CLOEXEC) == 0 && pipe2(lifeline, O_CLOEXEC) == 0) {
        const char **argv = ARENA_NEW(arena, const char *, run->job->argv.count + 1);
        memcpy(argv, run->job->argv.items, run->job->argv.count * sizeof *argv);
        struct process_request request = {
            argv, run->scratch, run->job->environment, {-1, log[1], log[1], lifeline[0]}, true};
        run->pid = process_start(arena, &request, err);
    } else {
        error_set(err, ERROR_SYSTEM, "cannot make a pipe: %s", strerror(errno));
    }
    close(log[1]);
    close(lifeline[0]);
    run->pipe = log[0];
    run->lifeline = lifeline[1];
    if (run->pid >= 0)
        return true;
    close(run->pipe);
    close(run->lifeline);
    return false;
}

static bool start(struct batch *batch, struct run *run, struct error *err)
{
    struct arena *arena = batch->arena;
    /* The folder's name gets into PTX, through line information and nvcc's internal symbols. Under
     * the same name an uncached job gives the same PTX, so the jobs that assemble it can hit. */
    struct hash name = run->job->uncached ? key_of(batch->toolkit, run->job, NULL) : run->key;
    run->scratch = cache_make_scratch(arena, batch->toolkit->cache, name, err);
    if (!run->scratch)
        return false;
    LIST_EACH (input, &run->job->inputs)
        if (!file_write(arena_format(arena, "%s/%s", run->scratch, input->name), input->contents,
                        err))
            return false;
    if (!spawn(arena, run, err))
        return false;
    run->log = (struct text){.arena = arena};
    run->state = RUNNING;
    batch->running++;
    return true;
}

static void finish(struct batch *batch, struct run *run, bool timed_out)
{
    struct job *job = run->job;
    if (timed_out)
        process_kill(run->pid);
    close(run->pipe);
    struct process_ending ending = process_wait(run->pid);
    close(run->lifeline);
    batch->running--;
    job->timed_out = timed_out;
    job->succeeded = !timed_out && !ending.signal && ending.status == 0;
    job->rejected = !timed_out && !ending.signal && !job->succeeded &&
                    span_find(text_span(&run->log), REJECTION);
    if (timed_out)
        text_format(&run->log, "%s did not finish within %g s (a larger --timeout gives it longer)",
                    job->compiler, batch->toolkit->timeout_s);
    else if (ending.signal)
        text_format(&run->log, "%s crashed: %s", job->compiler, strsignal(ending.signal));
    else if (!job->succeeded && !run->log.length)
        text_format(&run->log, "%s ended with status %d", job->argv.items[0], ending.status);

    const char *output = arena_format(batch->arena, "%s/" JOB_OUTPUT, run->scratch);
    struct error err;
    job->output = span_of("");
    if (job->succeeded && !file_read(batch->arena, output, LARGEST_OUTPUT, &job->output, &err)) {
        job->succeeded = false;
        text_format(&run->log, "%s left no output: %s", job->compiler, err.text);
    }
    job->log = text_string(&run->log);
    if ((job->succeeded || job->rejected) && !job->uncached)
        cache_write(batch->toolkit->cache, run->key,
                    &(struct cache_entry){job->succeeded, span_of(job->log), job->output});
    release(batch, run);
}

static void read_log(struct batch *batch, struct run *run)
{
    char bytes[16384];
    ssize_t count = read(run->pipe, bytes, sizeof bytes);
    if (count > 0 && run->log.length < LONGEST_LOG)
        text_add(&run->log, (struct span){bytes, (size_t)count});
    if (count == 0)
        finish(batch, run, false);
}

static void wait_a_while(struct batch *batch, struct pollfd *polls, int timeout_ms)
{
    struct run *runs = batch->runs.items;
    for (size_t i = 0; i < batch->runs.count; i++)
        polls[i] = (struct pollfd){runs[i].state == RUNNING ? runs[i].pipe : -1, POLLIN, 0};
    (void)poll(polls, batch->runs.count, timeout_ms);
    for (size_t i = 0; i < batch->runs.count; i++) {
        if (runs[i].state == RUNNING && polls[i].revents)
            read_log(batch, &runs[i]);
        if (runs[i].state == RUNNING && process_clock_s() > runs[i].deadline_s)
            finish(batch, &runs[i], true);
    }
}

/* Starts a run, unless its result is there or another process is already making it. The wait for
 * that process counts against the time limit, or a compiler that hangs would use it up twice. */
static bool advance(struct batch *batch, struct run *run, bool *blocked, struct error *err)
{
    bool busy = false;
    if (run->deadline_s == 0)
        run->deadline_s = process_clock_s() + batch->toolkit->timeout_s;
    if (!run->job->uncached)
        run->lock = cache_lock(batch->toolkit->cache, run->key, &busy);
    *blocked |= busy;
    if (busy)
        return true;
    if (!take_from_cache(batch, run))
        return start(batch, run, err);
    release(batch, run);
    return true;
}

static void tell_of_wait(const struct batch *batch, double waited_s)
{
    struct patience *patience = batch->toolkit->patience;
    if (!patience || waited_s < patience->seconds)
        return;
    const struct run *first = batch->runs.items;
    while (first->state == DONE)
        first++;
    patience->seconds = 2 * waited_s;
    patience->tell(first->job->compiler, waited_s);
}

static bool run_all(struct batch *batch, struct error *err)
{
    struct pollfd *polls = ARENA_NEW(batch->arena, struct pollfd, batch->runs.count);
    size_t processors = process_count_processors();
    double started_s = process_clock_s();
    for (;;) {
        bool blocked = false, waiting = false;
        LIST_EACH (run, &batch->runs) {
            if (run->state == WAITING && batch->running < processors &&
                !advance(batch, run, &blocked, err))
                return false;
            waiting |= run->state == WAITING;
        }
        if (!waiting && !batch->running)
            return true;
        tell_of_wait(batch, process_clock_s() - started_s);
        wait_a_while(batch, polls, blocked ? LOCK_RETRY_MS : POLL_MS);
    }
}

bool jobs_run(struct arena *arena, const struct toolkit *toolkit, job_list jobs, struct error *err)
{
    struct batch batch = {.arena = arena, .toolkit = toolkit};
    LIST_EACH (job, &jobs) {
        struct run run = {
            .job = *job, .key = key_of(toolkit, *job, (*job)->depends_on), .lock = -1};
        if (!take_from_cache(&batch, &run))
            LIST_PUSH(arena, &batch.runs, run);
    }
    if (!batch.runs.count)
        return true;
    if (!file_make_folder(toolkit->cache, err))
        return error_set(err, ERROR_SYSTEM, "%s. Set TEXCOST_CACHE_DIR to move the compile cache",
                         err->text);
    bool ok = run_all(&batch, err);
    LIST_EACH (run, &batch.runs) {
        if (run->state == RUNNING)
            finish(&batch, run, true);
        else if (run->state == WAITING)
            release(&batch, run);
    }
    return ok;
}

bool job_run(struct arena *arena, const struct toolkit *toolkit, struct job *job, struct error *err)
{
    return jobs_run(arena, toolkit, (job_list){&job, 1}, err);
}
