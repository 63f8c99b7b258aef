/* The module, the kernel's type, and the hand-over of pymunk's functions. */
#include "bindings/bindings.h"

#include "dynamics/solver.h"

static PyObject *assumptions(PyObject *module, PyObject *unused)
{
#define SIGNATURE(result, name, arguments) "function;" #name ";" #result "(*)" #arguments "\n"
#define SIZE(type) "size;" #type ";%zu\n"
#define OFFSET(type, field) "offset;" #type "." #field ";%zu\n"
#define SIZE_VALUE(type) , sizeof(type)
#define OFFSET_VALUE(type, field) , offsetof(type, field)
    return PyUnicode_FromFormat(CP_FUNCTIONS(SIGNATURE) CP_STRUCTS(SIZE) CP_FIELDS(OFFSET) CP_STRUCTS(SIZE_VALUE)
                                    CP_FIELDS(OFFSET_VALUE));
}

static void *address_in(PyObject *addresses, const char *name)
{
    PyObject *number = PyMapping_GetItemString(addresses, name);
    void *address = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
    if (!address && !PyErr_Occurred()) {
        PyErr_Format(PyExc_ValueError, "%s has no address", name);
    }
    return address;
}

static PyObject *bind_functions(PyObject *module, PyObject *addresses)
{
    void *address;
#define BIND(result, name, arguments) \
    if (!(address = address_in(addresses, #name))) return NULL; \
    name = (result (*) arguments)address;
    CP_FUNCTIONS(BIND)
    return NONE;
}

static PyObject *fingerprint(PyObject *module, PyObject *unused)
{
    return PyLong_FromUnsignedLong(LAYOUT_FINGERPRINT);
}

/* Asked once, since the question traps in a virtual machine. */
static int lanes;

static PyObject *lane_count(PyObject *module, PyObject *unused)
{
    return PyLong_FromLong(lanes);
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    if (!cpShapeFree) {
        return PyErr_Format(PyExc_RuntimeError, "the kernel needs pymunk's functions");
    }
    Kernel *kernel = (Kernel *)PyType_GenericAlloc(type, 0);
    if (kernel && !(kernel->models = PyList_New(0))) {
        Py_CLEAR(kernel);
    }
    if (kernel && !(kernel->busy = PyThread_allocate_lock())) {
        Py_DECREF(kernel);
        return PyErr_NoMemory();
    }
    if (kernel) {
        kernel->world.solver.has_wide_lanes = lanes == 4;
    }
    return (PyObject *)kernel;
}

static void kernel_free(Kernel *kernel)
{
    PyTypeObject *type = Py_TYPE((PyObject *)kernel);
    free_world(&kernel->world);
    for (Py_buffer *view = kernel->tables; view < kernel->tables + TABLE_COUNT; view++) {
        if (view->obj) {
            PyBuffer_Release(view);
        }
    }
    Py_XDECREF(kernel->models);
    if (kernel->busy) {
        PyThread_free_lock(kernel->busy);
    }
    PyObject_Free(kernel);
    Py_DECREF(type);
}

/* Lets a step on another thread finish. */
static void wait_for_step(Kernel *kernel)
{
    while (kernel->is_busy) {
        Py_BEGIN_ALLOW_THREADS
        PyThread_acquire_lock(kernel->busy, WAIT_LOCK);
        PyThread_release_lock(kernel->busy);
        Py_END_ALLOW_THREADS
    }
}

/* A step lets other threads run, and they must find the collector as they left it. */
#define GUARDED(name) \
    static PyObject *guarded_##name(Kernel *kernel, PyObject *const *items, Py_ssize_t count) \
    { \
        Method *method = kernel_##name; \
        wait_for_step(kernel); \
        return method == kernel_step ? method(kernel, items, count) : without_collector(method, kernel, items, count); \
    }
METHODS(GUARDED)

#define ENTRY(name) {#name, (PyCFunction)(void (*)(void))guarded_##name, METH_FASTCALL, NULL},
static PyMethodDef kernel_methods[] = {METHODS(ENTRY){NULL}};
static PyType_Slot kernel_slots[] = {
    {Py_tp_new, kernel_new}, {Py_tp_dealloc, kernel_free}, {Py_tp_methods, kernel_methods}, {0}};
static PyType_Spec kernel_spec = {"ecs_physics.engine.kernel._native.Kernel", sizeof(Kernel), 0, Py_TPFLAGS_DEFAULT,
                                  kernel_slots};

static PyMethodDef module_methods[] = {
    {"assumptions", assumptions, METH_NOARGS, NULL},
    {"bind", bind_functions, METH_O, NULL},
    {"fingerprint", fingerprint, METH_NOARGS, NULL},
    {"lane_count", lane_count, METH_NOARGS, NULL},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, module_methods};

PyMODINIT_FUNC PyInit__native(void)
{
    lanes = has_four_lanes() ? 4 : 2;
    PyObject *module = PyModule_Create(&definition);
    PyObject *type = module ? PyType_FromSpec(&kernel_spec) : NULL;
    if (!type || PyModule_AddObjectRef(module, "Kernel", type) || !add_copies_type(module, type)) {
        Py_CLEAR(module);
    }
    Py_XDECREF(type);
    return module;
}
