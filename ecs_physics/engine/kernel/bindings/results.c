/* Tuples, lists and exceptions. A function that is given references takes them over, even if it fails. */
#include "bindings/results.h"

/* The integers and then the reals. */
PyObject *tuple_of(const int64_t *integers, int integer_count, const double *reals, int real_count)
{
    PyObject *tuple = PyTuple_New(integer_count + real_count);
    if (!tuple) {
        return NULL;
    }
    for (int i = 0; i < integer_count + real_count; i++) {
        PyObject *item =
            i < integer_count ? PyLong_FromLongLong(integers[i]) : PyFloat_FromDouble(reals[i - integer_count]);
        if (!item) {
            Py_DECREF(tuple);
            return NULL;
        }
        PyTuple_SetItem(tuple, i, item);
    }
    PyObject_GC_UnTrack(tuple); /* Numbers make no cycles, so the collector need not look. */
    return tuple;
}

/* Any of the items may be NULL, after an exception. */
PyObject *tuple_from(PyObject **items, int count)
{
    int is_complete = 1;
    for (int i = 0; i < count; i++) {
        is_complete &= items[i] != NULL;
    }
    PyObject *tuple = is_complete ? PyTuple_New(count) : NULL;
    for (int i = 0; i < count; i++) {
        if (tuple) {
            PyTuple_SetItem(tuple, i, items[i]);
        } else {
            Py_XDECREF(items[i]);
        }
    }
    return tuple;
}

/* The list with one more item. The item may be NULL, after an exception. */
PyObject *appended(PyObject *list, PyObject *item)
{
    ASSERT(list);
    if (!item || PyList_Append(list, item) < 0) {
        Py_CLEAR(list);
    }
    Py_XDECREF(item);
    return list;
}

/* Raises the exception for a value of a world's `failed`. */
PyObject *raise_failure(int failure)
{
    ASSERT(failure);
    if (failure == TOO_MANY_PAIRS) {
        PyErr_SetNone(PyExc_OverflowError);
        return NULL;
    }
    return PyErr_NoMemory();
}
