/* The threads last for one call only, so a fork finds none of them. They are Python's own, which need no library, but
 * they never touch the interpreter. Each takes a few items at a time, so that all finish at about the same moment. */
#include "bindings/threads.h"

#include <pythread.h>

#define CHUNKS_A_THREAD 32
#define FEWEST_BUNDLES 4 /* For each thread. With fewer, one would be left with too much. */
#define NO_THREAD ((unsigned long)-1)

/* The threads share it. They change `next` and `failed`, and only atomically. */
typedef struct {
    Job *job;
    void *context;
    size_t item_count, chunk_size, next;
    int failed;
} Queue;

typedef struct {
    Queue *queue;
    World *workspace;
    PyThread_type_lock running; /* Held until the thread has finished. NULL if it could not be started. */
} Worker;

static void work(Queue *queue, World *workspace)
{
    for (;;) {
        size_t first = __atomic_fetch_add(&queue->next, queue->chunk_size, __ATOMIC_RELAXED);
        if (first >= queue->item_count) {
            return;
        }
        size_t end = first + queue->chunk_size < queue->item_count ? first + queue->chunk_size : queue->item_count;
        if (!queue->job(workspace, first, end, queue->context)) {
            __atomic_store_n(&queue->failed, 1, __ATOMIC_RELAXED);
        }
    }
}

static void run_worker(void *argument)
{
    Worker *worker = argument;
    work(worker->queue, worker->workspace);
    PyThread_release_lock(worker->running);
}

static void free_held_lock(Worker *worker)
{
    PyThread_release_lock(worker->running);
    PyThread_free_lock(worker->running);
    worker->running = NULL;
}

static void start_worker(Worker *worker)
{
    worker->running = PyThread_allocate_lock();
    if (!worker->running) {
        return;
    }
    PyThread_acquire_lock(worker->running, WAIT_LOCK);
    if (PyThread_start_new_thread(run_worker, worker) == NO_THREAD) {
        free_held_lock(worker);
    }
}

static void join_worker(Worker *worker)
{
    if (worker->running) {
        PyThread_acquire_lock(worker->running, WAIT_LOCK);
        free_held_lock(worker);
    }
}

/* Where there are enough items, a chunk is whole bundles of them. */
static size_t chunk_size_for(size_t item_count, int threads)
{
    if (threads == 1) {
        return item_count + 1;
    }
    size_t size = item_count / (CHUNKS_A_THREAD * (size_t)threads) + 1;
    return item_count < FEWEST_BUNDLES * MOST_LANES * (size_t)threads
               ? size
               : (size + MOST_LANES - 1) / MOST_LANES * MOST_LANES;
}

/* Each thread has a workspace of its own. The calling thread works too, in the first, and does all that is left if no
 * other can be started. Returns whether every job was done. */
int run_jobs(Job *job, void *context, size_t item_count, World **workspaces, int threads)
{
    ASSERT(threads >= 1);
    Queue queue = {
        .job = job,
        .context = context,
        .item_count = item_count,
        .chunk_size = chunk_size_for(item_count, threads),
    };
    Worker *workers = threads > 1 ? calloc((size_t)threads - 1, sizeof *workers) : NULL;
    int worker_count = workers ? threads - 1 : 0;
    for (int i = 0; i < worker_count; i++) {
        workers[i] = (Worker){.queue = &queue, .workspace = workspaces[i + 1]};
        start_worker(&workers[i]);
    }
    Py_BEGIN_ALLOW_THREADS
    work(&queue, workspaces[0]);
    for (int i = 0; i < worker_count; i++) {
        join_worker(&workers[i]);
    }
    Py_END_ALLOW_THREADS
    free(workers);
    return !queue.failed;
}
