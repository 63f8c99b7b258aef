/* The threads last for one call only, so a fork finds none of them. They are Python's own, which need no library, but
 * they never touch the interpreter. Each takes a few items at a time, so that all finish at about the same moment. */
#include "bindings/threads.h"

#include <pythread.h>

typedef struct {
    Job job;
    void *context;
    size_t items, stride, next;
    int failed;
} Queue;

typedef struct {
    Queue *queue;
    World *workspace;
    PyThread_type_lock running; /* NULL if the thread could not be started. */
} Worker;

static void work(Queue *queue, World *workspace)
{
    for (size_t first; (first = __atomic_fetch_add(&queue->next, queue->stride, __ATOMIC_RELAXED)) < queue->items;) {
        if (!queue->job(workspace, first, first + queue->stride < queue->items ? first + queue->stride : queue->items,
                        queue->context)) {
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

static void start(Worker *worker)
{
    if (!(worker->running = PyThread_allocate_lock())) {
        return;
    }
    PyThread_acquire_lock(worker->running, WAIT_LOCK);
    if (PyThread_start_new_thread(run_worker, worker) != (unsigned long)-1) {
        return;
    }
    PyThread_release_lock(worker->running);
    PyThread_free_lock(worker->running);
    worker->running = NULL;
}

/* The calling thread works too, and does all that is left if no other can be started. Returns whether every job did. */
int run_jobs(Job job, void *context, size_t items, World **workspaces, int threads)
{
    Queue queue = {job, context, items, items / (32 * (size_t)threads) + 1};
    Worker *workers = threads > 1 ? calloc((size_t)threads, sizeof *workers) : NULL;
    for (int i = 1; workers && i < threads; i++) {
        workers[i] = (Worker){&queue, workspaces[i]}, start(&workers[i]);
    }
    Py_BEGIN_ALLOW_THREADS
    work(&queue, workspaces[0]);
    for (int i = 1; workers && i < threads; i++) {
        if (!workers[i].running) {
            continue;
        }
        PyThread_acquire_lock(workers[i].running, WAIT_LOCK);
        PyThread_release_lock(workers[i].running);
        PyThread_free_lock(workers[i].running);
    }
    Py_END_ALLOW_THREADS
    free(workers);
    return !queue.failed;
}
