/* Passes over many bodies' rows that games make at every frame. */
#include "bindings/bindings.h"

#include "dynamics/sleep.h"

#define AHEAD 8 /* Rows lie too far apart for the processor to fetch the next by itself. */

METHOD(set_velocities)
{
    World *world = &kernel->world;
    PyObject *objects[2];
    Py_buffer slot_view, velocity_view;
    if (!parse(kernel, ARGUMENTS, "OO", &objects[0], &objects[1]) || !take_slots(world, objects[0], &slot_view)) {
        return NULL;
    }
    if (!take_buffer(objects[1], &velocity_view, sizeof(Vec), 0)) {
        return PyBuffer_Release(&slot_view), NULL;
    }
    const int64_t *slots = slot_view.buf;
    const Vec *velocities = velocity_view.buf;
    size_t length = (size_t)slot_view.len / sizeof *slots;
    int fits = (size_t)velocity_view.len == length * sizeof *velocities;
    for (size_t i = 0; fits && i < length; i++) {
        BodyRow *body = &world->bodies[slots[i]], *next = &world->bodies[slots[i + AHEAD < length ? i + AHEAD : i]];
        __builtin_prefetch(&next->velocity, 1), __builtin_prefetch(&next->lag, 1), __builtin_prefetch(&next->motion);
        if (body->motion == STATIC) {
            continue;
        }
        body->velocity = velocities[i], body->lag = 0;
        if (world->settings->sleep) {
            wake_body(world, (int)slots[i]);
        }
    }
    PyBuffer_Release(&slot_view), PyBuffer_Release(&velocity_view);
    if (!fits) {
        PyErr_SetString(PyExc_ValueError, "there must be a velocity for each slot");
    }
    return unless_failed(world, NONE);
}

METHOD(top_speed)
{
    World *world = &kernel->world;
    if (!parse(kernel, ARGUMENTS, "")) {
        return NULL;
    }
    update_caches(world);
    double top = 0;
    for (int i = 0, length = world->active.count; i < length; i++) {
        const BodyRow *body = &world->bodies[world->active.items[i]];
        __builtin_prefetch(&world->bodies[world->active.items[i + AHEAD < length ? i + AHEAD : i]].velocity);
        double speed = most(fabs(body->velocity.x), fabs(body->velocity.y));
        if (speed > top && !(body->bullet && body->motion == DYNAMIC)) {
            top = speed;
        }
    }
    return unless_failed(world, PyFloat_FromDouble(top));
}
