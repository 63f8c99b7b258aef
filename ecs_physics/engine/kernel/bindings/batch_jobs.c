/* Shares a batch's copies out among threads, and steps them. */
#include "bindings/batch_type.h"
#include "bindings/results.h"

/* As many of the wanted threads as have a workspace. */
static int usable_threads(const Batch *batch, int64_t wanted)
{
    int most = batch->copies.workspaces.count;
    return wanted < 1 ? 1 : wanted < most ? (int)wanted : most;
}

/* Runs a job over all the copies. Returns whether it was done. */
int run_on_copies(Batch *batch, Job *job, void *context, int64_t wanted_threads)
{
    int threads = usable_threads(batch, wanted_threads);
    batch->is_busy = 1;
    int is_done = run_jobs(job, context, batch->copies.count, batch->copies.workspaces.items, threads);
    batch->is_busy = 0;
    return is_done;
}

typedef struct {
    Copies *copies;
    Round round;
    const unsigned char *chosen;
    int threads;
    int has_too_many_pairs; /* In any copy. */
} StepContext;

/* A thread has every workspace that is a whole number of threads after its first, up to one for each lane of a bundle.
 * Returns how many that is. */
static int find_workspaces(const StepContext *context, const World *first, Turn *turns)
{
    const Copies *copies = context->copies;
    int count = 0;
    for (int place = place_of_workspace(copies, first); place < copies->workspaces.count && count < MOST_LANES;
         place += context->threads) {
        turns[count++].workspace = copies->workspaces.items[place];
    }
    return count;
}

/* A copy that fails does not keep the others from their steps. */
static int step_job(World *workspace, size_t first, size_t end, void *untyped_context)
{
    StepContext *context = untyped_context;
    Turn turns[MOST_LANES];
    int workspace_count = find_workspaces(context, workspace, turns);
    int is_done = 1;
    for (size_t index = first; index < end;) {
        int most_turns = workspace->bundling.any_waited ? workspace_count : 1;
        int count = 0;
        for (; index < end && count < most_turns; index++) {
            turns[count].index = index;
            count += context->chosen[index] != 0;
        }
        for (size_t next = index; next < end && next < index + (size_t)most_turns && context->chosen[next]; next++) {
            prefetch_copy(turns[next - index].workspace, context->copies, next);
        }
        is_done &= step_copies(context->copies, turns, count, &context->round);
        for (int i = 0; i < count; i++) {
            if (turns[i].workspace->failed == TOO_MANY_PAIRS) {
                __atomic_store_n(&context->has_too_many_pairs, 1, __ATOMIC_RELAXED);
            }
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
        .ran_away = take_array(call, arguments[5], 1, batch->copies.count, WRITABLE),
    };
    StepContext context = {
        .copies = &batch->copies,
        .round = round,
        .chosen = take_array(call, arguments[4], 1, batch->copies.count, READABLE),
        .threads = usable_threads(batch, take_integer(call, arguments[6])),
    };
    if (call->failed) {
        return NULL;
    }
    if (!run_on_copies(batch, step_job, &context, context.threads)) {
        return raise_failure(context.has_too_many_pairs ? TOO_MANY_PAIRS : OUT_OF_MEMORY);
    }
    return NONE;
}
