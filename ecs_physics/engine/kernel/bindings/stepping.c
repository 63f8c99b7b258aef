/* The methods that step a world, and that read and write its contacts. */
#include "bindings/bindings.h"

#include "collision/touches.h"
#include "queries/contact_lists.h"

/* As its key, what its `began` said, its layers' epoch and its impulse. */
static PyObject *touch_to_python(const TouchRow *t)
{
    double reals[] = {t->point.x, t->point.y, t->normal.x, t->normal.y, t->speed, t->velocity_a.x, t->velocity_a.y, t->velocity_b.x, t->velocity_b.y};
    for (int i = 0; i < 9; i++) reals[i] += 0.0; /* Turns -0.0 into 0.0. */
    PyObject *key = tuple_of((int64_t[]){t->id_a, t->id_b, t->sensor_part}, 3, NULL, 0);
    PyObject *said = key ? tuple_of((int64_t[]){t->part_a, t->part_b, t->layer_a, t->layer_b}, 4, reals, 9) : NULL;
    return Py_BuildValue("NNid", key, said, t->layer_epoch, t->impulse);
}

static PyObject *touches_to_python(Touches *touches)
{
    PyObject *list = PyList_New(0);
    EACH(touch, *touches) if (!append_new(list, list ? touch_to_python(touch) : NULL)) Py_CLEAR(list);
    return list;
}

static PyObject *ints_to_python(Ints *numbers)
{
    PyObject *list = PyList_New(0);
    EACH(number, *numbers) if (!append_new(list, PyLong_FromLong(*number))) Py_CLEAR(list);
    return list;
}

static int has_slots(const World *world, int a, int b) { return (unsigned)a < (unsigned)world->slot_count && (unsigned)b < (unsigned)world->slot_count && a != b; }

static int are_touches(const World *world, const Py_buffer *view)
{
    for (const TouchRow *touch = view->buf, *end = touch + (size_t)view->len / sizeof *touch; touch < end; touch++)
        if (!has_slots(world, touch->a, touch->b)) return PyErr_SetString(PyExc_ValueError, "a touch names no two slots"), 0;
    return 1;
}

static int are_contacts(const World *world, const Py_buffer *view)
{
    for (const ContactRow *contact = view->buf, *end = contact + (size_t)view->len / sizeof *contact; contact < end; contact++)
        if (!has_slots(world, contact->a, contact->b)) return PyErr_SetString(PyExc_ValueError, "a contact names no two slots"), 0;
    return 1;
}

METHOD(step)
{
    World *world = &kernel->world;
    PyObject *passes;
    Py_buffer view = {0};
    double dt;
    if (!parse(kernel, ARGUMENTS, "dO", &dt, &passes) || (passes != Py_None && !take_buffer(passes, &view, sizeof(TouchRow), 0))) return NULL;
    int sound = !view.obj || are_touches(world, &view);
    if (sound) step_world(world, dt, view.buf, (int)((size_t)view.len / sizeof(TouchRow)));
    if (view.obj) PyBuffer_Release(&view);
    if (!sound || world->failed) return unless_failed(world, NULL);
    if (!(world->began.count | world->ended.count | world->broken.count | world->runaways.count)) return NONE;
    PyObject *began = touches_to_python(&world->began), *ended = began ? touches_to_python(&world->ended) : NULL;
    PyObject *broken = ended ? ints_to_python(&world->broken) : NULL;
    return Py_BuildValue("NNNN", began, ended, broken, broken ? ints_to_python(&world->runaways) : NULL);
}

METHOD(find_contacts)
{
    if (!parse(kernel, ARGUMENTS, "")) return NULL;
    find_contacts_afresh(&kernel->world);
    return unless_failed(&kernel->world, NONE);
}

#define BYTES_OF(array) PyBytes_FromStringAndSize((const char *)(array).items, (Py_ssize_t)((size_t)(array).count * sizeof *(array).items))

METHOD(save)
{
    if (!parse(kernel, ARGUMENTS, "")) return NULL;
    return Py_BuildValue("NNN", BYTES_OF(kernel->world.contacts), BYTES_OF(kernel->world.resting), BYTES_OF(kernel->world.touches));
}

#define ROOM_FOR(array, view) RESERVE(world->failed, array, (size_t)(view).len / sizeof *(array).items + 1)
#define COPY_IN(array, view) (memcpy((array).items, (view).buf, (size_t)(view).len), (array).count = (int)((size_t)(view).len / sizeof *(array).items))

METHOD(load)
{
    World *world = &kernel->world;
    PyObject *lists[3];
    Py_buffer views[3];
    int taken = 0;
    if (!parse(kernel, ARGUMENTS, "OOO", lists, lists + 1, lists + 2)) return NULL;
    while (taken < 3 && take_buffer(lists[taken], views + taken, taken < 2 ? sizeof(ContactRow) : sizeof(TouchRow), 0)) taken++;
    if (taken == 3 && are_contacts(world, views) && are_contacts(world, views + 1) && are_touches(world, views + 2) &&
        ROOM_FOR(world->contacts, views[0]) && ROOM_FOR(world->resting, views[1]) && ROOM_FOR(world->touches, views[2])) {
        COPY_IN(world->contacts, views[0]), COPY_IN(world->resting, views[1]), COPY_IN(world->touches, views[2]);
        world->absent_count = world->touches.count;
        world->partition_outdated = world->resting.count || world->settings->sleep;
        world->is_listed = 0;
    }
    while (taken--) PyBuffer_Release(views + taken);
    return unless_failed(world, NONE);
}

METHOD(contacts_of)
{
    World *world = &kernel->world;
    int slot;
    if (!parse(kernel, ARGUMENTS, "s", &slot)) return NULL;
    update_caches(world);
    PyObject *list = PyList_New(0);
    for (int link = first_listed(world, slot); list && link >= 0; link = next_listed(world, link)) {
        const ContactRow *c = listed_contact(world, link);
        if (!c || !is_alive(world, c->a, c->key_a) || !is_alive(world, c->b, c->key_b)) continue;
        int is_b = link & 1;
        Vec point = contact_point(world, c), normal = times(turned(c->normal, world->bodies[c->a].rotation), is_b ? -1 : 1);
        int64_t names[] = {(is_b ? c->key_a : c->key_b) >> INDEX_BITS, is_b ? c->part_b : c->part_a, is_b ? c->part_a : c->part_b};
        if (!append_new(list, tuple_of(names, 3, (double[]){point.x + 0.0, point.y + 0.0, normal.x + 0.0, normal.y + 0.0, c->impulse}, 5))) Py_CLEAR(list);
    }
    return unless_failed(world, list);
}

METHOD(touches_of)
{
    World *world = &kernel->world;
    int slot;
    if (!parse(kernel, ARGUMENTS, "s", &slot)) return NULL;
    PyObject *list = PyList_New(0);
    for (int link = first_listed(world, slot); list && link >= 0; link = next_listed(world, link)) {
        const TouchRow *touch = listed_touch(world, link);
        if (!touch || world->bodies[touch->a].id != touch->id_a || world->bodies[touch->b].id != touch->id_b) continue;
        if (!append_new(list, touch_to_python(touch))) Py_CLEAR(list);
    }
    return unless_failed(world, list);
}
