/* The methods that tell Python what a step has left: its events, and a body's contacts and touches.
 * `protocol.py` names the records. */
#include "bindings/kernel_type.h"

#include "collision/touches.h"
#include "queries/contact_lists.h"

/* A tuple in which -0.0 has become 0.0. */
static PyObject *tidy_tuple_of(const int64_t *integers, int integer_count, double *reals, int real_count)
{
    for (int i = 0; i < real_count; i++) {
        reals[i] += 0.0;
    }
    return tuple_of(integers, integer_count, reals, real_count);
}

/* A `TouchRecord`. */
static PyObject *touch_to_python(const TouchRow *touch)
{
    int64_t key[] = {touch->id_a, touch->id_b, touch->sensor_part};
    int64_t parts_and_layers[] = {touch->part_a, touch->part_b, touch->layer_a, touch->layer_b};
    double reals[] = {touch->point.x,      touch->point.y,      touch->normal.x,     touch->normal.y,    touch->speed,
                      touch->velocity_a.x, touch->velocity_a.y, touch->velocity_b.x, touch->velocity_b.y};
    PyObject *fields[] = {
        tuple_of(key, LENGTH_OF(key), NULL, 0),
        tidy_tuple_of(parts_and_layers, LENGTH_OF(parts_and_layers), reals, LENGTH_OF(reals)),
        PyLong_FromLongLong(touch->layer_epoch),
        PyFloat_FromDouble(touch->impulse),
    };
    PyObject *record = tuple_from(fields, LENGTH_OF(fields));
    if (record) {
        PyObject_GC_UnTrack(record); /* Numbers make no cycles, so the collector need not look. */
    }
    return record;
}

/* A `ContactRecord`, as body a or body b sees the contact. */
static PyObject *contact_to_python(const World *world, const ContactRow *contact, int is_b)
{
    int64_t other_id = (is_b ? contact->key_a : contact->key_b) >> INDEX_BITS;
    int own_part = is_b ? contact->part_b : contact->part_a;
    int other_part = is_b ? contact->part_a : contact->part_b;
    Vec point = contact_point(world, contact);
    Vec normal = times(turned(contact->normal, world->bodies[contact->a].rotation), is_b ? -1 : 1);
    int64_t names[] = {other_id, own_part, other_part};
    double reals[] = {point.x + 0.0, point.y + 0.0, normal.x + 0.0, normal.y + 0.0, contact->impulse};
    return tuple_of(names, LENGTH_OF(names), reals, LENGTH_OF(reals));
}

static PyObject *touches_to_python(const Touches *touches)
{
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < touches->count; i++) {
        list = appended(list, touch_to_python(&touches->items[i]));
    }
    return list;
}

static PyObject *slots_to_python(const Ints *slots)
{
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < slots->count; i++) {
        list = appended(list, PyLong_FromLong(slots->items[i]));
    }
    return list;
}

PyObject *kernel_last_step(Kernel *kernel, Call *call, Arguments arguments)
{
    const Events *events = &kernel->world.events;
    int has_events = events->began.count || events->ended.count || events->broken.count || events->runaways.count;
    if (!has_events) {
        return NONE;
    }
    PyObject *log[] = {
        touches_to_python(&events->began),
        touches_to_python(&events->ended),
        slots_to_python(&events->broken),
        slots_to_python(&events->runaways),
    };
    return tuple_from(log, LENGTH_OF(log));
}

PyObject *kernel_contacts_of(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    int slot = take_slot(call, arguments[0], world);
    if (call->failed) {
        return NULL;
    }
    update_caches(world);
    PyObject *list = PyList_New(0);
    for (int link = first_listed(world, slot); list && link >= 0; link = next_listed(world, link)) {
        const ContactRow *contact = listed_contact(world, link);
        if (contact && is_alive(world, contact->a, contact->key_a) && is_alive(world, contact->b, contact->key_b)) {
            list = appended(list, contact_to_python(world, contact, link & 1));
        }
    }
    return unless_failed(world, list);
}

/* Whether a touch has not ended, and neither of its slots has gone to another body. */
static int is_open(const World *world, const TouchRow *touch)
{
    return touch->absence != OWED && world->bodies[touch->a].id == touch->id_a &&
           world->bodies[touch->b].id == touch->id_b;
}

PyObject *kernel_touches_of(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    int slot = take_slot(call, arguments[0], world);
    if (call->failed) {
        return NULL;
    }
    PyObject *list = PyList_New(0);
    for (int link = first_listed(world, slot); list && link >= 0; link = next_listed(world, link)) {
        const TouchRow *touch = listed_touch(world, link);
        if (touch && is_open(world, touch)) {
            list = appended(list, touch_to_python(touch));
        }
    }
    return unless_failed(world, list);
}
