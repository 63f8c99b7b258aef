/* The methods that give a batch its workspaces, and its copies their states. */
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
                    are_slots_of(workspace, copies->fixture_slots, copies->fixture_count);
    for (size_t slot = 0; slot < copies->slot_count; slot++) {
        all_exist &= copies->columns[slot] < copies->mover_count;
    }
    return has_rows && all_exist;
}

PyObject *batch_add_workspace(Batch *batch, Call *call, Arguments arguments)
{
    PyObject *kernel = arguments[0];
    if (!is_kernel(kernel) || !fits(&batch->copies, &((Kernel *)kernel)->world)) {
        return PyErr_Format(PyExc_ValueError, "a workspace must be a kernel that fits the batch");
    }
    if (PyList_Append(batch->kernels, kernel) < 0) {
        return NULL;
    }
    return add_workspace(&batch->copies, &((Kernel *)kernel)->world) ? NONE : PyErr_NoMemory();
}

PyObject *batch_use_fixtures(Batch *batch, Call *call, Arguments arguments)
{
    Copies *copies = &batch->copies;
    Items slots = take_items(call, arguments[0], sizeof(int64_t), READABLE);
    const int64_t *originals = take_array(call, arguments[1], sizeof(int64_t), slots.count, READABLE);
    const Fixture *fixtures = take_array(call, arguments[2], sizeof(Fixture), copies->count * slots.count, READABLE);
    for (size_t i = 0; !call->failed && i < slots.count; i++) {
        int64_t slot = ((const int64_t *)slots.data)[i];
        if ((uint64_t)slot >= copies->slot_count || copies->columns[slot] >= 0) {
            refuse(call, PyExc_IndexError, "the slot holds no static body");
        }
    }
    if (call->failed) {
        return NULL;
    }
    keep_buffers(call, &batch->fixture_tables);
    copies->fixture_slots = slots.data;
    copies->original_forms = originals;
    copies->fixtures = fixtures;
    copies->fixture_count = slots.count;
    return NONE;
}

PyObject *batch_load(Batch *batch, Call *call, Arguments arguments)
{
    /* A copy may enter any workspace, so the state must fit them all. */
    SavedState state = {0};
    EACH(workspace, batch->copies.workspaces) {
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

PyObject *batch_leave(Batch *batch, Call *call, Arguments arguments)
{
    int index = take_index(call, arguments[0], batch->copies.count);
    if (call->failed) {
        return NULL;
    }
    return leave_copy(first_workspace(batch), &batch->copies, (size_t)index) ? NONE : PyErr_NoMemory();
}

PyObject *batch_copy_from(Batch *batch, Call *call, Arguments arguments)
{
    Copies *copies = &batch->copies;
    const int64_t *sources = take_array(call, arguments[0], sizeof(int64_t), copies->count, READABLE);
    unsigned char *chosen = take_array(call, arguments[1], 1, copies->count, WRITABLE);
    for (size_t index = 0; !call->failed && index < copies->count; index++) {
        if (chosen[index] && (uint64_t)sources[index] >= copies->count) {
            refuse(call, PyExc_IndexError, "there is no such copy");
        }
    }
    if (call->failed) {
        return NULL;
    }
    if (!resample_copies(copies, sources, chosen)) {
        return PyErr_NoMemory();
    }
    memset(chosen, 0, copies->count);
    return NONE;
}
