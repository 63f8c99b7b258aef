/* Makes the Python values that methods return. Each function returns a new reference, or NULL with an exception. */
#pragma once

#include "bindings/call.h"

#define LENGTH_OF(array) ((int)(sizeof(array) / sizeof *(array)))

PyObject *tuple_of(const int64_t *integers, int integer_count, const double *reals, int real_count);
PyObject *tuple_from(PyObject **items, int count);
PyObject *appended(PyObject *list, PyObject *item);
PyObject *raise_failure(int failure);

/* Passes on a result, unless the world has failed at the work that led to it. */
INLINE PyObject *unless_failed(const World *world, PyObject *result)
{
    if (!world->failed) {
        return result;
    }
    Py_XDECREF(result);
    return raise_failure(world->failed);
}
