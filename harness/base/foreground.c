#include "base/foreground.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static const int ENDINGS[] = {SIGINT, SIGTERM, SIGHUP}, OTHERS[] = {SIGQUIT, SIGUSR1, SIGUSR2};

/* How long the witness gets to report a signal that came to us. */
static const double GRACE_S = 0.2;

static volatile sig_atomic_t noted_signal;

static bool is_ignored(int signal)
{
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* 0 if the process has gone. */
static pid_t parent_of(pid_t pid)
{
    char path[32], line[512] = "";
    (void)snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    /* The line is "PID (NAME) STATE PARENT ...". */
    const char *name_end = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file)
        (void)fclose(file);
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

/* As Ctrl-C would, but without reaching the processes beside us in a pipeline. */
static void interrupt_family(pid_t root)
{
    struct arena *arena = arena_create();
    LIST(pid_t) family = {0};
    DIR *processes = opendir("/proc");
    LIST_PUSH(arena, &family, root);
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10), ancestor = pid;
        while (ancestor > 1 && ancestor != root)
            ancestor = parent_of(ancestor);
        if (ancestor == root && pid != root && getpgid(pid) == getpgid(root))
            LIST_PUSH(arena, &family, pid);
    }
    if (processes)
        closedir(processes);
    LIST_EACH (pid, &family)
        (void)kill(*pid, SIGINT);
    arena_destroy(arena);
}

static int spawn(struct foreground_request request, const sigset_t *mask, pid_t *pid)
{
    sigset_t defaults;
    sigemptyset(&defaults);
    /* A shell's background job ignores it, and could then not be stopped. */
    if (request.stop_file)
        sigaddset(&defaults, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (request.diverts_output)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int problem = posix_spawnp(pid, request.argv[0], &actions, &attributes,
                               (char *const *)request.argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

/* Nothing tells whether a signal was sent to a process or to its group. So an idle child in our
 * group writes each one that it gets to a pipe. It drops our name, so that pkill passes it by. */
static pid_t start_witness(const sigset_t *watched, int pipe_end)
{
    pid_t parent = getpid(), pid = fork();
    if (pid != 0)
        return pid;
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)prctl(PR_SET_NAME, "witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    while (getppid() == parent) {
        unsigned char signal = (unsigned char)sigwaitinfo(watched, NULL);
        if (signal < NSIG && write(pipe_end, &signal, 1) != 1)
            break;
    }
    _exit(0);
}

/* When each signal last came to us, unless it has been dealt with, and to the witness. */
struct arrivals {
    double ours_s[NSIG], groups_s[NSIG];
};

static void pass_on_signals(struct arrivals *arrivals, int pipe_end, pid_t pid)
{
    double now_s = process_clock_s();
    for (unsigned char signal; read(pipe_end, &signal, 1) == 1;)
        arrivals->groups_s[signal] = now_s;
    for (int signal = 1; signal < NSIG; signal++) {
        double ours_s = arrivals->ours_s[signal];
        if (ours_s == 0 || now_s < ours_s + GRACE_S)
            continue;
        if (arrivals->groups_s[signal] < ours_s - GRACE_S || getpgid(pid) != getpgrp())
            (void)kill(pid, signal);
        arrivals->ours_s[signal] = 0;
    }
}

static bool must_stop(struct foreground_request request)
{
    return (request.stop_file && file_exists(request.stop_file)) ||
           (request.stop_at_s > 0 && process_clock_s() >= request.stop_at_s);
}

static void await(struct foreground_request request, pid_t pid, const sigset_t *watched,
                  int pipe_end, struct foreground_ending *ending)
{
    static const struct timespec TICK = {.tv_nsec = 50000000}, NOW = {0};
    struct arrivals arrivals = {0};
    for (bool has_ended = false, has_signals = true; !has_ended || has_signals;) {
        has_ended = process_has_ended(pid);
        int signal = sigtimedwait(watched, NULL, has_ended ? &NOW : &TICK);
        has_signals = signal > 0;
        if (signal == SIGTERM || signal == SIGHUP)
            ending->told_to_end = signal;
        if (signal > 0 && signal != SIGCHLD && arrivals.ours_s[signal] == 0)
            arrivals.ours_s[signal] = process_clock_s();
        pass_on_signals(&arrivals, pipe_end, pid);
        if (!ending->was_stopped && !has_ended && must_stop(request)) {
            interrupt_family(pid);
            ending->was_stopped = true;
        }
    }
    ending->process = process_wait(pid);
}

bool foreground_run(struct foreground_request request, struct foreground_ending *ending,
                    struct error *err)
{
    sigset_t watched, before;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        sigaddset(&watched, is_ignored(ENDINGS[i]) ? SIGCHLD : ENDINGS[i]);
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        sigaddset(&watched, is_ignored(OTHERS[i]) ? SIGCHLD : OTHERS[i]);
    sigprocmask(SIG_BLOCK, &watched, &before);
    int ends[2] = {-1, -1};
    pid_t pid = 0, witness = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0
                                 ? start_witness(&watched, ends[1])
                                 : -1;
    int problem = spawn(request, &before, &pid);
    *ending = (struct foreground_ending){0};
    if (!problem)
        await(request, pid, &watched, ends[0], ending);
    if (witness > 0) {
        (void)kill(witness, SIGKILL);
        (void)process_wait(witness);
    }
    close(ends[0]);
    close(ends[1]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return !problem ||
           error_set(err, ERROR_INPUT, "cannot start %s: %s", request.argv[0], strerror(problem));
}

static void note_signal(int signal)
{
    noted_signal = signal;
}

void foreground_catch_interrupts(int noted)
{
    noted_signal = noted;
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        if (!is_ignored(ENDINGS[i]))
            sigaction(ENDINGS[i], &action, NULL);
}

int foreground_interrupt(void)
{
    return noted_signal;
}
