/* Reads and writes the `__slots__` of the library's Python objects where they lie.
 *
 * A few calls, such as reading a position, take so little work that Python's own share would be most of it. They have
 * a short way in C, which handles the usual case. The Python beside each is its reference, and handles all cases. */
#pragma once

#include "bindings/call.h"

#include <structmember.h>

/* One of a class's `__slots__`. */
typedef struct {
    PyTypeObject *type;
    Py_ssize_t offset;
} Field;

#define MOST_FIELDS 64

typedef struct {
    const PyMemberDef *items[MOST_FIELDS];
    int count;
} FieldList;

int list_fields(PyObject *type, FieldList *list);
PyObject *clone_of(PyObject *original, const FieldList *list);
int find_field(PyObject *type, const char *name, Field *field);

INLINE PyObject **place_of_field(PyObject *object, Field field)
{
    return (PyObject **)((char *)object + field.offset);
}

/* A borrowed reference, or NULL with no exception if the object is NULL or of another class, or the field is unset. */
INLINE PyObject *get_field(PyObject *object, Field field)
{
    return object && field.type && PyObject_TypeCheck(object, field.type) ? *place_of_field(object, field) : NULL;
}

/* It takes over the reference to the value, which may be NULL after an exception. Returns whether it is not. */
INLINE int set_field(PyObject *object, Field field, PyObject *value)
{
    ASSERT(PyObject_TypeCheck(object, field.type));
    PyObject *old = *place_of_field(object, field);
    *place_of_field(object, field) = value;
    Py_XDECREF(old);
    return value != NULL;
}

/* The module's functions, which `engine/quick.py` explains. */
typedef PyObject *ModuleFunction(PyObject *module, Arguments arguments, Py_ssize_t given);
ModuleFunction make_clones, fill_field, describe_bodies, make_reader, describe_queries, ray_hit, cast_hit,
    describe_steps;
PyObject *step_quietly(PyObject *module, PyObject *parts);

/* readers.c: from a `Body` to its `BodyState` and back, and on to its `Rigid`. */
typedef struct {
    Field state, handle, rigid, kernel, slot, space;
} BodyFields;

extern BodyFields body_fields;
