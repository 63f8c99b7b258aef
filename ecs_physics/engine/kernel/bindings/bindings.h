/* The kernel's Python type. Only this folder knows Python, and `protocol.py` explains every method. */
#pragma once

#include <Python.h>

#include "queries/contact_lists.h"
#include "queries/queries.h"

/* From Python 3.12 on these macros take no reference, which would kill 3.11 under a kernel that was built there. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#define NONE Py_NewRef(Py_None)

enum { SETTINGS, MATRIX, BODIES, JOINTS, CONSTRAINTS, TABLE_COUNT };

typedef struct {
    PyObject_HEAD
    World world;
    Py_buffer tables[TABLE_COUNT];
    PyObject *models; /* By slot: the bytes that the colliders point into, or a dict of them by range of indices. */
    PyThread_type_lock busy; /* Held by a step that runs without the GIL. */
    int is_busy;
} Kernel;

/* A method's arguments. */
typedef struct {
    PyObject *const *items;
    Py_ssize_t count;
} Arguments;

/* arguments.c */
int refuse(const char *cause);
int has_count(Arguments arguments, Py_ssize_t count);
int parse(Kernel *kernel, Arguments arguments, const char *format, ...);
int take_buffer(PyObject *object, Py_buffer *view, size_t item_size, int writable);
int take_array(PyObject *object, Py_buffer *view, size_t item_size, size_t count, int writable);
int take_vector(PyObject *object, Vec *vector);
int take_slots(const World *world, PyObject *object, Py_buffer *view);
int take_plain_point(PyObject *object, Vec *point);
int count_pieces(PyObject *bytes, const PieceRow **first);
PyObject *tuple_of(const int64_t *integers, int integer_count, const double *reals, int real_count);
int append_new(PyObject *list, PyObject *item);
PyObject *unless_failed(World *world, PyObject *result);

/* saving.c */
typedef struct {
    int64_t bodies, joints, contacts, resting, touches;
} Counts;

/* The parts of a block of saved state, in their order. */
typedef struct {
    Counts *counts;
    WorldRow *settings;
    int64_t *slots;
    BodyRow *bodies;
    JointRow *joints;
    ConstraintRow *constraints;
    ContactRow *contacts, *resting;
    TouchRow *touches;
} Block;

int take_block(const World *world, PyObject *bytes, Block *block);
int are_touches(const World *world, const TouchRow *touches, size_t count);

/* batches.c */
int add_copies_type(PyObject *module, PyObject *kernel_type);

#define METHODS(X) \
    X(use_tables) X(set_pieces) X(replace_pieces) X(wake_near_pieces) X(mark_disturbed) \
    X(edit) X(read) X(touching) X(loaded_slots) X(disturb) X(reload) X(wake_neighbours) X(refilter) X(keep_apart) X(joints_changed) \
    X(step) X(last_step) X(find_contacts) X(save) X(load) X(contacts_of) X(touches_of) \
    X(top_speed) X(raycast) X(raycast_all) X(raycast_many) X(scan) X(scan_many) X(near) X(sweep)
#define METHOD(name) PyObject *kernel_##name(Kernel *kernel, PyObject *const *items, Py_ssize_t count)
#define ARGUMENTS ((Arguments){items, count})
typedef PyObject *Method(Kernel *, PyObject *const *, Py_ssize_t);

/* Any new object may set the collector off, whose finalizers could change the world under a method that is reading it.
 */
static inline PyObject *without_collector(Method *method, Kernel *kernel, PyObject *const *items, Py_ssize_t count)
{
    int was_on = PyGC_Disable();
    PyObject *result = method(kernel, items, count);
    if (was_on) {
        PyGC_Enable();
    }
    return result;
}

#define DECLARE_METHOD(name) METHOD(name);
METHODS(DECLARE_METHOD)
