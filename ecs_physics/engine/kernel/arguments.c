/* Moving values between Python and C. */
#include "kernel.h"

int list_grow(List *list, size_t item_size)
{
    size_t capacity = list->capacity ? 2 * list->capacity : 64;
    void *items = realloc(list->items, capacity * item_size);
    if (items) {
        list->items = items;
        list->capacity = capacity;
    }
    list->failed |= !items;
    return items != NULL;
}

PyObject *list_to_python(const List *list, size_t item_size, PyObject *(*convert)(const void *))
{
    PyObject *result = list->failed ? PyErr_NoMemory() : PyList_New((Py_ssize_t)list->count);
    for (size_t i = 0; result && i < list->count; i++) {
        PyObject *item = convert((const char *)list->items + item_size * i);
        if (!item || PyList_SetItem(result, (Py_ssize_t)i, item)) Py_CLEAR(result);
    }
    return result;
}

PyObject *tuple_of(const int64_t *integers, int integer_count, const double *reals, int real_count)
{
    PyObject *result = PyTuple_New(integer_count + real_count);
    for (int i = 0; result && i < integer_count + real_count; i++) {
        PyObject *item = i < integer_count ? PyLong_FromLongLong(integers[i]) : PyFloat_FromDouble(reals[i - integer_count]);
        if (!item || PyTuple_SetItem(result, i, item)) Py_CLEAR(result);
    }
    return result;
}

/* A contiguous, aligned buffer whose format starts with one of `formats`. The caller releases it. */
int take_buffer(PyObject *object, Py_buffer *view, const char *formats, size_t item_size, int writable)
{
    if (PyObject_GetBuffer(object, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (writable ? PyBUF_WRITABLE : 0))) return 0;
    int aligned = !view->len || (uintptr_t)view->buf % (item_size < 8 ? item_size : 8) == 0;
    if (view->format && view->format[0] && strchr(formats, view->format[0]) && (size_t)view->itemsize == item_size && aligned)
        return 1;
    PyBuffer_Release(view);
    PyErr_Format(PyExc_TypeError, "the kernel needs a buffer of format '%s' with %zu bytes an item", formats, item_size);
    return 0;
}

/* The group is the ignored body's id, and every category is set so that the mask alone decides. */
int take_filter(PyObject *mask, PyObject *ignored, cpShapeFilter *filter)
{
    *filter = (cpShapeFilter){PyLong_AsSize_t(ignored), ~0u, (unsigned int)PyLong_AsUnsignedLongMask(mask)};
    return !PyErr_Occurred();
}

static int take_plain_number(PyObject *object, double *number)
{
    int overflow = 0;
    if (PyFloat_Check(object)) *number = PyFloat_AsDouble(object);
    else if (PyLong_CheckExact(object)) *number = (double)PyLong_AsLongLongAndOverflow(object, &overflow);
    else return 0;
    return !overflow && fabs(*number) <= LIMIT;
}

/* A tuple of two plain numbers within the limit. Anything else is left for Python to convert or refuse. */
int take_plain_point(PyObject *object, Vec *point)
{
    return PyTuple_Check(object) && PyTuple_Size(object) == 2 &&
           take_plain_number(PyTuple_GetItem(object, 0), &point->x) &&
           take_plain_number(PyTuple_GetItem(object, 1), &point->y);
}

int is_open(const Kernel *kernel)
{
    if (kernel->space && kernel->table.obj) return 1;
    PyErr_SetString(PyExc_RuntimeError, "the kernel has no space");
    return 0;
}

cpBody *body_in(const Kernel *kernel, int64_t slot)
{
    const Row *rows = kernel->table.buf;
    if (slot >= 0 && (size_t)slot < row_count(kernel) && rows[slot].address) return (cpBody *)(uintptr_t)rows[slot].address;
    PyErr_Format(PyExc_IndexError, "slot %lld holds no body", (long long)slot);
    return NULL;
}

/* The piece that starts at a place in a buffer, if all of it is there. */
const Piece *piece_at(const double *numbers, size_t at, size_t size)
{
    const size_t header = sizeof(Piece) / sizeof(double);
    const Piece *piece = at < size && size - at >= header ? (const Piece *)(numbers + at) : NULL;
    if (piece && piece->corner_count >= 1 && piece->corner_count <= MAX_CORNERS && piece->rim_count >= 0 &&
        piece->core_count >= 1 && piece->size <= (double)(size - at) &&
        piece->size == header + 4 * piece->corner_count + 2 + 6 * piece->rim_count + 2 * piece->core_count)
        return piece;
    PyErr_SetString(PyExc_ValueError, "the buffer is not a list of pieces");
    return NULL;
}

static void keep_shape(cpShape *shape, void *shapes)
{
    cpShape **kept = list_push(shapes, sizeof shape);
    if (kept) *kept = shape;
}

/* Asks the broadphase once. Sets a Python error if memory runs out. */
int shapes_in(const Kernel *kernel, cpBB box, cpShapeFilter filter, List *shapes)
{
    shapes->count = 0;
    cpSpaceBBQuery(kernel->space, box, filter, keep_shape, shapes);
    if (shapes->failed) PyErr_NoMemory();
    return !shapes->failed;
}
