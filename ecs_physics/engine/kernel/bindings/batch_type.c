/* Makes and frees a batch, and does what every one of its methods needs before and after. */
#include "bindings/batch_type.h"

#include "bindings/kernel_type.h"

#define CONSTRUCTOR_ARGUMENTS 10

static size_t take_count(Call *call, PyObject *object, int least)
{
    int64_t count = take_integer(call, object);
    if (count < least || count > INT32_MAX) {
        refuse(call, PyExc_ValueError, "the batch's sizes are out of range");
        return 0;
    }
    return (size_t)count;
}

/* The constructor's arguments. */
static Copies take_tables(Call *call, Arguments arguments)
{
    size_t count = take_count(call, arguments[0], 1);
    size_t movers = take_count(call, arguments[1], 0);
    size_t joints = take_count(call, arguments[2], 0);
    Items columns = take_items(call, arguments[4], sizeof(int64_t), READABLE);
    return (Copies){
        .count = count,
        .mover_count = (int)movers,
        .joint_count = (int)joints,
        .slots = take_array(call, arguments[3], sizeof(int64_t), movers, READABLE),
        .columns = columns.data,
        .slot_count = columns.count,
        .settings = take_array(call, arguments[5], sizeof(WorldRow), count, WRITABLE),
        .bodies = take_array(call, arguments[6], sizeof(BodyRow), count * movers, WRITABLE),
        .joints = take_array(call, arguments[7], sizeof(JointRow), count * joints, WRITABLE),
        .constraints =
            take_array(call, arguments[8], MOST_CONSTRAINTS * sizeof(ConstraintRow), count * joints, WRITABLE),
        .traits = take_array(call, arguments[9], sizeof(Traits), count * movers, READABLE),
    };
}

static PyObject *make_batch(PyTypeObject *type, Call *call, Arguments arguments)
{
    Copies copies = take_tables(call, arguments);
    Batch *batch = call->failed ? NULL : (Batch *)PyType_GenericAlloc(type, 0);
    if (!batch) {
        return NULL;
    }
    keep_buffers(call, &batch->tables);
    batch->copies = copies;
    batch->copies.copies = calloc(copies.count, sizeof(Copy));
    batch->kernels = PyList_New(0);
    batch->models = PyList_New(0);
    if (!batch->copies.copies || !batch->kernels || !batch->models) {
        Py_DECREF(batch);
        return PyErr_NoMemory();
    }
    return (PyObject *)batch;
}

static PyObject *new_batch(PyTypeObject *type, PyObject *tuple, PyObject *keywords)
{
    Call call;
    begin_call(&call);
    check_argument_count(&call, PyTuple_Size(tuple), CONSTRUCTOR_ARGUMENTS);
    if (call.failed) {
        return NULL;
    }
    PyObject *arguments[CONSTRUCTOR_ARGUMENTS];
    for (int i = 0; i < CONSTRUCTOR_ARGUMENTS; i++) {
        arguments[i] = PyTuple_GetItem(tuple, i);
    }
    PyObject *batch = make_batch(type, &call, arguments);
    end_call(&call);
    return batch;
}

static void free_batch(Batch *batch)
{
    ASSERT(!batch->is_busy);
    PyTypeObject *type = Py_TYPE((PyObject *)batch);
    Py_XDECREF(batch->kernels);
    Py_XDECREF(batch->models);
    free_copies(&batch->copies);
    release_buffers(&batch->tables);
    release_buffers(&batch->fixture_tables);
    PyObject_Free(batch);
    Py_DECREF(type);
}

INLINE PyObject *call_method(Batch *batch, Arguments arguments, Py_ssize_t given, BatchMethod *method, int wanted)
{
    Call call;
    begin_call(&call);
    if (batch->is_busy) {
        refuse(&call, PyExc_RuntimeError, "the batch is in use by another thread");
    }
    if (!batch->copies.workspaces.count && method != batch_add_workspace) {
        refuse(&call, PyExc_ValueError, "the batch has no workspace");
    }
    check_argument_count(&call, given, wanted);
    if (call.failed) {
        return NULL;
    }
    PyObject *result = method(batch, &call, arguments);
    end_call(&call);
    ASSERT((result == NULL) == (PyErr_Occurred() != NULL));
    return result;
}

#define DEFINE_ENTRY_POINT(name, argument_count) \
    static PyObject *call_##name(Batch *batch, Arguments arguments, Py_ssize_t given) \
    { \
        return call_method(batch, arguments, given, batch_##name, argument_count); \
    }
BATCH_METHODS(DEFINE_ENTRY_POINT)

#define LIST_ENTRY_POINT(name, argument_count) FAST_METHOD(#name, call_##name)
static PyMethodDef methods[] = {BATCH_METHODS(LIST_ENTRY_POINT){0}};

static PyType_Slot type_slots[] = {
    {Py_tp_new, new_batch},
    {Py_tp_dealloc, free_batch},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec type_spec = {
    .name = "ecs_physics.engine.kernel._native.Copies",
    .basicsize = sizeof(Batch),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = type_slots,
};

PyObject *new_batch_type(void)
{
    return PyType_FromSpec(&type_spec);
}
