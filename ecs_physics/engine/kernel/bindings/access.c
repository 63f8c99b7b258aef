/* The methods that edit and read a world's bodies and joints, and the arguments that they share with a batch's. */
#include "bindings/access.h"

void release_held(Held *held)
{
    while (held->view_count) {
        PyBuffer_Release(&held->views[--held->view_count]);
    }
}

static int take_kind(PyObject *object, long kind_count, int *kind)
{
    long number = PyLong_AsLong(object);
    *kind = (int)number;
    return (number >= 0 && number < kind_count) || refuse("there is no such kind");
}

/* One slot, or an array of them. */
int take_members(PyObject *object, size_t slot_count, Held *held, Members *members)
{
    if (PyLong_Check(object)) {
        held->only_slot = PyLong_AsLongLong(object);
        *members = (Members){&held->only_slot, 1};
    } else {
        Py_buffer *view = &held->views[held->view_count];
        if (!take_buffer(object, view, sizeof(int64_t), 0)) {
            return 0;
        }
        held->view_count++;
        *members = (Members){view->buf, (size_t)view->len / sizeof(int64_t)};
    }
    int all_exist = 1;
    for (size_t i = 0; i < members->count; i++) {
        all_exist &= (uint64_t)members->slots[i] < slot_count;
    }
    if (!all_exist) {
        PyErr_SetString(PyExc_IndexError, "there is no such slot");
    }
    return all_exist;
}

/* A writable array of exactly this many items, or NULL. */
void *take_output(PyObject *object, size_t item_size, size_t count, Held *held)
{
    Py_buffer *view = &held->views[held->view_count];
    if (!take_array(object, view, item_size, count, 1)) {
        return NULL;
    }
    held->view_count++;
    return count ? view->buf : held->numbers;
}

/* Broadcasts an array as numpy would. `lengths` and `strides` are for the axes of the result, from the first. */
static Taking broadcast(const Py_buffer *view, int axis_count, const size_t *lengths, ptrdiff_t *const *strides)
{
    if (view->ndim > axis_count) {
        return MISSHAPEN;
    }
    for (int own = 0, axis = axis_count - view->ndim; own < view->ndim; own++, axis++) {
        if (view->shape[own] != 1 && (size_t)view->shape[own] != lengths[axis]) {
            return MISSHAPEN;
        }
        *strides[axis] = view->shape[own] == 1 ? 0 : view->strides[own];
    }
    return TAKEN;
}

static Py_buffer *take_strided(PyObject *object, Py_ssize_t item_size, Held *held)
{
    Py_buffer *view = &held->views[held->view_count];
    if (PyObject_GetBuffer(object, view, PyBUF_STRIDES)) {
        return NULL;
    }
    held->view_count++;
    return view->itemsize == item_size || refuse("an array has the wrong type") ? view : NULL;
}

/* A float or a tuple of them, which every member gets. */
static Taking take_plain(PyObject *object, int width, double *numbers, Strided *array)
{
    int is_tuple = PyTuple_Check(object);
    if ((is_tuple ? PyTuple_Size(object) : 1) != width) {
        return MISSHAPEN;
    }
    for (int axis = 0; axis < width; axis++) {
        numbers[axis] = PyFloat_AsDouble(is_tuple ? PyTuple_GetItem(object, axis) : object);
    }
    *array = (Strided){.data = (const char *)numbers, .by_axis = sizeof *numbers};
    return PyErr_Occurred() ? FAILED : TAKEN;
}

/* The values are the operand 0 of an edit, and the extras are the operand 1. */
static Taking take_operand(PyObject *object, int operand, Extent extent, Held *held, Edit *edit)
{
    Strided *array = operand ? &edit->extras : &edit->values;
    int width = OPERANDS[edit->kind][operand].width;
    if (width == 0 || (operand && object == Py_None)) {
        return TAKEN;
    }
    if (PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyTuple_Check(object)) {
        return take_plain(object, width, held->numbers[operand], array);
    }
    const Py_buffer *view = take_strided(object, sizeof(double), held);
    if (!view) {
        return FAILED;
    }
    array->data = view->len ? view->buf : (const char *)held->numbers;
    size_t lengths[] = {extent.copies, edit->members.count, (size_t)width};
    ptrdiff_t *strides[] = {&array->by_copy, &array->by_member, &array->by_axis};
    int first = !extent.is_batch;
    return broadcast(view, 2 + (width > 1) - first, lengths + first, strides + first);
}

/* A flag for each copy, or for each member of each copy. */
static Taking take_chosen(PyObject *object, Extent extent, Held *held, Edit *edit)
{
    if (object == Py_None) {
        return TAKEN;
    }
    const Py_buffer *view = take_strided(object, 1, held);
    if (!view) {
        return FAILED;
    }
    edit->chosen.data = view->buf;
    size_t lengths[] = {extent.copies, edit->members.count};
    ptrdiff_t *strides[] = {&edit->chosen.by_copy, &edit->chosen.by_member};
    return broadcast(view, view->ndim > 1 ? 2 : 1, lengths, strides);
}

