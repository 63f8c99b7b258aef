/* The methods that give a batch its workspaces, and its copies their states and their own pieces. */
#include "bindings/batch_type.h"
#include "bindings/kernel_type.h"
#include "bindings/saved_state.h"

static int are_slots_of(const World *world, const int64_t *slots, size_t count)
{
    int all_exist = 1;
    for (size_t i = 0; i < count; i++) {
        all_exist &= (uint64_t)slots[i] < (uint64_t)world->slot_count;
    }
    return all_exist;
}

/* Whether every slot and column that the copies name exists. */
static int fits(const Copies *copies, const World *workspace)
{
    int has_rows = workspace->settings && copies->joint_count <= workspace->joint_count &&
                   copies->slot_count <= (size_t)workspace->slot_count;
    int all_exist = are_slots_of(workspace, copies->slots, (size_t)copies->mover_count) &&
                    are_slots_of(workspace, copies->static_slots, copies->static_count);
    for (size_t slot = 0; slot < copies->slot_count; slot++) {
        all_exist &= copies->columns[slot] < copies->mover_count;
    }
    EACH(body, copies->swapped) {
        all_exist &= body->slot < workspace->slot_count;
    }
    return has_rows && all_exist;
}

/* Returns 0 with an exception if it cannot. */
static int add_workspace(Batch *batch, PyObject *kernel)
{
    if (!is_kernel(kernel) || !fits(&batch->copies, &((Kernel *)kernel)->world)) {
        PyErr_SetString(PyExc_ValueError, "a workspace must be a kernel that fits the batch");
        return 0;
    }
    World *workspace = &((Kernel *)kernel)->world;
    int failed = 0;
    EACH(body, batch->copies.swapped) {
        failed = failed || !make_swappable(workspace, body->slot);
    }
    if (!failed) {
        APPEND(failed, batch->workspaces, workspace);
    }
    if (failed) {
        PyErr_NoMemory();
    }
    return !failed;
}

PyObject *batch_use_workspaces(Batch *batch, Call *call, Arguments arguments)
{
    PyObject *kernels = PySequence_List(arguments[0]);
    if (!kernels) {
        return NULL;
    }
    batch->workspaces.count = 0;
    int are_added = 1;
    for (Py_ssize_t i = 0; are_added && i < PyList_Size(kernels); i++) {
        are_added = add_workspace(batch, PyList_GetItem(kernels, i));
    }
    PyObject *old_kernels = batch->kernels;
    batch->kernels = kernels;
    Py_XDECREF(old_kernels);
    return are_added ? NONE : NULL;
}

PyObject *batch_use_static_ticks(Batch *batch, Call *call, Arguments arguments)
{
    Copies *copies = &batch->copies;
    Items slots = take_items(call, arguments[0], sizeof(int64_t), READABLE);
    const int64_t *ticks = take_array(call, arguments[1], sizeof(int64_t), copies->count * slots.count, READABLE);
    EACH(workspace, batch->workspaces) {
        if (!are_slots_of(*workspace, slots.data, slots.count)) {
            refuse(call, PyExc_IndexError, "there is no such slot");
        }
    }
    if (call->failed) {
        return NULL;
    }
    keep_buffers(call, &batch->static_tables);
    copies->static_slots = slots.data;
    copies->static_ticks = ticks;
    copies->static_count = slots.count;
    return NONE;
}

PyObject *batch_load(Batch *batch, Call *call, Arguments arguments)
{
    /* A copy may enter any workspace, so the state must fit them all. */
    SavedState state = {0};
    EACH(workspace, batch->workspaces) {
        state = take_saved_state(call, arguments[0], *workspace);
    }
    const unsigned char *chosen = take_array(call, arguments[1], 1, batch->copies.count, READABLE);
    if (call->failed) {
        return NULL;
    }
    return load_copies(&batch->copies, chosen, state.contact_tables) ? NONE : PyErr_NoMemory();
}

PyObject *batch_enter(Batch *batch, Call *call, Arguments arguments)
{
    int index = take_index(call, arguments[0], batch->copies.count);
    if (call->failed) {
        return NULL;
    }
    return enter_copy(first_workspace(batch), &batch->copies, (size_t)index, FOR_ANYTHING) ? NONE : PyErr_NoMemory();
}

/* Returns NULL with an exception, unless the body has a collider for each of the pieces. */
static OwnChain *chain_from(const World *workspace, int slot, Pieces pieces)
{
    if (pieces.count == 0 || pieces.count > workspace->caches.items[slot].collider_count) {
        PyErr_SetString(PyExc_ValueError, "the chain does not fit its body");
        return NULL;
    }
    OwnChain *chain = new_chain(workspace, slot, pieces.first, pieces.count);
    if (!chain) {
        PyErr_NoMemory();
    }
    return chain;
}

PyObject *batch_swap_pieces_of(Batch *batch, Call *call, Arguments arguments)
{
    World *workspace = first_workspace(batch);
    int slot = take_slot(call, arguments[0], workspace);
    Pieces pieces = take_pieces(call, arguments[1]);
    if (call->failed) {
        return NULL;
    }
    if (swapped_body_in(&batch->copies, slot)) {
        return NONE;
    }
    if (workspace->bodies[slot].motion != STATIC) {
        return PyErr_Format(PyExc_ValueError, "slot %d holds no static body", slot);
    }
    OwnChain *original = chain_from(workspace, slot, pieces);
    if (!original) {
        return NULL;
    }
    if (!add_swapped_body(&batch->copies, slot, original)) {
        free(original);
        return PyErr_NoMemory();
    }
    batch->workspaces.count = 0; /* None is fit for use until `use_workspaces` has made the body swappable in it. */
    return NONE;
}

PyObject *batch_set_pieces(Batch *batch, Call *call, Arguments arguments)
{
    World *workspace = first_workspace(batch);
    int index = take_index(call, arguments[0], batch->copies.count);
    int slot = take_slot(call, arguments[1], workspace);
    Pieces pieces = take_pieces(call, arguments[2]);
    if (call->failed) {
        return NULL;
    }
    SwappedBody *body = swapped_body_in(&batch->copies, slot);
    if (!body) {
        return PyErr_Format(PyExc_ValueError, "slot %d holds no swapped body", slot);
    }
    OwnChain *chain = chain_from(workspace, slot, pieces);
    if (!chain) {
        return NULL;
    }
    if (!replace_chain(workspace, &batch->copies, (size_t)index, body, chain)) {
        free(chain);
        return PyErr_NoMemory();
    }
    return NONE;
}
