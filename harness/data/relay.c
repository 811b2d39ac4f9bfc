#include "data/relay.h"

#include "base/process.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { MOST_LANES = 8, USUAL_MEMORY_BYTES = 64 << 20 };

struct lane {
    const struct relay_steps *steps;
    void *context;
    char *memory;
    size_t piece;
    int problem;
    bool is_busy, has_thread;
    pthread_t thread;
    sem_t started, done;
};

struct mapping {
    void *start;
    size_t bytes;
};

static void unmap(void *resource)
{
    const struct mapping *mapping = resource;
    munmap(mapping->start, mapping->bytes);
}

bool relay_create(struct arena *arena, size_t pieces, size_t lane_bytes, struct relay *relay)
{
    size_t most = MIN(process_count_processors(), USUAL_MEMORY_BYTES / lane_bytes);
    size_t lanes = MAX(1, MIN(MIN(pieces, MOST_LANES), most));
    struct mapping *mapping = ARENA_NEW(arena, struct mapping, 1);
    mapping->bytes = lanes * lane_bytes;
    mapping->start =
        mmap(NULL, mapping->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping->start == MAP_FAILED)
        return false;
    arena_defer(arena, unmap, mapping);
    if (lanes > 1)
        (void)madvise(mapping->start, mapping->bytes, MADV_HUGEPAGE);
    *relay = (struct relay){pieces, lanes, lane_bytes, mapping->start, mapping->bytes};
    return true;
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

/* A lane that is started with no piece ends. */
static void *serve(void *argument)
{
    struct lane *lane = argument;
    for (wait_for(&lane->started); lane->is_busy; wait_for(&lane->started)) {
        lane->problem = lane->steps->work(lane->context, lane->piece, lane->memory);
        sem_post(&lane->done);
    }
    return NULL;
}

/* A lane that gets no thread works on the caller's. */
static void start_thread(struct lane *lane)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    sem_init(&lane->started, 0, 0);
    sem_init(&lane->done, 0, 0);
    lane->has_thread = pthread_create(&lane->thread, NULL, serve, lane) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool begin_piece(struct lane *lane, size_t piece, bool wants_thread)
{
    const struct relay_steps *steps = lane->steps;
    if (steps->start && !steps->start(lane->context, piece, lane->memory))
        return false;
    if (wants_thread && steps->work && !lane->has_thread)
        start_thread(lane);
    lane->piece = piece;
    lane->is_busy = true;
    if (lane->has_thread)
        sem_post(&lane->started);
    else if (steps->work)
        lane->problem = steps->work(lane->context, piece, lane->memory);
    return true;
}

/* Waits for the lane's piece, if it has one, and finishes that if all has gone well so far. */
static bool end_piece(struct lane *lane, bool ok, int *problem)
{
    if (!lane->is_busy)
        return ok;
    if (lane->has_thread)
        wait_for(&lane->done);
    lane->is_busy = false;
    if (ok)
        *problem = lane->problem;
    return ok && !lane->problem &&
           (!lane->steps->finish || lane->steps->finish(lane->context, lane->piece, lane->memory));
}

bool relay_run(const struct relay *relay, struct relay_steps steps, void *context, int *problem)
{
    struct lane lanes[MOST_LANES];
    size_t count = MAX(1, relay->lanes), turn = 0;
    for (size_t i = 0; i < count; i++)
        lanes[i] = (struct lane){
            .steps = &steps, .context = context, .memory = relay->memory + i * relay->lane_bytes};
    bool ok = true;
    *problem = 0;
    for (size_t piece = 0; ok && piece < relay->pieces; piece++) {
        if (steps.wants && !steps.wants(context, piece))
            continue;
        struct lane *lane = &lanes[turn++ % count];
        ok = end_piece(lane, ok, problem) && begin_piece(lane, piece, count > 1);
    }
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = &lanes[turn++ % count];
        ok = end_piece(lane, ok, problem);
        if (lane->has_thread) {
            sem_post(&lane->started);
            pthread_join(lane->thread, NULL);
        }
    }
    return ok;
}
