/* The methods that step a world, and that read what a step has left. */
#include "bindings/bindings.h"

#include "collision/touches.h"
#include "queries/contact_lists.h"

/* Bodies and contacts. A smaller step is over sooner than the GIL would come back from another thread. */
#define LARGE_STEP 400

/* As its key, what its `began` said, its layers' epoch and its impulse. */
static PyObject *touch_to_python(const TouchRow *t)
{
    double reals[] = {t->point.x,      t->point.y,      t->normal.x,     t->normal.y,    t->speed,
                      t->velocity_a.x, t->velocity_a.y, t->velocity_b.x, t->velocity_b.y};
    for (int i = 0; i < 9; i++) {
        reals[i] += 0.0; /* Turns -0.0 into 0.0. */
    }
    PyObject *key = tuple_of((int64_t[]){t->id_a, t->id_b, t->sensor_part}, 3, NULL, 0);
    PyObject *said = key ? tuple_of((int64_t[]){t->part_a, t->part_b, t->layer_a, t->layer_b}, 4, reals, 9) : NULL;
    PyObject *record = said ? PyTuple_New(4) : NULL;
    PyObject *items[] = {key, said, record ? PyLong_FromLong((long)t->layer_epoch) : NULL,
                         record ? PyFloat_FromDouble(t->impulse) : NULL};
    for (int i = 0; i < 4; i++) {
        if (record && items[i]) {
            PyTuple_SetItem(record, i, items[i]);
        } else {
            Py_XDECREF(items[i]);
        }
    }
    if (!items[2] || !items[3]) {
        Py_CLEAR(record);
    }
    if (record) {
        PyObject_GC_UnTrack(record); /* Numbers make no cycles, so the collector need not look. */
    }
    return record;
}

static PyObject *touches_to_python(Touches *touches)
{
    PyObject *list = PyList_New(0);
    EACH(touch, *touches) {
        if (!append_new(list, list ? touch_to_python(touch) : NULL)) {
            Py_CLEAR(list);
        }
    }
    return list;
}

static PyObject *ints_to_python(Ints *numbers)
{
    PyObject *list = PyList_New(0);
    EACH(number, *numbers) {
        if (!append_new(list, PyLong_FromLong(*number))) {
            Py_CLEAR(list);
        }
    }
    return list;
}

METHOD(step)
{
    World *world = &kernel->world;
    PyObject *passes;
    Py_buffer view = {0};
    double dt;
    if (!parse(kernel, ARGUMENTS, "dO", &dt, &passes) ||
        (passes != Py_None && !take_buffer(passes, &view, sizeof(TouchRow), 0))) {
        return NULL;
    }
    int sound = !view.obj || are_touches(world, view.buf, (size_t)view.len / sizeof(TouchRow));
    int pass_count = (int)((size_t)view.len / sizeof(TouchRow));
    if (sound && world->active.count + world->outdated.count + world->contacts.count >= LARGE_STEP) {
        PyThread_acquire_lock(kernel->busy, WAIT_LOCK);
        kernel->is_busy = 1;
        Py_BEGIN_ALLOW_THREADS
        step_world(world, dt, view.buf, pass_count);
        Py_END_ALLOW_THREADS
        kernel->is_busy = 0;
        PyThread_release_lock(kernel->busy);
    } else if (sound) {
        step_world(world, dt, view.buf, pass_count);
    }
    if (view.obj) {
        PyBuffer_Release(&view);
    }
    if (!sound || world->failed) {
        return unless_failed(world, NULL);
    }
    return without_collector(kernel_last_step, kernel, NULL, 0);
}

METHOD(last_step)
{
    World *world = &kernel->world;
    if (!(world->events.began.count | world->events.ended.count | world->events.broken.count |
          world->events.runaways.count)) {
        return NONE;
    }
    PyObject *began = touches_to_python(&world->events.began),
             *ended = began ? touches_to_python(&world->events.ended) : NULL;
    PyObject *broken = ended ? ints_to_python(&world->events.broken) : NULL;
    return Py_BuildValue("NNNN", began, ended, broken, broken ? ints_to_python(&world->events.runaways) : NULL);
}

METHOD(find_contacts)
{
    if (!parse(kernel, ARGUMENTS, "")) {
        return NULL;
    }
    find_contacts_afresh(&kernel->world);
    return unless_failed(&kernel->world, NONE);
}

METHOD(contacts_of)
{
    World *world = &kernel->world;
    int slot;
    if (!parse(kernel, ARGUMENTS, "s", &slot)) {
        return NULL;
    }
    update_caches(world);
    PyObject *list = PyList_New(0);
    for (int link = first_listed(world, slot); list && link >= 0; link = next_listed(world, link)) {
        const ContactRow *c = listed_contact(world, link);
        if (!c || !is_alive(world, c->a, c->key_a) || !is_alive(world, c->b, c->key_b)) {
            continue;
        }
        int is_b = link & 1;
        Vec point = contact_point(world, c),
            normal = times(turned(c->normal, world->bodies[c->a].rotation), is_b ? -1 : 1);
        int64_t names[] = {(is_b ? c->key_a : c->key_b) >> INDEX_BITS, is_b ? c->part_b : c->part_a,
                           is_b ? c->part_a : c->part_b};
        if (!append_new(list,
                        tuple_of(names, 3,
                                 (double[]){point.x + 0.0, point.y + 0.0, normal.x + 0.0, normal.y + 0.0, c->impulse},
                                 5))) {
            Py_CLEAR(list);
        }
    }
    return unless_failed(world, list);
}

METHOD(touches_of)
{
    World *world = &kernel->world;
    int slot;
    if (!parse(kernel, ARGUMENTS, "s", &slot)) {
        return NULL;
    }
    PyObject *list = PyList_New(0);
    for (int link = first_listed(world, slot); list && link >= 0; link = next_listed(world, link)) {
        const TouchRow *touch = listed_touch(world, link);
        if (!touch || touch->absence == OWED || world->bodies[touch->a].id != touch->id_a ||
            world->bodies[touch->b].id != touch->id_b) {
            continue;
        }
        if (!append_new(list, touch_to_python(touch))) {
            Py_CLEAR(list);
        }
    }
    return unless_failed(world, list);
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
        __builtin_prefetch(&world->bodies[world->active.items[i + 8 < length ? i + 8 : i]].velocity);
        double speed = most(fabs(body->velocity.x), fabs(body->velocity.y));
        if (speed > top && !(body->bullet && body->motion == DYNAMIC)) {
            top = speed;
        }
    }
    return unless_failed(world, PyFloat_FromDouble(top));
}
