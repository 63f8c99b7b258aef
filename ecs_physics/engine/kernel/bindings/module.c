/* The module `_native`, and the hand-over of pymunk's functions. */
#include "bindings/batch_type.h"
#include "bindings/fields.h"
#include "bindings/kernel_type.h"
#include "dynamics/solver.h"

/* A line for each signature, size and offset in `collision/chipmunk.h`, for Python to compare with pymunk's. */
static PyObject *assumptions(PyObject *module, PyObject *unused)
{
#define SIGNATURE(result, name, arguments) "function;" #name ";" #result "(*)" #arguments "\n"
#define SIZE(type) "size;" #type ";%zu\n"
#define OFFSET(type, field) "offset;" #type "." #field ";%zu\n"
#define SIZE_VALUE(type) , sizeof(type)
#define OFFSET_VALUE(type, field) , offsetof(type, field)
    const char *format = CP_FUNCTIONS(SIGNATURE) CP_STRUCTS(SIZE) CP_FIELDS(OFFSET);
    return PyUnicode_FromFormat(format CP_STRUCTS(SIZE_VALUE) CP_FIELDS(OFFSET_VALUE));
}

/* Returns NULL if there is an exception, whether it has raised that or found it. */
static void *address_in(PyObject *addresses, const char *name)
{
    PyObject *number = PyErr_Occurred() ? NULL : PyMapping_GetItemString(addresses, name);
    if (!number) {
        return NULL;
    }
    void *address = PyLong_AsVoidPtr(number);
    Py_DECREF(number);
    if (!address && !PyErr_Occurred()) {
        PyErr_Format(PyExc_ValueError, "%s has no address", name);
    }
    return address;
}

/* Takes the addresses of all of pymunk's functions by name, or of none. */
static PyObject *bind_functions(PyObject *module, PyObject *addresses)
{
#define LOOK_UP(result, name, arguments) void *address_of_##name = address_in(addresses, #name);
#define BIND(result, name, arguments) name = (result (*) arguments)address_of_##name;
    CP_FUNCTIONS(LOOK_UP)
    if (PyErr_Occurred()) {
        return NULL;
    }
    CP_FUNCTIONS(BIND)
    return NONE;
}

static PyObject *fingerprint(PyObject *module, PyObject *unused)
{
    return PyLong_FromUnsignedLong(LAYOUT_FINGERPRINT);
}

static PyObject *lane_count(PyObject *module, PyObject *unused)
{
    return PyLong_FromLong(has_four_lanes() ? 4 : 2);
}

#define FAST_FUNCTION(name, function) \
    {.ml_name = name, .ml_meth = (PyCFunction)(void (*)(void))function, .ml_flags = METH_FASTCALL}

static PyMethodDef functions[] = {
    {.ml_name = "assumptions", .ml_meth = assumptions, .ml_flags = METH_NOARGS},
    {.ml_name = "bind", .ml_meth = bind_functions, .ml_flags = METH_O},
    {.ml_name = "fingerprint", .ml_meth = fingerprint, .ml_flags = METH_NOARGS},
    {.ml_name = "lane_count", .ml_meth = lane_count, .ml_flags = METH_NOARGS},
    FAST_FUNCTION("clones", make_clones),
    FAST_FUNCTION("fill", fill_field),
    FAST_FUNCTION("reader", make_reader),
    FAST_FUNCTION("describe_bodies", describe_bodies),
    FAST_FUNCTION("describe_queries", describe_queries),
    FAST_FUNCTION("ray_hit", ray_hit),
    FAST_FUNCTION("cast_hit", cast_hit),
    FAST_FUNCTION("describe_steps", describe_steps),
    {.ml_name = "step_quietly", .ml_meth = step_quietly, .ml_flags = METH_O},
    {0},
};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "_native",
    .m_size = -1,
    .m_methods = functions,
};

/* It takes over the reference to the type, which may be NULL after an exception. */
static int add_type(PyObject *module, const char *name, PyObject *type)
{
    int is_added = PyModule_AddObjectRef(module, name, type) == 0;
    Py_XDECREF(type);
    return is_added;
}

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (!module) {
        return NULL;
    }
    if (!add_type(module, "Kernel", new_kernel_type()) || !add_type(module, "Copies", new_batch_type())) {
        Py_CLEAR(module);
    }
    return module;
}
