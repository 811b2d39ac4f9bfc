#include "base/process.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { DESCRIPTORS = 4, CANNOT_START = 127, LOW_PRIORITY = 10 };

static void tie_to_parent(pid_t parent)
{
    (void)setpgid(0, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(CANNOT_START);
}

static void tie_group_to(int pipe_end)
{
    (void)fcntl(pipe_end, F_SETOWN, -getpid());
    (void)fcntl(pipe_end, F_SETSIG, SIGKILL);
    (void)fcntl(pipe_end, F_SETFL, O_ASYNC);
}

static void arrange_descriptors(const int wanted[DESCRIPTORS])
{
    int aside[DESCRIPTORS];
    for (int i = 0; i < DESCRIPTORS; i++) {
        int source = wanted[i] >= 0 ? wanted[i] : open("/dev/null", O_RDWR | O_CLOEXEC);
        aside[i] = fcntl(source, F_DUPFD_CLOEXEC, DESCRIPTORS);
    }
    for (int i = 0; i < DESCRIPTORS; i++)
        (void)dup2(aside[i], i);
}

static char *const *merge_environment(struct arena *arena, string_list extra)
{
    string_list merged = {0};
    LIST_EACH (setting, &extra)
        LIST_PUSH(arena, &merged, *setting);
    for (char **own = environ; *own; own++) {
        bool overridden = false;
        LIST_EACH (setting, &extra)
            overridden |= strncmp(*setting, *own, strcspn(*own, "=") + 1) == 0;
        if (!overridden)
            LIST_PUSH(arena, &merged, *own);
    }
    LIST_PUSH(arena, &merged, NULL);
    return (char *const *)merged.items;
}

/* Runs in a child of vfork, so it makes system calls and nothing else. */
static _Noreturn void become(const struct process_request *request, char *const *environment,
                             pid_t parent)
{
    tie_to_parent(parent);
    arrange_descriptors(request->descriptors);
    if (request->has_lifeline)
        tie_group_to(DESCRIPTORS - 1);
    /* Outside the terminal's foreground group, a write to it must not stop us. */
    (void)signal(SIGTTOU, SIG_IGN);
    if (!request->folder || chdir(request->folder) == 0)
        execve(request->argv[0], (char *const *)request->argv, environment);
    _exit(CANNOT_START);
}

pid_t process_start(struct arena *arena, const struct process_request *request, struct error *err)
{
    char *const *environment = merge_environment(arena, request->environment);
    pid_t parent = getpid();
    /* posix_spawn cannot tie a child's life to ours, and fork is slow once CUDA is mapped. */
    pid_t pid = vfork(); // NOLINT(*vfork): see above
    if (pid == 0)
        become(request, environment, parent); // NOLINT(*Vfork): system calls, then exec
    if (pid < 0)
        error_set(err, ERROR_SYSTEM, "cannot start %s: %s", request->argv[0], strerror(errno));
    return pid;
}

pid_t process_fork_quiet(void)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid > 0)
        (void)setpgid(pid, pid);
    if (pid != 0)
        return pid;
    tie_to_parent(parent);
    (void)setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        (void)dup2(nowhere, standard);
    return 0;
}

void process_kill(pid_t pid)
{
    (void)kill(-pid, SIGKILL);
}

struct process_ending process_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status))
        return (struct process_ending){.signal = WTERMSIG(status)};
    return (struct process_ending){.status = WEXITSTATUS(status)};
}

bool process_has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

const char *process_executable(struct arena *arena)
{
    const char *path = file_real_path(arena, "/proc/self/exe");
    return path ? path : "/proc/self/exe";
}

size_t process_count_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

double process_clock_s(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
