/* Makes and frees a kernel, and does what every one of its methods needs before and after. */
#include "bindings/kernel_type.h"

#include "dynamics/solver.h"

static PyObject *kernel_type; /* The module keeps it alive. */
static int has_wide_lanes;    /* Asked once, since the question traps in a virtual machine. */

static PyObject *new_kernel(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    if (!cpShapeFree) {
        return PyErr_Format(PyExc_RuntimeError, "the kernel needs pymunk's functions");
    }
    Kernel *kernel = (Kernel *)PyType_GenericAlloc(type, 0);
    if (!kernel) {
        return NULL;
    }
    kernel->world.solver.has_wide_lanes = has_wide_lanes;
    kernel->models = PyList_New(0);
    kernel->step_lock = PyThread_allocate_lock();
    if (!kernel->models || !kernel->step_lock) {
        Py_DECREF(kernel);
        return PyErr_NoMemory();
    }
    return (PyObject *)kernel;
}

static void free_kernel(Kernel *kernel)
{
    ASSERT(!kernel->is_stepping);
    PyTypeObject *type = Py_TYPE((PyObject *)kernel);
    free_world(&kernel->world);
    release_buffers(&kernel->tables);
    Py_XDECREF(kernel->models);
    if (kernel->step_lock) {
        PyThread_free_lock(kernel->step_lock);
    }
    PyObject_Free(kernel);
    Py_DECREF(type);
}

/* Lets a step on another thread finish. */
static void wait_for_step(Kernel *kernel)
{
    while (kernel->is_stepping) {
        Py_BEGIN_ALLOW_THREADS
        PyThread_acquire_lock(kernel->step_lock, WAIT_LOCK);
        PyThread_release_lock(kernel->step_lock);
        Py_END_ALLOW_THREADS
    }
}

INLINE PyObject *call_method(Kernel *kernel, Arguments arguments, Py_ssize_t given, KernelMethod *method, int wanted)
{
    Call call;
    begin_call(&call);
    wait_for_step(kernel);
    if (!kernel->world.settings && method != kernel_use_tables) {
        refuse(&call, PyExc_RuntimeError, "the kernel has no tables");
    }
    check_argument_count(&call, given, wanted);
    if (call.failed) {
        return NULL;
    }
    kernel->world.failed = 0;
    /* A step lets other threads run, and they must find the collector as they left it. */
    PyObject *result =
        method == kernel_step ? method(kernel, &call, arguments) : without_collector(method, kernel, &call, arguments);
    end_call(&call);
    ASSERT((result == NULL) == (PyErr_Occurred() != NULL));
    return result;
}

#define DEFINE_ENTRY_POINT(name, argument_count) \
    static PyObject *call_##name(Kernel *kernel, Arguments arguments, Py_ssize_t given) \
    { \
        return call_method(kernel, arguments, given, kernel_##name, argument_count); \
    }
KERNEL_METHODS(DEFINE_ENTRY_POINT)

#define LIST_ENTRY_POINT(name, argument_count) FAST_METHOD(#name, call_##name)
static PyMethodDef methods[] = {KERNEL_METHODS(LIST_ENTRY_POINT){0}};

static PyType_Slot type_slots[] = {
    {Py_tp_new, new_kernel},
    {Py_tp_dealloc, free_kernel},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec type_spec = {
    .name = "ecs_physics.engine.kernel._native.Kernel",
    .basicsize = sizeof(Kernel),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = type_slots,
};

PyObject *new_kernel_type(void)
{
    has_wide_lanes = has_four_lanes();
    kernel_type = PyType_FromSpec(&type_spec);
    return kernel_type;
}

int is_kernel(PyObject *object)
{
    return (PyObject *)Py_TYPE(object) == kernel_type;
}
