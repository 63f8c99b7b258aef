/* The methods that make and drop the forms which a batch's copies share. */
#include "batch/levels.h"
#include "bindings/batch_type.h"
#include "bindings/results.h"

/* The caller frees the layers. */
static Ints take_layers(Call *call, PyObject *tuple)
{
    Ints layers = {0};
    if (!PyTuple_Check(tuple)) {
        refuse(call, PyExc_TypeError, "the layers must be a tuple");
    }
    int failed = 0;
    for (Py_ssize_t part = 0; !call->failed && part < PyTuple_Size(tuple); part++) {
        APPEND(failed, layers, take_index(call, PyTuple_GetItem(tuple, part), LAYER_COUNT + 1));
    }
    if (failed) {
        refuse(call, PyExc_MemoryError, "there are too many parts");
    }
    return layers;
}

/* Sees to it that there is a place for the form with a number. Returns 0 with an exception if it cannot. */
static int make_place(Batch *batch, int number)
{
    Copies *copies = &batch->copies;
    if (number < copies->forms.count) {
        return 1;
    }
    int failed = 0;
    (void)RESERVE(failed, copies->forms, number + 1);
    if (failed) {
        PyErr_NoMemory();
        return 0;
    }
    if (PyList_Append(batch->models, Py_None) < 0) {
        return 0;
    }
    PUSH(copies->forms, NULL);
    return 1;
}

static void drop_form(Batch *batch, int number)
{
    free_form(&batch->copies, number);
    PyList_SetItem(batch->models, number, NONE);
}

PyObject *batch_set_form(Batch *batch, Call *call, Arguments arguments)
{
    const World *workspace = first_workspace(batch);
    int number = take_index(call, arguments[0], (size_t)batch->copies.forms.count + 1);
    int is_for_movers = take_integer(call, arguments[1]) == NO_BODY;
    int slot = is_for_movers ? NO_BODY : take_index(call, arguments[1], batch->copies.slot_count);
    Pieces pieces = take_pieces(call, arguments[2]);
    Ints layers = take_layers(call, arguments[3]);
    if (!call->failed && slot != NO_BODY && !workspace->bodies[slot].id) {
        refuse(call, PyExc_ValueError, "the slot holds no body");
    }
    int is_ready = !call->failed && make_place(batch, number);
    Form *form = is_ready ? new_form(workspace, slot, pieces.first, pieces.count, layers.items, layers.count) : NULL;
    free(layers.block);
    if (!form) {
        return is_ready ? PyErr_NoMemory() : NULL;
    }
    drop_form(batch, number);
    batch->copies.forms.items[number] = form;
    PyList_SetItem(batch->models, number, Py_NewRef(arguments[2]));
    return NONE;
}

PyObject *batch_drop_form(Batch *batch, Call *call, Arguments arguments)
{
    int number = take_index(call, arguments[0], (size_t)batch->copies.forms.count);
    if (call->failed) {
        return NULL;
    }
    drop_form(batch, number);
    return NONE;
}

static const PieceRow *take_model_piece(Call *call, PyObject *bytes)
{
    Pieces pieces = take_pieces(call, bytes);
    if (!call->failed && !pieces.count) {
        refuse(call, PyExc_ValueError, "there is no piece to take the material from");
    }
    return pieces.first;
}

/* It frees the bytes. */
static PyObject *bytes_if_done(Bytes *bytes, int is_done)
{
    PyObject *result = is_done ? PyBytes_FromStringAndSize(bytes->items, bytes->count) : NONE;
    free(bytes->block);
    return result;
}

PyObject *batch_chain_pieces(Batch *batch, Call *call, Arguments arguments)
{
    const PieceRow *like = take_model_piece(call, arguments[0]);
    Items points = take_items(call, arguments[1], sizeof(Vec), READABLE);
    if (call->failed) {
        return NULL;
    }
    Bytes bytes = {0};
    return bytes_if_done(&bytes,
                         points.count <= INT32_MAX && write_chain(&bytes, like, points.data, (int)points.count));
}

PyObject *batch_grid_pieces(Batch *batch, Call *call, Arguments arguments)
{
    const PieceRow *like = take_model_piece(call, arguments[0]);
    Items cells = take_items(call, arguments[1], 1, READABLE);
    Grid grid = {
        .cells = cells.data,
        .columns = take_index(call, arguments[2], cells.count < INT32_MAX ? cells.count + 1 : 0),
        .chunk_side = take_index(call, arguments[3], INT32_MAX),
        .size = take_vector(call, arguments[4]),
        .origin = take_vector(call, arguments[5]),
    };
    if (call->failed) {
        return NULL;
    }
    grid.rows = grid.columns ? (int)cells.count / grid.columns : 0;
    Bytes bytes = {0};
    return bytes_if_done(&bytes, write_grid(&bytes, like, &grid));
}
