/* The Python type for the copies in a batch. `Copies` in `protocol.py` explains every method. */
#pragma once

#include "bindings/call.h"

#include "batch/copies.h"
#include "bindings/threads.h"

typedef struct {
    PyObject_HEAD
    Copies copies;
    Buffers tables, fixture_tables;
    PyObject *kernels; /* Keeps the workspaces alive. */
    PyObject *models;  /* By a form's number, the bytes that it points into. */
    int is_busy;       /* A call is running without the GIL. */
} Batch;

/* Each method with its number of arguments. */
#define BATCH_METHODS(X) \
    /* batch_state.c */ X(add_workspace, 1) X(use_fixtures, 3) X(load, 2) X(copy_from, 2) X(enter, 1) X(leave, 1) \
    /* batch_forms.c */ X(set_form, 4) X(drop_form, 1) X(chain_pieces, 2) X(grid_pieces, 6) \
    /* batch_jobs.c */ X(step, 7) \
    /* sensing.c */ X(scan_from, 10) X(overlapping, 6) X(contact_forces, 6) X(rasterize, 4) X(touch_entries, 0) \
    /* batch_access.c */ X(edit, 5) X(read, 4) X(touching, 5)

/* A method may assume that it has that many arguments, that no other is running, and that there is a workspace. */
typedef PyObject *BatchMethod(Batch *batch, Call *call, Arguments arguments);

#define DECLARE_BATCH_METHOD(name, argument_count) BatchMethod batch_##name;
BATCH_METHODS(DECLARE_BATCH_METHOD)

/* The one that the calling thread uses. */
INLINE World *first_workspace(const Batch *batch)
{
    ASSERT(batch->copies.workspaces.count > 0);
    return batch->copies.workspaces.items[0];
}

int run_on_copies(Batch *batch, Job *job, void *context, int64_t wanted_threads);
PyObject *new_batch_type(void);
