/* The one way to get at the memory of a Python array. It stays valid until the call's buffers are released. */
#include "bindings/call.h"

void release_buffers(Buffers *buffers)
{
    while (buffers->count) {
        buffers->count--;
        PyBuffer_Release(&buffers->views[buffers->count]);
    }
}

static const Py_buffer *take_view(Call *call, PyObject *object, int flags)
{
    if (call->failed) {
        return NULL;
    }
    ASSERT(call->buffers.count < MOST_BUFFERS);
    Py_buffer *view = &call->buffers.views[call->buffers.count];
    if (PyObject_GetBuffer(object, view, flags) < 0) {
        call->failed = 1;
        return NULL;
    }
    call->buffers.count++;
    return view;
}

/* A contiguous and aligned array of any length. */
Items take_items(Call *call, PyObject *object, size_t item_size, BufferUse use)
{
    const Py_buffer *view = take_view(call, object, use);
    if (!view) {
        return (Items){0};
    }
    size_t size = (size_t)view->len;
    size_t alignment = item_size < sizeof(double) ? item_size : sizeof(double);
    ASSERT((alignment & (alignment - 1)) == 0);
    int is_aligned = size == 0 || ((uintptr_t)view->buf & (alignment - 1)) == 0;
    if (size % item_size != 0 || !is_aligned) {
        refuse(call, PyExc_TypeError, "the kernel needs an aligned array of whole items");
        return (Items){0};
    }
    return (Items){.data = view->buf, .count = size / item_size};
}

/* A contiguous and aligned array of exactly `count` items. */
void *take_array(Call *call, PyObject *object, size_t item_size, size_t count, BufferUse use)
{
    Items items = take_items(call, object, item_size, use);
    if (items.count != count) {
        refuse(call, PyExc_ValueError, "the size of an array does not fit");
    }
    return items.data;
}

/* An array to read, of any shape, strides and alignment. Returns NULL if the call has failed. */
const Py_buffer *take_strided(Call *call, PyObject *object, size_t item_size)
{
    const Py_buffer *view = take_view(call, object, PyBUF_STRIDES);
    if (view && (size_t)view->itemsize != item_size) {
        refuse(call, PyExc_ValueError, "an array has the wrong type");
        return NULL;
    }
    return view;
}
