/* Turns Python's values into C's, and checks all that the kernel would follow as an index. */
#include "bindings/call.h"

/* Fails a call with an exception, unless it has failed already. */
void refuse(Call *call, PyObject *exception, const char *cause)
{
    if (!call->failed) {
        PyErr_SetString(exception, cause);
    }
    call->failed = 1;
}

double take_number(Call *call, PyObject *object)
{
    if (call->failed) {
        return 0;
    }
    double number = PyFloat_AsDouble(object);
    call->failed = number == -1 && PyErr_Occurred();
    return number;
}

int64_t take_integer(Call *call, PyObject *object)
{
    if (call->failed) {
        return 0;
    }
    int64_t number = PyLong_AsLongLong(object);
    call->failed = number == -1 && PyErr_Occurred();
    return number;
}

int take_flag(Call *call, PyObject *object)
{
    if (call->failed) {
        return 0;
    }
    int flag = PyObject_IsTrue(object);
    call->failed = flag < 0;
    return flag;
}

/* A tuple of two numbers. */
Vec take_vector(Call *call, PyObject *object)
{
    PyObject *second = call->failed ? NULL : PyTuple_GetItem(object, 1);
    if (!second) {
        call->failed = 1;
        return vec(0, 0);
    }
    double x = take_number(call, PyTuple_GetItem(object, 0));
    return vec(x, take_number(call, second));
}

/* An integer from 0 to before `count`. */
int take_index(Call *call, PyObject *object, size_t count)
{
    ASSERT(count <= INT32_MAX);
    int64_t index = take_integer(call, object);
    if ((uint64_t)index >= count) {
        refuse(call, PyExc_IndexError, "there is no such slot or copy");
    }
    return (int)index;
}

/* The slot of a body, which may be a free one. */
int take_slot(Call *call, PyObject *object, const World *world)
{
    return take_index(call, object, (size_t)world->slot_count);
}

/* One slot, or an array of them. */
Members take_members(Call *call, PyObject *object, size_t slot_count)
{
    if (PyLong_CheckExact(object)) {
        call->only_slot = take_index(call, object, slot_count);
        return (Members){.slots = &call->only_slot, .count = 1};
    }
    Items items = take_items(call, object, sizeof(int64_t), READABLE);
    Members members = {.slots = items.data, .count = items.count};
    int all_exist = 1;
    for (size_t i = 0; i < members.count; i++) {
        all_exist &= (uint64_t)members.slots[i] < slot_count;
    }
    if (!all_exist) {
        refuse(call, PyExc_IndexError, "there is no such slot");
    }
    return members;
}

/* The contents of a `bytes`, which never change or move while it lives. */
Items take_bytes(Call *call, PyObject *object)
{
    char *data;
    Py_ssize_t size;
    if (call->failed || PyBytes_AsStringAndSize(object, &data, &size) < 0) {
        call->failed = 1;
        return (Items){0};
    }
    return (Items){.data = data, .count = (size_t)size};
}

/* Whether all of a piece lies within the `room` bytes that start at it, and the next piece is aligned. */
static int is_whole_piece(const PieceRow *piece, size_t room)
{
    if (room < sizeof *piece) {
        return 0;
    }
    int has_corners = piece->corner_count >= 1 && piece->corner_count <= MAX_CORNERS;
    int has_rim = piece->rim_count >= 0 && piece->own_count <= piece->rim_count;
    if (!has_corners || !has_rim || piece->part < 0) {
        return 0;
    }
    size_t size = (size_t)piece->size;
    size_t needed = sizeof *piece + sizeof(Corner) * (size_t)piece->corner_count + sizeof(Vec) +
                    sizeof(Edge) * (size_t)piece->rim_count + (piece->field ? sizeof(FieldRow) : 0);
    return needed <= size && size <= room && size % sizeof(double) == 0;
}

Pieces take_pieces(Call *call, PyObject *bytes)
{
    Items contents = take_bytes(call, bytes);
    Pieces pieces = {.first = contents.data};
    size_t room = contents.count;
    for (const PieceRow *piece = pieces.first; room > 0; piece = piece_after(piece)) {
        if (!is_whole_piece(piece, room)) {
            refuse(call, PyExc_ValueError, "the bytes are not a list of pieces");
            return (Pieces){0};
        }
        room -= (size_t)piece->size;
        pieces.count++;
    }
    return pieces;
}

/* As `read_plain_point`, for one number. */
int read_plain_number(PyObject *object, double *number)
{
    int overflow = 0;
    if (PyFloat_Check(object)) {
        *number = PyFloat_AsDouble(object);
    } else if (PyLong_CheckExact(object)) {
        *number = (double)PyLong_AsLongLongAndOverflow(object, &overflow);
    } else {
        return 0;
    }
    return !overflow && fabs(*number) <= LIMIT;
}

/* Reads a tuple of two plain numbers within the limit. For anything else it returns 0 and raises nothing, so that
 * Python can convert or refuse it. */
int read_plain_point(PyObject *object, Vec *point)
{
    if (!PyTuple_Check(object) || PyTuple_Size(object) != 2) {
        return 0;
    }
    return read_plain_number(PyTuple_GetItem(object, 0), &point->x) &&
           read_plain_number(PyTuple_GetItem(object, 1), &point->y);
}
