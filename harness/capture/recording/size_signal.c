#include "capture/recording/size_signal.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

static sigset_t only_size_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    return set;
}

bool size_signal_hold(void)
{
    sigset_t set = only_size_signal(), before;
    pthread_sigmask(SIG_BLOCK, &set, &before);
    return sigismember(&before, SIGXFSZ);
}

void size_signal_release(bool was_blocked)
{
    sigset_t set = only_size_signal();
    int kept = errno;
    if (!was_blocked) {
        (void)sigtimedwait(&set, NULL, &(struct timespec){0});
        pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    }
    errno = kept;
}
