/* The methods that step a world. */
#include "bindings/kernel_type.h"
#include "bindings/step_threads.h"
#include "dynamics/tasks.h"
#include "scratch.h"

static void step_without_gil(Kernel *kernel, double dt)
{
    ASSERT(!kernel->is_stepping);
    PyThread_acquire_lock(kernel->step_lock, WAIT_LOCK);
    kernel->is_stepping = 1;
    int thread_count = useful_threads(&kernel->world);
    Crew *crew = thread_count > 1 ? start_crew(thread_count) : NULL;
    kernel->world.crew = crew;
    Py_BEGIN_ALLOW_THREADS
    step_world(&kernel->world, dt);
    Py_END_ALLOW_THREADS
    kernel->world.crew = NULL;
    if (crew) {
        dismiss_crew(crew);
    }
    kernel->is_stepping = 0;
    PyThread_release_lock(kernel->step_lock);
}

PyObject *kernel_step(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    double dt = take_number(call, arguments[0]);
    if (call->failed) {
        return NULL;
    }
    trim_scratch(world);
    if (is_large_step(world)) {
        step_without_gil(kernel, dt);
    } else {
        step_world(world, dt);
    }
    if (world->failed) {
        return raise_failure(world->failed);
    }
    return without_collector(kernel_last_step, kernel, call, NULL);
}

PyObject *kernel_find_contacts(Kernel *kernel, Call *call, Arguments arguments)
{
    find_contacts_afresh(&kernel->world);
    return unless_failed(&kernel->world, NONE);
}
