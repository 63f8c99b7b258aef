/* Shares a batch's copies out among threads, and steps them. */
#include "bindings/batch_type.h"
#include "bindings/results.h"

/* Runs a job over all the copies, on as many of the wanted threads as have a workspace. Returns whether it was done. */
int run_on_copies(Batch *batch, Job *job, void *context, int64_t wanted_threads)
{
    int threads = batch->copies.workspaces.count;
    if (wanted_threads < threads) {
        threads = wanted_threads < 1 ? 1 : (int)wanted_threads;
    }
    batch->is_busy = 1;
    int is_done = run_jobs(job, context, batch->copies.count, batch->copies.workspaces.items, threads);
    batch->is_busy = 0;
    return is_done;
}

typedef struct {
    Copies *copies;
    Round round;
    const unsigned char *chosen;
    unsigned char *ran_away;
    int has_too_many_pairs; /* In any copy. */
} StepContext;

/* A copy that fails does not keep the others from their steps. */
static int step_job(World *workspace, size_t first, size_t end, void *untyped_context)
{
    StepContext *context = untyped_context;
    int is_done = 1;
    for (size_t index = first; index < end; index++) {
        if (!context->chosen[index]) {
            continue;
        }
        if (index + 1 < end && context->chosen[index + 1]) {
            prefetch_copy(context->copies, index + 1);
        }
        is_done &= step_copy(workspace, context->copies, index, &context->round, &context->ran_away[index]);
        if (workspace->failed == TOO_MANY_PAIRS) {
            __atomic_store_n(&context->has_too_many_pairs, 1, __ATOMIC_RELAXED);
        }
    }
    return is_done;
}

PyObject *batch_step(Batch *batch, Call *call, Arguments arguments)
{
    Round round = {
        .dt = take_number(call, arguments[0]),
        .steps = take_integer(call, arguments[1]),
        .is_first = take_flag(call, arguments[2]),
        .keeps_loads = take_flag(call, arguments[3]),
    };
    StepContext context = {
        .copies = &batch->copies,
        .round = round,
        .chosen = take_array(call, arguments[4], 1, batch->copies.count, READABLE),
        .ran_away = take_array(call, arguments[5], 1, batch->copies.count, WRITABLE),
    };
    int64_t threads = take_integer(call, arguments[6]);
    if (call->failed) {
        return NULL;
    }
    if (!run_on_copies(batch, step_job, &context, threads)) {
        return raise_failure(context.has_too_many_pairs ? TOO_MANY_PAIRS : OUT_OF_MEMORY);
    }
    return NONE;
}
