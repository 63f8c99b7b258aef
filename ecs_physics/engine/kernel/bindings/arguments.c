/* Moves values between Python and C. */
#include "bindings/bindings.h"

/* Raises a ValueError, and returns 0. */
int refuse(const char *cause)
{
    PyErr_SetString(PyExc_ValueError, cause);
    return 0;
}

int has_count(Arguments arguments, Py_ssize_t count)
{
    if (arguments.count != count) {
        PyErr_SetString(PyExc_TypeError, "the kernel was given the wrong number of arguments");
    }
    return arguments.count == count;
}

static int take_slot(const Kernel *kernel, PyObject *object, int *slot)
{
    long number = PyLong_AsLong(object);
    *slot = (int)number;
    if (number >= 0 && number < kernel->world.slot_count) {
        return 1;
    }
    if (!PyErr_Occurred()) {
        PyErr_Format(PyExc_IndexError, "there is no slot %ld", number);
    }
    return 0;
}

static int take_number(PyObject *object, double *number)
{
    return (*number = PyFloat_AsDouble(object)) != -1 || !PyErr_Occurred();
}

int take_vector(PyObject *object, Vec *vector)
{
    PyObject *y = PyTuple_GetItem(object, 1);
    return y && take_number(PyTuple_GetItem(object, 0), &vector->x) && take_number(y, &vector->y);
}

/* Checks that the kernel has its tables, and reads the arguments by a letter each: a slot s, a number d, a tuple of two
 * numbers v, an integer i, a flag p and any object O. The letter f reads two, a mask and an id, into a filter. */
int parse(Kernel *kernel, Arguments arguments, const char *format, ...)
{
    if (!kernel->world.settings) {
        return PyErr_SetString(PyExc_RuntimeError, "the kernel has no tables"), 0;
    }
    if (!has_count(arguments, (Py_ssize_t)strlen(format) + (strchr(format, 'f') != NULL))) {
        return 0;
    }
    va_list targets;
    va_start(targets, format);
    int taken = 1;
    for (PyObject *const *item = arguments.items; taken && *format; format++, item++) {
        void *target = va_arg(targets, void *);
        switch (*format) {
        case 's':
            taken = take_slot(kernel, *item, target);
            break;
        case 'd':
            taken = take_number(*item, target);
            break;
        case 'v':
            taken = take_vector(*item, target);
            break;
        case 'p':
            taken = (*(int *)target = PyObject_IsTrue(*item)) >= 0;
            break;
        case 'O':
            *(PyObject **)target = *item;
            break;
        case 'i':
            taken = (*(int64_t *)target = PyLong_AsLongLong(*item)) != -1 || !PyErr_Occurred();
            break;
        default:
            *(Filter *)target = (Filter){(uint32_t)PyLong_AsUnsignedLongMask(item[0]), PyLong_AsLongLong(item[1])};
            item++;
            taken = !PyErr_Occurred();
        }
    }
    va_end(targets);
    kernel->world.failed = 0;
    return taken;
}

/* A contiguous and aligned buffer of whole items. The caller releases it. */
int take_buffer(PyObject *object, Py_buffer *view, size_t item_size, int writable)
{
    if (PyObject_GetBuffer(object, view, PyBUF_C_CONTIGUOUS | (writable ? PyBUF_WRITABLE : 0))) {
        return 0;
    }
    if ((size_t)view->len % item_size == 0 &&
        (!view->len || (uintptr_t)view->buf % (item_size < 8 ? item_size : 8) == 0)) {
        return 1;
    }
    PyBuffer_Release(view);
    PyErr_Format(PyExc_TypeError, "the kernel needs an aligned buffer with %zu bytes an item", item_size);
    return 0;
}

/* An array with exactly this many items. The caller releases it. */
int take_array(PyObject *object, Py_buffer *view, size_t item_size, size_t count, int writable)
{
    if (!take_buffer(object, view, item_size, writable)) {
        return 0;
    }
    if ((size_t)view->len == item_size * count) {
        return 1;
    }
    PyBuffer_Release(view);
    return refuse("an array has the wrong size");
}

/* An array of slots that all exist. The caller releases it. */
int take_slots(const World *world, PyObject *object, Py_buffer *view)
{
    if (!take_buffer(object, view, sizeof(int64_t), 0)) {
        return 0;
    }
    const int64_t *at = view->buf, *end = at + (size_t)view->len / sizeof *at;
    while (at < end && *at >= 0 && *at < world->slot_count) {
        at++;
    }
    if (at == end) {
        return 1;
    }
    PyBuffer_Release(view);
    PyErr_SetString(PyExc_IndexError, "there is no such slot");
    return 0;
}

static int take_plain_number(PyObject *object, double *number)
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

/* A tuple of two plain numbers within the limit. Anything else is left for Python to convert or refuse. */
int take_plain_point(PyObject *object, Vec *point)
{
    return PyTuple_Check(object) && PyTuple_Size(object) == 2 &&
           take_plain_number(PyTuple_GetItem(object, 0), &point->x) &&
           take_plain_number(PyTuple_GetItem(object, 1), &point->y);
}

/* How many pieces a model's bytes hold, or -1 with an error if they are not whole. */
int count_pieces(PyObject *bytes, const PieceRow **first)
{
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(bytes, &data, &size)) {
        return -1;
    }
    const PieceRow *piece = *first = (const PieceRow *)data;
    int count = 0;
    for (size_t left = (size_t)size; left; left -= (size_t)piece->size, piece = piece_after(piece), count++) {
        if (left < sizeof *piece || piece->corner_count < 1 || piece->corner_count > MAX_CORNERS ||
            piece->rim_count < 0 || piece->own_count > piece->rim_count || piece->part < 0 ||
            (size_t)piece->size > left || piece->size % 8 ||
            (size_t)piece->size < sizeof *piece + sizeof(Corner) * (size_t)piece->corner_count + sizeof(Vec) +
                                      sizeof(Edge) * (size_t)piece->rim_count) {
            return PyErr_SetString(PyExc_ValueError, "the bytes are not a list of pieces"), -1;
        }
    }
    return count;
}

PyObject *tuple_of(const int64_t *integers, int integer_count, const double *reals, int real_count)
{
    PyObject *result = PyTuple_New(integer_count + real_count);
    for (int i = 0; result && i < integer_count + real_count; i++) {
        PyObject *item =
            i < integer_count ? PyLong_FromLongLong(integers[i]) : PyFloat_FromDouble(reals[i - integer_count]);
        if (!item || PyTuple_SetItem(result, i, item)) {
            Py_CLEAR(result);
        }
    }
    if (result) {
        PyObject_GC_UnTrack(result); /* Numbers make no cycles, so the collector need not look. */
    }
    return result;
}

/* Appends a new reference, which may be NULL after an error, and gives it up. */
int append_new(PyObject *list, PyObject *item)
{
    int done = list && item && !PyList_Append(list, item);
    Py_XDECREF(item);
    return done;
}

/* Passes on a new reference, unless there has been an error or the world's memory has run out. */
PyObject *unless_failed(World *world, PyObject *result)
{
    if (!world->failed && result && !PyErr_Occurred()) {
        return result;
    }
    Py_XDECREF(result);
    if (world->failed == TOO_MANY_PAIRS) {
        PyErr_SetNone(PyExc_OverflowError);
    }
    world->failed = 0;
    return PyErr_Occurred() ? NULL : PyErr_NoMemory();
}
