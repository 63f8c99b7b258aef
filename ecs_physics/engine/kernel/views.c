/* A *view* is a copy of the World struct. So it has the same tables and arrays, but for the scratch memory and the
 * reports, which it keeps as its own from step to step. Thread 0 is the one that called the step, and has no need of
 * one.
 *
 * The items of a stage must write to different bodies, contacts and joints, and each must make all the reports on its
 * pairs of bodies. Those are sorted later, so it does not matter which thread made them. */
#include "views.h"

/* What a view does not share. */
#define OWN_ARRAYS(X) TASK_ARRAYS(X) X(events.reports)

typedef struct {
    World *world, *views;
    ViewJob *job;
    double dt;
} Stage;

static void update_view(World *view, const World *world, int thread)
{
    World own = *view;
    *view = *world;
#define KEEP(name) view->name = own.name;
    OWN_ARRAYS(KEEP)
    view->system = own.system;
    view->events.reports.count = 0;
    view->solver.thread = thread;
}

static void run_item(void *context, int item, int thread)
{
    const Stage *stage = context;
    stage->job(thread ? &stage->views[thread - 1] : stage->world, item, stage->dt);
}

/* Makes a view for each other thread, and a bin. Returns 0 if memory runs out. */
static int prepare_views(World *world, int thread_count)
{
    int failed = 0;
    (void)RESERVE(failed, world->motions, bin_slot(world) + thread_count);
    if (failed) {
        return 0;
    }
    if (world->view_count < thread_count - 1) {
        World *views = realloc(world->views, (size_t)(thread_count - 1) * sizeof *views);
        if (!views) {
            return 0;
        }
        memset(views + world->view_count, 0, (size_t)(thread_count - 1 - world->view_count) * sizeof *views);
        world->views = views;
        world->view_count = thread_count - 1;
    }
    for (int thread = 1; thread < thread_count; thread++) {
        update_view(&world->views[thread - 1], world, thread);
    }
    return 1;
}

static void take_reports(World *world, const World *view)
{
    world->failed |= view->failed;
    size_t count = (size_t)world->events.reports.count + (size_t)view->events.reports.count;
    if (RESERVE(world->failed, world->events.reports, count)) {
        EACH(report, view->events.reports) {
            PUSH(world->events.reports, *report);
        }
    }
}

/* Does a job for each item, on all the threads that the step has. */
void share_out(World *world, ViewJob *job, int item_count, double dt)
{
    const Crew *crew = world->crew;
    if (!crew || item_count < 2 || !prepare_views(world, crew->thread_count)) {
        for (int item = 0; item < item_count; item++) {
            job(world, item, dt);
        }
        return;
    }
    Stage stage = {.world = world, .views = world->views, .job = job, .dt = dt};
    crew->run(crew, run_item, &stage, item_count);
    for (int thread = 1; thread < crew->thread_count; thread++) {
        take_reports(world, &world->views[thread - 1]);
    }
}

void free_views(World *world)
{
    for (int i = 0; i < world->view_count; i++) {
        World *view = &world->views[i];
#define FREE_ARRAY(name) free(view->name.block);
        OWN_ARRAYS(FREE_ARRAY)
        free_system(&view->system);
    }
    free(world->views);
}
