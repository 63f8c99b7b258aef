/* An edit's arrays are read where they lie, through strides that broadcast them over the copies and the members. */
#include "bindings/access_arguments.h"

static int take_kind(Call *call, PyObject *object, int kind_count)
{
    int64_t kind = take_integer(call, object);
    if (kind < 0 || kind >= kind_count) {
        refuse(call, PyExc_ValueError, "there is no such kind");
        return 0;
    }
    return (int)kind;
}

/* Broadcasts an array as numpy would, and returns whether it can be. `lengths` and `strides` are for the axes of the
 * result, from the first. */
static int broadcast(const Py_buffer *view, int axis_count, const size_t *lengths, ptrdiff_t *const *strides)
{
    if (view->ndim > axis_count) {
        return 0;
    }
    for (int own_axis = 0; own_axis < view->ndim; own_axis++) {
        int axis = axis_count - view->ndim + own_axis;
        size_t length = (size_t)view->shape[own_axis];
        if (length != 1 && length != lengths[axis]) {
            return 0;
        }
        *strides[axis] = length == 1 ? 0 : view->strides[own_axis];
    }
    return 1;
}

/* A number or a tuple of them, which every member gets. Returns whether they are as many as `width`. */
static int take_plain_operand(Call *call, PyObject *object, int width, double *room, Strided *operand)
{
    ASSERT(width <= MOST_VALUES);
    int is_tuple = PyTuple_Check(object);
    if ((is_tuple ? PyTuple_Size(object) : 1) != width) {
        return 0;
    }
    for (int axis = 0; axis < width; axis++) {
        room[axis] = take_number(call, is_tuple ? PyTuple_GetItem(object, axis) : object);
    }
    *operand = (Strided){.data = (const char *)room, .by_axis = sizeof *room};
    return 1;
}

/* An edit's values or its extras. Returns whether their shape fits. */
static int take_operand(Call *call, PyObject *object, Extent extent, size_t member_count, int width, double *room,
                        Strided *operand)
{
    if (width == 0) {
        return 1;
    }
    if (PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyTuple_Check(object)) {
        return take_plain_operand(call, object, width, room, operand);
    }
    const Py_buffer *view = take_strided(call, object, sizeof(double));
    if (!view) {
        return 0;
    }
    operand->data = view->len ? view->buf : (const char *)room; /* An empty array may have no address. */
    size_t lengths[] = {extent.copies, member_count, (size_t)width};
    ptrdiff_t *strides[] = {&operand->by_copy, &operand->by_member, &operand->by_axis};
    int first_axis = extent.is_batch ? 0 : 1;
    int end_axis = width > 1 ? 3 : 2;
    return broadcast(view, end_axis - first_axis, lengths + first_axis, strides + first_axis);
}

/* A flag for each copy, or for each member of each copy. Returns whether their shape fits. */
static int take_chosen(Call *call, PyObject *object, Extent extent, Edit *edit)
{
    const Py_buffer *view = take_strided(call, object, 1);
    if (!view) {
        return 0;
    }
    edit->chosen.data = view->buf;
    size_t lengths[] = {extent.copies, edit->members.count};
    ptrdiff_t *strides[] = {&edit->chosen.by_copy, &edit->chosen.by_member};
    return broadcast(view, view->ndim > 1 ? 2 : 1, lengths, strides);
}

/* The arguments are the kind, the slots, the values and the extras, and for a batch the flags of what is chosen.
 * Returns whether the arrays' shapes fit. If they do not, that is a user's mistake and the call has not failed. */
int take_edit(Call *call, Arguments arguments, Extent extent, EditArguments *taken)
{
    Edit *edit = &taken->edit;
    int kind = take_kind(call, arguments[0], EDIT_KINDS);
    Members members = take_members(call, arguments[1], kind < FIRST_JOINT_EDIT ? extent.bodies : extent.joints);
    *edit = (Edit){.kind = kind, .members = members};

    int width = OPERANDS[kind][VALUES].width;
    int fits = take_operand(call, arguments[2], extent, members.count, width, taken->plain_values, &edit->values);
    if (fits && arguments[3] != Py_None) {
        width = OPERANDS[kind][EXTRAS].width;
        fits = take_operand(call, arguments[3], extent, members.count, width, taken->plain_extras, &edit->extras);
    }
    if (fits && extent.is_batch && arguments[4] != Py_None) {
        fits = take_chosen(call, arguments[4], extent, edit);
    }
    return fits;
}

/* The arguments are the kind, the slots and the reading's own argument. */
Reading take_reading(Call *call, Arguments arguments, Extent extent)
{
    int kind = take_kind(call, arguments[0], READING_KINDS);
    return (Reading){
        .kind = kind,
        .members = take_members(call, arguments[1], kind < FIRST_JOINT_READING ? extent.bodies : extent.joints),
        .argument = take_vector(call, arguments[2]),
    };
}
