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

static Vec tidy(Vec vector)
{
    return (Vec){vector.x + 0.0, vector.y + 0.0};
}

/* The rows as bytes, in which -0.0 has become 0.0. */
static PyObject *touches_to_python(const Touches *touches)
{
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(touches->count * sizeof(TouchRow)));
    char *rows = bytes ? PyBytes_AsString(bytes) : NULL;
    for (int i = 0; rows && i < touches->count; i++) {
        TouchRow touch = touches->items[i];
        touch.point = tidy(touch.point);
        touch.normal = tidy(touch.normal);
        touch.speed += 0.0;
        touch.velocity_a = tidy(touch.velocity_a);
        touch.velocity_b = tidy(touch.velocity_b);
        touch.count = touch.absence = 0;
        memcpy(rows + i * sizeof touch, &touch, sizeof touch);
    }
    return bytes;
}

static PyObject *slots_to_python(const Ints *slots)
{
    PyObject *tuple = PyTuple_New(slots->count);
    for (int i = 0; tuple && i < slots->count; i++) {
        PyObject *slot = PyLong_FromLong(slots->items[i]);
        if (!slot || PyTuple_SetItem(tuple, i, slot) < 0) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

PyObject *kernel_last_step(Kernel *kernel, Call *call, Arguments arguments)
{
    const Events *events = &kernel->world.events;
    int has_events = events->began.count || events->ended.count || events->late_hits.count || events->broken.count ||
                     events->runaways.count;
    if (!has_events) {
        return NONE;
    }
    PyObject *log[] = {
        touches_to_python(&events->began), touches_to_python(&events->ended),  touches_to_python(&events->late_hits),
        slots_to_python(&events->broken),  slots_to_python(&events->runaways),
    };
    return tuple_from(log, LENGTH_OF(log));
}

/* A borrowed reference, or NULL with an exception. */
static PyObject *owner_of(int64_t id, PyObject *live, PyObject *gone)
{
    PyObject *key = PyLong_FromLongLong(id);
    if (!key) {
        return NULL;
    }
    PyObject *owner = PyDict_GetItemWithError(live, key);
    if (!owner && !PyErr_Occurred()) {
        owner = PyDict_GetItemWithError(gone, key);
    }
    if (!owner && !PyErr_Occurred()) {
        PyErr_SetObject(PyExc_KeyError, key);
    }
    Py_DECREF(key);
    return owner;
}

PyObject *kernel_owners_of(Kernel *kernel, Call *call, Arguments arguments)
{
    Items rows = take_bytes(call, arguments[0]);
    if (!PyDict_CheckExact(arguments[1]) || !PyDict_CheckExact(arguments[2])) {
        refuse(call, PyExc_TypeError, "the owners must be in dicts");
    }
    if (call->failed) {
        return NULL;
    }
    Py_ssize_t count = (Py_ssize_t)(rows.count / sizeof(TouchRow));
    PyObject *owners = PyList_New(2 * count);
    for (Py_ssize_t i = 0; owners && i < 2 * count; i++) {
        size_t field = i % 2 ? offsetof(TouchRow, id_b) : offsetof(TouchRow, id_a);
        int64_t id;
        memcpy(&id, (char *)rows.data + i / 2 * sizeof(TouchRow) + field, sizeof id);
        PyObject *owner = owner_of(id, arguments[1], arguments[2]);
        if (!owner || PyList_SetItem(owners, i, Py_NewRef(owner)) < 0) {
            Py_CLEAR(owners);
        }
    }
    return owners;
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
