/* One call from Python: taking its arguments, and holding the arrays that they point into.
 *
 * A `take_` function that fails raises an exception and sets `failed`, and all later ones then do nothing. So a method
 * takes its arguments, tests `failed` once, and uses none of them before that. It releases nothing: whoever made the
 * call releases the buffers after the method has returned. */
#pragma once

#include <Python.h>

#include "access/rows.h"

/* From Python 3.12 on these macros take no reference, which would kill 3.11 under a kernel that was built there. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#define NONE Py_NewRef(Py_None)

#define MOST_BUFFERS 9 /* `raycast_many` takes as many. */

typedef PyObject *const *Arguments;

typedef struct {
    int count;
    Py_buffer views[MOST_BUFFERS];
} Buffers;

typedef struct {
    int failed;
    int64_t only_slot; /* The members, if they were given as one number. */
    Buffers buffers;
} Call;

typedef enum { READABLE = PyBUF_C_CONTIGUOUS, WRITABLE = PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE } BufferUse;

/* The contents of a contiguous array. */
typedef struct {
    void *data;
    size_t count;
} Items;

/* The pieces in a model's bytes. `piece_after` leads from each to the next. */
typedef struct {
    const PieceRow *first;
    int count;
} Pieces;

/* buffers.c */
void release_buffers(Buffers *buffers);
Items take_items(Call *call, PyObject *object, size_t item_size, BufferUse use);
void *take_array(Call *call, PyObject *object, size_t item_size, size_t count, BufferUse use);
const Py_buffer *take_strided(Call *call, PyObject *object, size_t item_size);

/* arguments.c */
void refuse(Call *call, PyObject *exception, const char *cause);
double take_number(Call *call, PyObject *object);
int64_t take_integer(Call *call, PyObject *object);
int take_flag(Call *call, PyObject *object);
Vec take_vector(Call *call, PyObject *object);
int take_index(Call *call, PyObject *object, size_t count);
int take_slot(Call *call, PyObject *object, const World *world);
Members take_members(Call *call, PyObject *object, size_t slot_count);
Items take_bytes(Call *call, PyObject *object);
Pieces take_pieces(Call *call, PyObject *bytes);
int read_plain_number(PyObject *object, double *number);
int read_plain_point(PyObject *object, Vec *point);

/* It leaves the views as they are, because clearing them would take as long as a small call does. */
INLINE void begin_call(Call *call)
{
    call->failed = 0;
    call->buffers.count = 0;
}

INLINE void end_call(Call *call)
{
    if (call->buffers.count) {
        release_buffers(&call->buffers);
    }
}

INLINE void check_argument_count(Call *call, Py_ssize_t given, Py_ssize_t wanted)
{
    if (given != wanted) {
        refuse(call, PyExc_TypeError, "the kernel was given the wrong number of arguments");
    }
}

/* Has a call's buffers outlast it. Those that they replace are released when the call ends. */
INLINE void keep_buffers(Call *call, Buffers *kept)
{
    ASSERT(!call->failed);
    SWAP(call->buffers, *kept);
}
