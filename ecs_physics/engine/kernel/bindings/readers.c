/* The short way from a `Body` to its pose and its speeds. See `fields.h`. */
#include "access/readings.h"
#include "bindings/fields.h"
#include "bindings/kernel_type.h"

BodyFields body_fields;
static PyTypeObject *vector_type;
static PyObject *alpha_name;

PyObject *describe_bodies(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    if (given != 4 || !PyType_Check(arguments[3]) || !PyType_IsSubtype((PyTypeObject *)arguments[3], &PyTuple_Type)) {
        return PyErr_Format(PyExc_TypeError, "describe_bodies takes four classes, of which the last is a tuple");
    }
    PyObject *body = arguments[0], *state = arguments[1], *rigid = arguments[2];
    BodyFields found;
    int has_all = find_field(body, "_state", &found.state) && find_field(state, "handle", &found.handle) &&
                  find_field(state, "rigid", &found.rigid) && find_field(rigid, "kernel", &found.kernel) &&
                  find_field(rigid, "slot", &found.slot) && find_field(rigid, "space", &found.space);
    if (!has_all || !(alpha_name = PyUnicode_InternFromString("alpha"))) {
        return NULL;
    }
    body_fields = found;
    vector_type = (PyTypeObject *)Py_NewRef(arguments[3]);
    return NONE;
}

static PyObject *vector_to_python(Vec vector)
{
    /* From Python 3.14 on a tuple keeps its hash, which only the constructor can mark as unknown. */
    if (Py_Version >= 0x030E0000) {
        PyObject *arguments = Py_BuildValue("((dd))", vector.x, vector.y);
        newfunc new_tuple = PyType_GetSlot(&PyTuple_Type, Py_tp_new);
        PyObject *made = arguments ? new_tuple(vector_type, arguments, NULL) : NULL;
        Py_XDECREF(arguments);
        return made;
    }
    PyObject *made = PyType_GenericAlloc(vector_type, 2);
    for (int i = 0; made && i < 2; i++) {
        PyObject *number = PyFloat_FromDouble(i ? vector.y : vector.x);
        if (!number || PyTuple_SetItem(made, i, number) < 0) {
            Py_CLEAR(made);
        }
    }
    return made;
}

/* The row of a live body, or NULL with no exception. It is NULL too while a step runs on another thread. */
INLINE const BodyRow *row_of(PyObject *rigid, const World **world)
{
    PyObject *kernel = get_field(rigid, body_fields.kernel), *number = get_field(rigid, body_fields.slot);
    if (!kernel || !is_kernel(kernel) || !number || !PyLong_CheckExact(number)) {
        return NULL;
    }
    int overflow;
    long slot = PyLong_AsLongAndOverflow(number, &overflow);
    *world = &((Kernel *)kernel)->world;
    int is_readable = slot >= 0 && slot < (*world)->slot_count && !((Kernel *)kernel)->is_stepping;
    return is_readable ? &(*world)->bodies[slot] : NULL;
}

INLINE PyObject *rigid_of(PyObject *body)
{
    return get_field(get_field(body, body_fields.state), body_fields.rigid);
}

/* Each reader's `self` is the Python getter, which takes over for a body that is not alive. */
#define DEFINE_READER(name, to_python) \
    static PyObject *read_##name(PyObject *getter, PyObject *body) \
    { \
        const World *world; \
        const BodyRow *row = row_of(rigid_of(body), &world); \
        return row ? to_python(row->name) : PyObject_CallFunctionObjArgs(getter, body, NULL); \
    }
DEFINE_READER(position, vector_to_python)
DEFINE_READER(angle, PyFloat_FromDouble)
DEFINE_READER(velocity, vector_to_python)
DEFINE_READER(spin, PyFloat_FromDouble)

static PyObject *read_blended(PyObject *getter, PyObject *body, int kind)
{
    PyObject *space = get_field(rigid_of(body), body_fields.space);
    PyObject *alpha = space ? PyObject_GetAttr(space, alpha_name) : NONE;
    if (!alpha) {
        return NULL;
    }
    const World *world = NULL;
    const BodyRow *row = PyFloat_Check(alpha) ? row_of(rigid_of(body), &world) : NULL;
    Vec share = vec(row ? PyFloat_AsDouble(alpha) : 0, 0);
    Py_DECREF(alpha);
    if (!row) {
        return PyObject_CallFunctionObjArgs(getter, body, NULL);
    }
    Rows rows = rows_of_world(world);
    int64_t slot = row - world->bodies;
    double numbers[MOST_VALUES];
    read_members(&rows, kind, (Members){.slots = &slot, .count = 1}, share, numbers);
    return WIDTHS[kind] == 2 ? vector_to_python(vec(numbers[0], numbers[1])) : PyFloat_FromDouble(numbers[0]);
}

static PyObject *read_blended_position(PyObject *getter, PyObject *body)
{
    return read_blended(getter, body, READ_BLENDED_POSITION);
}

static PyObject *read_blended_angle(PyObject *getter, PyObject *body)
{
    return read_blended(getter, body, READ_BLENDED_ANGLE);
}

static PyMethodDef readers[] = {
    {.ml_name = "position", .ml_meth = read_position, .ml_flags = METH_O},
    {.ml_name = "angle", .ml_meth = read_angle, .ml_flags = METH_O},
    {.ml_name = "velocity", .ml_meth = read_velocity, .ml_flags = METH_O},
    {.ml_name = "angular_velocity", .ml_meth = read_spin, .ml_flags = METH_O},
    {.ml_name = "render_position", .ml_meth = read_blended_position, .ml_flags = METH_O},
    {.ml_name = "render_angle", .ml_meth = read_blended_angle, .ml_flags = METH_O},
};

PyObject *make_reader(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    for (int i = 0; given == 2 && PyUnicode_Check(arguments[0]) && i < LENGTH_OF(readers); i++) {
        if (PyUnicode_CompareWithASCIIString(arguments[0], readers[i].ml_name) == 0) {
            return PyCFunction_NewEx(&readers[i], arguments[1], NULL);
        }
    }
    return PyErr_Format(PyExc_ValueError, "reader takes the name of a property that the kernel reads, and its getter");
}
