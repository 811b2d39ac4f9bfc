/* A write past the limit on the size of files raises SIGXFSZ, which ends the process. Between these
 * two calls, this thread's writes fail with EFBIG instead. What the process does with the signal at
 * other times, and on other threads, is not changed. */
#pragma once

#include <stdbool.h>

/* Gives whether the signal was blocked already. */
bool size_signal_hold(void);
void size_signal_release(bool was_blocked);
