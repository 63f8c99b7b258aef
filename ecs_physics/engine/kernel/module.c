/* The module, its one type, and the hand-over of pymunk's functions. */
#include <stddef.h>

#include "kernel.h"

#define CP_DEFINE(result, name, arguments) result (*name) arguments;
CP_FUNCTIONS(CP_DEFINE)

static int bound;

static PyObject *assumptions(PyObject *module, PyObject *unused)
{
#define SIGNATURE(result, name, arguments) "function;" #name ";" #result "(*)" #arguments "\n"
#define SIZE(type) "size;" #type ";%zu\n"
#define OFFSET(type, field) "offset;" #type "." #field ";%zu\n"
#define CONSTANT(name) "constant;" #name ";%d\n"
#define SIZE_VALUE(type) , sizeof(type)
#define OFFSET_VALUE(type, field) , offsetof(type, field)
#define CONSTANT_VALUE(name) , (int)name
    return PyUnicode_FromFormat(CP_FUNCTIONS(SIGNATURE) CP_STRUCTS(SIZE) CP_FIELDS(OFFSET) CP_CONSTANTS(CONSTANT)
                                CP_STRUCTS(SIZE_VALUE) CP_FIELDS(OFFSET_VALUE) CP_CONSTANTS(CONSTANT_VALUE));
}

static void *address_in(PyObject *addresses, const char *name)
{
    PyObject *number = PyMapping_GetItemString(addresses, name);
    void *address = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
    if (!address && !PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "%s has no address", name);
    return address;
}

static PyObject *bind_functions(PyObject *module, PyObject *addresses)
{
    void *address;
#define BIND(result, name, arguments) \
    if (!(address = address_in(addresses, #name))) return NULL; \
    name = (result (*) arguments)address;
    CP_FUNCTIONS(BIND)
    bound = 1;
    Py_RETURN_NONE;
}

static void release(Kernel *kernel)
{
    kernel->space = NULL;
    if (kernel->table.obj) PyBuffer_Release(&kernel->table);
    Py_CLEAR(kernel->judge);
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    unsigned long long space;
    double bounce_threshold;
    PyObject *judge;
    if (!PyArg_ParseTuple(arguments, "KdO", &space, &bounce_threshold, &judge)) return NULL;
    if (!bound || !space) return PyErr_Format(PyExc_RuntimeError, "the kernel needs pymunk's functions and a space");
    Kernel *kernel = (Kernel *)PyType_GenericAlloc(type, 0);
    if (!kernel) return NULL;
    kernel->space = (cpSpace *)(uintptr_t)space;
    kernel->bounce_threshold = bounce_threshold;
    kernel->judge = Py_NewRef(judge);
    cpSpaceSetUserData(kernel->space, kernel);
    hook_contacts(kernel);
    return (PyObject *)kernel;
}

static void kernel_free(Kernel *kernel)
{
    PyTypeObject *type = Py_TYPE((PyObject *)kernel);
    release(kernel);
    free(kernel->moved.items);
    free(kernel->began.items);
    free(kernel->ended.items);
    PyObject_Free(kernel);
    Py_DECREF(type);
}

static PyObject *kernel_close(Kernel *kernel, PyObject *unused)
{
    release(kernel);
    Py_RETURN_NONE;
}

static PyObject *kernel_use_table(Kernel *kernel, PyObject *rows)
{
    Py_buffer table;
    if (!take_buffer(rows, &table, "T", sizeof(Row), 1)) return NULL;
    if (kernel->table.obj) PyBuffer_Release(&kernel->table);
    kernel->table = table;
    Py_RETURN_NONE;
}

#define ENTRY(name, convention) {#name, (PyCFunction)(void (*)(void))kernel_##name, convention, NULL}
static PyMethodDef kernel_methods[] = {
    ENTRY(close, METH_NOARGS), ENTRY(use_table, METH_O),
    ENTRY(create_body, METH_VARARGS), ENTRY(create_shapes, METH_VARARGS), ENTRY(tally, METH_VARARGS),
    ENTRY(adopt, METH_VARARGS), ENTRY(step, METH_VARARGS), ENTRY(gather, METH_VARARGS), ENTRY(scatter, METH_VARARGS),
    ENTRY(save_contacts, METH_NOARGS), ENTRY(load_contacts, METH_VARARGS),
    ENTRY(raycast, METH_FASTCALL), ENTRY(raycast_all, METH_VARARGS), ENTRY(raycast_many, METH_VARARGS),
    ENTRY(scan, METH_VARARGS), ENTRY(sweep, METH_VARARGS), ENTRY(near, METH_VARARGS),
    {NULL},
};

static PyType_Slot kernel_slots[] = {
    {Py_tp_new, kernel_new}, {Py_tp_dealloc, kernel_free}, {Py_tp_methods, kernel_methods}, {0},
};
static PyType_Spec kernel_spec = {"ecs_physics.engine.kernel._native.Kernel", sizeof(Kernel), 0, Py_TPFLAGS_DEFAULT, kernel_slots};

static PyMethodDef module_methods[] = {
    {"assumptions", assumptions, METH_NOARGS, NULL}, {"bind", bind_functions, METH_O, NULL}, {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, module_methods};

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    PyObject *type = module ? PyType_FromSpec(&kernel_spec) : NULL;
    if (!type || PyModule_AddObjectRef(module, "Kernel", type)) Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
