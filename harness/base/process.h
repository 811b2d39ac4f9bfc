/* Child processes. No shell is involved, each leads a process group, and each dies with us. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <sys/types.h>

struct process_request {
    const char *const *argv; /* ends with NULL; argv[0] is a path */
    const char *folder;      /* or NULL to stay here */
    string_list environment; /* NAME=value, over our own */
    /* The child's descriptors 0 to 3, as ours. -1 is /dev/null. */
    int descriptors[4];
    /* The last of them reads a pipe. When its other end closes, as it does if we die, the kernel
     * kills the child and all that it has started in turn. */
    bool has_lifeline;
};

/* On failure: -1. A program that cannot be started exits with status 127. */
pid_t process_start(struct arena *arena, const struct process_request *request, struct error *err);

/* Like fork, for a child that runs at low priority with its output thrown away. */
pid_t process_fork_quiet(void);

struct process_ending {
    int status; /* if `signal` is 0 */
    int signal;
};

/* Ends the child's whole group. It must still be waited for. */
void process_kill(pid_t pid);
struct process_ending process_wait(pid_t pid);
bool process_has_ended(pid_t pid);

/* The path of the running executable. */
const char *process_executable(struct arena *arena);
size_t process_count_processors(void);
double process_clock_s(void);
