#include "capture/track/threads.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

_Thread_local bool thread_is_ours;

bool thread_start(void *(*run)(void *), void *data)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(&thread, NULL, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started && pthread_detach(thread) == 0;
}

bool thread_await(sem_t *done, unsigned seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    while (sem_timedwait(done, &deadline) != 0)
        if (errno != EINTR)
            return false;
    return true;
}
