/* Threads of our own, inside the program. */
#pragma once

#include <semaphore.h>
#include <stdbool.h>

/* This thread is running our code. CUPTI reports our own calls to the driver too. */
extern _Thread_local bool thread_is_ours;

/* Starts a detached thread, which takes none of the program's signals. */
bool thread_start(void *(*run)(void *), void *data);

/* Whether the semaphore is posted within so long. */
bool thread_await(sem_t *done, unsigned seconds);