/* The arguments are the kind, the slots, the values and the extras, and for a batch the flags of what is chosen. */
Taking take_edit(Arguments arguments, Extent extent, Held *held, Edit *edit)
{
    PyObject *const *items = arguments.items;
    if (!has_count(arguments, 4 + extent.is_batch) || !take_kind(items[0], EDIT_KINDS, &edit->kind) ||
        !take_members(items[1], edit->kind < FIRST_JOINT_EDIT ? extent.bodies : extent.joints, held, &edit->members)) {
        return FAILED;
    }
    Taking taking = take_operand(items[2], 0, extent, held, edit);
    if (taking == TAKEN) {
        taking = take_operand(items[3], 1, extent, held, edit);
    }
    return taking == TAKEN && extent.is_batch ? take_chosen(items[4], extent, held, edit) : taking;
}

/* The arguments are the kind, the slots, the reading's argument, and the array to fill. For one slot of a world that
 * may be None, and the numbers are then left in `held`. */
int take_reading(Arguments arguments, Extent extent, Held *held, Reading *reading)
{
    PyObject *const *items = arguments.items;
    if (!has_count(arguments, 4) || !take_kind(items[0], READING_KINDS, &reading->kind)) {
        return 0;
    }
    size_t slot_count = reading->kind < FIRST_JOINT_READING ? extent.bodies : extent.joints;
    if (!take_members(items[1], slot_count, held, &reading->members) || !take_vector(items[2], &reading->argument)) {
        return 0;
    }
    size_t rows = extent.copies * reading->members.count;
    reading->numbers = items[3] == Py_None && rows == 1
                           ? held->numbers[0]
                           : take_output(items[3], sizeof(double), rows * (size_t)WIDTHS[reading->kind], held);
    return reading->numbers != NULL;
}

static Extent extent_of(const World *world)
{
    return (Extent){.bodies = (size_t)world->slot_count, .joints = (size_t)world->joint_count, .copies = 1};
}

METHOD(edit)
{
    World *world = &kernel->world;
    Held held;
    held.view_count = 0;
    Edit edit = {0};
    Taking taking = take_edit(ARGUMENTS, extent_of(world), &held, &edit);
    Rows rows = rows_of_world(world);
    int64_t refused = taking == TAKEN ? first_refused(&rows, &edit, 0) : 0;
    world->failed = 0;
    if (refused == ACCEPTED && edit.members.count) {
        edit_world(world, &edit, 0);
    }
    release_held(&held);
    return unless_failed(world, refused == ACCEPTED ? NONE : PyLong_FromLongLong(refused));
}

METHOD(read)
{
    Held held;
    held.view_count = 0;
    Reading reading;
    Rows rows = rows_of_world(&kernel->world);
    PyObject *result = NULL;
    if (take_reading(ARGUMENTS, extent_of(&kernel->world), &held, &reading)) {
        read_members(&rows, reading.kind, reading.members, reading.argument, reading.numbers);
        result = items[3] == Py_None ? tuple_of(NULL, 0, reading.numbers, WIDTHS[reading.kind]) : NONE;
    }
    release_held(&held);
    return result;
}

METHOD(touching)
{
    World *world = &kernel->world;
    PyObject *slots, *output;
    int64_t mask, ignored_slot;
    Held held;
    held.view_count = 0;
    Members members;
    TouchEntries entries = {0};
    if (parse(kernel, ARGUMENTS, "OiiO", &slots, &mask, &ignored_slot, &output) &&
        take_members(slots, (size_t)world->slot_count, &held, &members)) {
        unsigned char *flags = take_output(output, 1, members.count, &held);
        if (flags) {
            list_touch_entries(world, world->touches.items, world->touches.count, 0, &entries);
            flag_members(world, &entries, members, (uint32_t)mask, ignored_slot, flags);
        }
    }
    free(entries.block);
    release_held(&held);
    return unless_failed(world, NONE);
}

METHOD(loaded_slots)
{
    World *world = &kernel->world;
    if (!parse(kernel, ARGUMENTS, "")) {
        return NULL;
    }
    update_caches(world);
    world->found.count = 0;
    EACH(slot, world->active) {
        if (!is_zero(world->bodies[*slot].force) || world->bodies[*slot].torque != 0) {
            APPEND(world->failed, world->found, *slot);
        }
    }
    sort_ints(world->found.items, world->found.count);
    Py_ssize_t size = (Py_ssize_t)((size_t)world->found.count * sizeof(int));
    return unless_failed(world, PyBytes_FromStringAndSize((const char *)world->found.items, size));
}
