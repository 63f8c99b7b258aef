/* The Python type for one world. Only this folder knows Python, and `protocol.py` explains every method. */
#pragma once

#include "bindings/call.h"
#include "bindings/results.h"

typedef struct {
    PyObject_HEAD
    World world;
    Buffers tables;
    PyObject *models; /* By slot: the bytes that the colliders point into, or a dict of them by range of indices. */
    PyThread_type_lock step_lock; /* Held by a step that runs without the GIL. */
    int is_stepping;              /* The same, for a thread that has the GIL to ask cheaply. */
} Kernel;

/* Each method with its number of arguments. */
#define KERNEL_METHODS(X) \
    /* changes.c */ X(use_tables, 5) X(disturb, 1) X(reload, 1) X(wake_neighbours, 1) X(refilter, 0) \
    X(set_materials, 1) X(keep_apart, 3) X(joints_changed, 0) \
    /* pieces.c */ X(set_pieces, 4) X(share_pieces, 4) X(replace_pieces, 4) X(wake_near_pieces, 3) X(mark_disturbed, 1) \
    /* access.c */ X(edit, 4) X(read, 4) X(touching, 4) X(loaded_slots, 0) \
    /* characters.c */ X(character, 1) X(put_character, 3) X(skin_contacts_of, 1) \
    /* stepping.c */ X(step, 1) X(find_contacts, 0) \
    /* reports.c */ X(last_step, 0) X(owners_of, 3) X(contacts_of, 1) X(touches_of, 1) \
    /* sensing.c */ X(scan_from, 8) X(overlapping, 4) X(contact_forces, 4) X(rasterize, 2) X(touch_entries, 0) \
    /* saving.c */ X(save, 0) X(load, 1) \
    /* querying.c */ X(raycast, 4) X(raycast_all, 4) X(raycast_many, 5) X(scan, 6) X(scan_many, 7) X(near, 7) \
    X(sweep, 8)

/* A method may assume that it has that many arguments, that the kernel has its tables, that no step is running and that
 * the world's `failed` is 0. */
typedef PyObject *KernelMethod(Kernel *kernel, Call *call, Arguments arguments);

#define DECLARE_KERNEL_METHOD(name, argument_count) KernelMethod kernel_##name;
KERNEL_METHODS(DECLARE_KERNEL_METHOD)

/* An entry in a type's table of methods. */
#define FAST_METHOD(name, function) \
    {.ml_name = name, .ml_meth = (PyCFunction)(void (*)(void))function, .ml_flags = METH_FASTCALL},

/* Any new object may set the collector off, whose finalizers could change the world under a method that is reading it.
 */
INLINE PyObject *without_collector(KernelMethod *method, Kernel *kernel, Call *call, Arguments arguments)
{
    int was_on = PyGC_Disable();
    PyObject *result = method(kernel, call, arguments);
    if (was_on) {
        PyGC_Enable();
    }
    return result;
}

/* Bodies and contacts. A smaller step is over sooner than the GIL would come back from another thread. */
#define LARGE_STEP 400

INLINE int is_large_step(const World *world)
{
    return world->active.count + world->outdated.count + world->contacts.count >= LARGE_STEP;
}

PyObject *new_kernel_type(void);
int is_kernel(PyObject *object);
