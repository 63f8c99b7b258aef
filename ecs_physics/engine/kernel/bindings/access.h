/* Takes the arguments of an edit or a reading from Python, for a world and for a batch alike. */
#pragma once

#include "bindings/bindings.h"

#include "access/edits.h"
#include "access/readings.h"

/* How many slots there are. A batch also has copies, which are the first axis of each array. */
typedef struct {
    size_t bodies, joints, copies;
    int is_batch;
} Extent;

/* The memory that a call's arguments point into. It starts with no views, and `release_held` ends it. */
typedef struct {
    Py_buffer views[4];
    int view_count;
    int64_t only_slot;
    double numbers[2][3];
} Held;

typedef struct {
    int kind;
    Members members;
    Vec argument;
    double *numbers;
} Reading;

typedef enum { FAILED, TAKEN, MISSHAPEN } Taking;

Taking take_edit(Arguments arguments, Extent extent, Held *held, Edit *edit);
int take_reading(Arguments arguments, Extent extent, Held *held, Reading *reading);
int take_members(PyObject *object, size_t slot_count, Held *held, Members *members);
void *take_output(PyObject *object, size_t item_size, size_t count, Held *held);
void release_held(Held *held);
