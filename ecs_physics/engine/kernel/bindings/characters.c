/* The methods that put a character's row in a world, read it, and list what it touches. */
#include "bindings/kernel_type.h"
#include "characters/bodies.h"
#include "characters/commands.h"

PyObject *kernel_character(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    int slot = take_slot(call, arguments[0], world);
    if (call->failed) {
        return NULL;
    }
    Rows rows = rows_of_world(world);
    const CharacterRow *found = character_of(&rows, &world->bodies[slot]);
    if (!found) {
        return PyBytes_FromStringAndSize("", 0);
    }
    CharacterRow row = *found;
    follow_gravity(&row, world->settings, &world->bodies[slot]);
    return PyBytes_FromStringAndSize((const char *)&row, sizeof row);
}

PyObject *kernel_put_character(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    int slot = take_slot(call, arguments[0], world);
    Items bytes = take_bytes(call, arguments[1]);
    int only_options = take_flag(call, arguments[2]);
    if (bytes.count && bytes.count != sizeof(CharacterRow)) {
        refuse(call, PyExc_ValueError, "the bytes are not a character's row");
    }
    if (call->failed) {
        return NULL;
    }
    if (!bytes.count) {
        remove_character(world, world->bodies[slot].id);
        return NONE;
    }
    CharacterRow row;
    memcpy(&row, bytes.data, sizeof row);
    return put_character(world, slot, row, only_options) ? NONE : PyErr_NoMemory();
}

/* A `ContactRecord`, as the character or else the other body sees the contact. */
static PyObject *skin_contact_to_python(const CharacterRow *row, const CharacterContactRow *contact, int is_other)
{
    Vec normal = is_other ? negated(contact->normal) : contact->normal;
    int64_t names[] = {
        is_other ? row->id : contact->other_id,
        is_other ? contact->other_part : contact->part,
        is_other ? contact->part : contact->other_part,
    };
    double reals[] = {contact->point.x + 0.0, contact->point.y + 0.0, normal.x + 0.0, normal.y + 0.0, 0};
    return tuple_of(names, LENGTH_OF(names), reals, LENGTH_OF(reals));
}

PyObject *kernel_skin_contacts_of(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    int slot = take_slot(call, arguments[0], world);
    if (call->failed) {
        return NULL;
    }
    int64_t id = world->bodies[slot].id;
    PyObject *list = PyList_New(0);
    EACH(row, world->characters) {
        for (int i = 0; list && i < row->contact_count; i++) {
            const CharacterContactRow *contact = &world->character_contacts.items[row->first_contact + i];
            if (contact->kind == TOUCHED && (row->id == id || contact->other_id == id)) {
                list = appended(list, skin_contact_to_python(row, contact, row->id != id));
            }
        }
    }
    return list;
}
