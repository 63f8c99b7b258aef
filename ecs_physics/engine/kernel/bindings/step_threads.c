/* The threads last for one step only, so a fork finds none of them. They are Python's own, which need no library, but
 * they never touch the interpreter.
 *
 * On a busy machine a thread may not get a core for a long time. So none ever spins, and the caller never waits for one
 * that has not taken an item: it does the work itself. A thread that comes too late finds nothing left, and whichever
 * is the last to leave frees what they shared. */
#include "bindings/step_threads.h"

#include <pythread.h>

#define NO_THREAD ((unsigned long)-1)

typedef struct Shared Shared;

typedef struct {
    Shared *shared;
    int number;
    int is_called;           /* Whoever sets it releases `call`. */
    PyThread_type_lock call; /* The thread sleeps on it. */
} Worker;

/* The counts and the flags are changed only atomically. */
struct Shared {
    Crew crew;
    CrewJob *job;
    void *context;
    int item_count;
    int untaken, unfinished;     /* Of the items. */
    PyThread_type_lock finished; /* Whoever finishes the last item releases it. */
    int is_dismissed, user_count;
    int worker_count;
    Worker workers[];
};

/* A job cannot be replaced while one of its items is out, so it is read only after one has been taken. */
static void work(Shared *shared, int thread)
{
    int left = __atomic_load_n(&shared->untaken, __ATOMIC_SEQ_CST);
    while (left > 0) {
        if (!__atomic_compare_exchange_n(&shared->untaken, &left, left - 1, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
            continue;
        }
        shared->job(shared->context, shared->item_count - left, thread);
        if (__atomic_sub_fetch(&shared->unfinished, 1, __ATOMIC_SEQ_CST) == 0) {
            PyThread_release_lock(shared->finished);
        }
        left = __atomic_load_n(&shared->untaken, __ATOMIC_SEQ_CST);
    }
}

static PyThread_type_lock new_held_lock(void)
{
    PyThread_type_lock lock = PyThread_allocate_lock();
    if (lock) {
        PyThread_acquire_lock(lock, WAIT_LOCK);
    }
    return lock;
}

/* The lock may be held or not. */
static void free_lock(PyThread_type_lock lock)
{
    if (lock) {
        PyThread_acquire_lock(lock, NOWAIT_LOCK);
        PyThread_release_lock(lock);
        PyThread_free_lock(lock);
    }
}

static void leave(Shared *shared)
{
    if (__atomic_sub_fetch(&shared->user_count, 1, __ATOMIC_SEQ_CST) > 0) {
        return;
    }
    for (int i = 0; i < shared->worker_count; i++) {
        free_lock(shared->workers[i].call);
    }
    free_lock(shared->finished);
    free(shared);
}

static void run_worker(void *argument)
{
    Worker *worker = argument;
    Shared *shared = worker->shared;
    while (!__atomic_load_n(&shared->is_dismissed, __ATOMIC_SEQ_CST)) {
        PyThread_acquire_lock(worker->call, WAIT_LOCK);
        __atomic_store_n(&worker->is_called, 0, __ATOMIC_SEQ_CST);
        work(shared, worker->number);
    }
    leave(shared);
}

static void call_workers(Shared *shared)
{
    for (int i = 0; i < shared->worker_count; i++) {
        if (!__atomic_exchange_n(&shared->workers[i].is_called, 1, __ATOMIC_SEQ_CST)) {
            PyThread_release_lock(shared->workers[i].call);
        }
    }
}

static void run_on_crew(const Crew *crew, CrewJob *job, void *context, int item_count)
{
    ASSERT(item_count > 0);
    Shared *shared = (Shared *)crew;
    shared->job = job;
    shared->context = context;
    shared->item_count = item_count;
    __atomic_store_n(&shared->unfinished, item_count, __ATOMIC_SEQ_CST);
    __atomic_store_n(&shared->untaken, item_count, __ATOMIC_SEQ_CST);
    call_workers(shared);
    work(shared, 0);
    PyThread_acquire_lock(shared->finished, WAIT_LOCK);
    (void)__atomic_load_n(&shared->unfinished, __ATOMIC_SEQ_CST); /* So all that the others wrote is seen here. */
}

/* Returns 0 if the thread cannot be started. */
static int start_worker(Shared *shared)
{
    Worker *worker = &shared->workers[shared->worker_count];
    *worker = (Worker){.shared = shared, .number = shared->worker_count + 1, .call = new_held_lock()};
    if (!worker->call || PyThread_start_new_thread(run_worker, worker) == NO_THREAD) {
        free_lock(worker->call);
        return 0;
    }
    __atomic_add_fetch(&shared->user_count, 1, __ATOMIC_SEQ_CST);
    shared->worker_count++;
    return 1;
}

/* The caller must hold the GIL. Returns NULL if memory runs out. The crew may have fewer threads than were asked for.
 */
Crew *start_crew(int thread_count)
{
    ASSERT(thread_count > 1);
    Shared *shared = calloc(1, sizeof *shared + (size_t)(thread_count - 1) * sizeof(Worker));
    if (!shared || !(shared->finished = new_held_lock())) {
        free(shared);
        return NULL;
    }
    shared->user_count = 1;
    while (shared->worker_count < thread_count - 1 && start_worker(shared)) {
    }
    shared->crew = (Crew){.thread_count = shared->worker_count + 1, .run = run_on_crew};
    return &shared->crew;
}

/* It does not wait for the threads to end. */
void dismiss_crew(Crew *crew)
{
    Shared *shared = (Shared *)crew;
    __atomic_store_n(&shared->is_dismissed, 1, __ATOMIC_SEQ_CST);
    call_workers(shared);
    leave(shared);
}
