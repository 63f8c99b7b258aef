/* Finds the `__slots__` of classes, and makes many objects that have the same values in most of them. */
#include "bindings/fields.h"

/* Lists the `__slots__` of a class and its bases. Returns 0, with an exception, unless it is a plain Python class. */
int list_fields(PyObject *type, FieldList *list)
{
    int is_plain = PyType_Check(type) &&
                   PyType_GetSlot((PyTypeObject *)type, Py_tp_new) == PyType_GetSlot(&PyBaseObject_Type, Py_tp_new);
    list->count = 0;
    for (PyTypeObject *base = (PyTypeObject *)type; is_plain && base; base = PyType_GetSlot(base, Py_tp_base)) {
        const PyMemberDef *member = PyType_GetSlot(base, Py_tp_members);
        for (; is_plain && member && member->name; member++) {
            is_plain = member->type == T_OBJECT_EX && list->count < MOST_FIELDS;
            if (is_plain) {
                list->items[list->count++] = member;
            }
        }
    }
    if (!is_plain) {
        PyErr_SetString(PyExc_TypeError, "the kernel needs a plain class with __slots__");
    }
    return is_plain;
}

/* The field keeps a reference to the class. Returns 0, with an exception, if there is no such field. */
int find_field(PyObject *type, const char *name, Field *field)
{
    FieldList list;
    if (!list_fields(type, &list)) {
        return 0;
    }
    for (int i = 0; i < list.count; i++) {
        if (strcmp(list.items[i]->name, name) == 0) {
            *field = (Field){.type = (PyTypeObject *)Py_NewRef(type), .offset = list.items[i]->offset};
            return 1;
        }
    }
    PyErr_Format(PyExc_AttributeError, "%R has no slot %s", type, name);
    return 0;
}

/* The list must be that of the original's class. */
PyObject *clone_of(PyObject *original, const FieldList *list)
{
    PyObject *clone = PyType_GenericAlloc(Py_TYPE(original), 0);
    for (int i = 0; clone && i < list->count; i++) {
        Field field = {.type = Py_TYPE(original), .offset = list->items[i]->offset};
        *place_of_field(clone, field) = Py_XNewRef(*place_of_field(original, field));
    }
    return clone;
}

PyObject *make_clones(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    Call call;
    begin_call(&call);
    check_argument_count(&call, given, 2);
    int count = call.failed ? 0 : take_index(&call, arguments[1], INT32_MAX);
    FieldList list;
    if (call.failed || !list_fields((PyObject *)Py_TYPE(arguments[0]), &list)) {
        return NULL;
    }
    /* None of them can be garbage, and the collector would go through them all many times over. */
    int was_on = PyGC_Disable();
    PyObject *clones = PyList_New(count);
    for (int i = 0; clones && i < count; i++) {
        PyObject *clone = clone_of(arguments[0], &list);
        if (!clone || PyList_SetItem(clones, i, clone) < 0) {
            Py_CLEAR(clones);
        }
    }
    if (was_on) {
        PyGC_Enable();
    }
    return clones;
}

PyObject *fill_field(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    if (given != 3 || !PyList_Check(arguments[0]) || !PyList_Check(arguments[2])) {
        return PyErr_Format(PyExc_TypeError, "fill takes a list of objects, a name and a list of values");
    }
    PyObject *objects = arguments[0], *values = arguments[2];
    if (!PyList_Size(objects)) {
        return NONE;
    }
    const char *name = PyUnicode_AsUTF8AndSize(arguments[1], NULL);
    Field field;
    if (!name || !find_field((PyObject *)Py_TYPE(PyList_GetItem(objects, 0)), name, &field)) {
        return NULL;
    }
    int is_fine = 1;
    for (Py_ssize_t i = 0; is_fine && i < PyList_Size(objects); i++) {
        PyObject *object = PyList_GetItem(objects, i), *value = PyList_GetItem(values, i);
        is_fine = value && Py_TYPE(object) == field.type && set_field(object, field, Py_NewRef(value));
    }
    Py_DECREF(field.type);
    return is_fine ? NONE : PyErr_Format(PyExc_ValueError, "the objects must be of one class, and have a value each");
}
