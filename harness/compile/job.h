/* Runs of a compiler: each in a child process and a scratch folder, side by side, and cached.
 * A compiler that crashes or hangs fails its job and nothing else. */
#pragma once

#include "base/span.h"
#include "compile/toolkit.h"

/* The file, in the scratch folder, that a job writes. */
#define JOB_OUTPUT "output"

struct job_input {
    const char *name;
    struct span contents;
};

struct job {
    const char *compiler; /* its name, for messages */
    string_list argv;
    string_list environment;
    LIST(struct job_input) inputs;
    const char *depends_on; /* whatever else decides the outcome, or NULL */
    bool uncached;          /* `depends_on` may miss something, so the cache is not used */

    bool succeeded;
    bool rejected;      /* it failed, and the cause is the source and not the machine */
    bool timed_out;     /* it failed for want of time */
    const char *log;    /* never NULL once it has run */
    struct span output; /* terminated */
};

typedef LIST(struct job *) job_list;

/* A job whose command line begins with these arguments. */
struct job *job_create(struct arena *arena, const char *compiler, const char *const *argv,
                       size_t count);

/* False only if the jobs could not be run at all. */
bool jobs_run(struct arena *arena, const struct toolkit *toolkit, job_list jobs, struct error *err);
bool job_run(struct arena *arena, const struct toolkit *toolkit, struct job *job,
             struct error *err);
