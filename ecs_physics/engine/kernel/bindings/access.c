/* The methods that edit and read a world's bodies and joints. */
#include "bindings/access_arguments.h"
#include "bindings/kernel_type.h"

static Extent extent_of(const World *world)
{
    return (Extent){.bodies = (size_t)world->slot_count, .joints = (size_t)world->joint_count, .copies = 1};
}

PyObject *kernel_edit(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    EditArguments taken;
    int fits = take_edit(call, arguments, extent_of(world), &taken);
    if (call->failed) {
        return NULL;
    }
    Rows rows = rows_of_world(world);
    int64_t refused = fits ? first_refused(&rows, &taken.edit, 0) : 0;
    if (refused != ACCEPTED) {
        return PyLong_FromLongLong(refused);
    }
    edit_world(world, &taken.edit, 0);
    return unless_failed(world, NONE);
}

PyObject *kernel_read(Kernel *kernel, Call *call, Arguments arguments)
{
    Reading reading = take_reading(call, arguments, extent_of(&kernel->world));
    int width = WIDTHS[reading.kind];
    int returns_tuple = arguments[3] == Py_None && reading.members.count == 1;
    double of_one[MOST_VALUES];
    double *numbers = of_one;
    if (!returns_tuple) {
        numbers = take_array(call, arguments[3], sizeof(double), reading.members.count * (size_t)width, WRITABLE);
    }
    if (call->failed) {
        return NULL;
    }
    Rows rows = rows_of_world(&kernel->world);
    read_members(&rows, reading.kind, reading.members, reading.argument, numbers);
    return returns_tuple ? tuple_of(NULL, 0, numbers, width) : NONE;
}

PyObject *kernel_touching(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    Members members = take_members(call, arguments[0], (size_t)world->slot_count);
    uint32_t mask = (uint32_t)take_integer(call, arguments[1]);
    int64_t ignored_slot = take_integer(call, arguments[2]);
    unsigned char *flags = take_array(call, arguments[3], 1, members.count, WRITABLE);
    if (call->failed) {
        return NULL;
    }
    TouchEntries entries = {0};
    list_touch_entries(world, world->touches.items, world->touches.count, 0, &entries);
    flag_members(world, &entries, members, mask, ignored_slot, flags);
    free(entries.block);
    return unless_failed(world, NONE);
}

PyObject *kernel_loaded_slots(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    Ints *slots = &world->found;
    update_caches(world);
    slots->count = 0;
    EACH(slot, world->active) {
        if (has_load(&world->bodies[*slot])) {
            APPEND(world->failed, *slots, *slot);
        }
    }
    sort_ints(slots->items, slots->count);
    Py_ssize_t size = (Py_ssize_t)((size_t)slots->count * sizeof *slots->items);
    return unless_failed(world, PyBytes_FromStringAndSize((const char *)slots->items, size));
}
