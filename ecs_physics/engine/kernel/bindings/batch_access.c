/* The methods that edit and read the bodies and joints of a batch's copies. */
#include "bindings/access_arguments.h"
#include "bindings/batch_type.h"
#include "bindings/results.h"

static Extent extent_of(const Copies *copies)
{
    return (Extent){
        .bodies = copies->slot_count,
        .joints = (size_t)copies->joint_count,
        .copies = copies->count,
        .is_batch = 1,
    };
}

PyObject *batch_edit(Batch *batch, Call *call, Arguments arguments)
{
    World *workspace = first_workspace(batch);
    EditArguments taken;
    int fits = take_edit(call, arguments, extent_of(&batch->copies), &taken);
    if (call->failed) {
        return NULL;
    }
    int64_t refused = fits ? first_refused_in_copies(workspace, &batch->copies, &taken.edit) : 0;
    if (refused != ACCEPTED) {
        return PyLong_FromLongLong(refused);
    }
    return edit_copies(workspace, &batch->copies, &taken.edit) ? NONE : PyErr_NoMemory();
}

PyObject *batch_read(Batch *batch, Call *call, Arguments arguments)
{
    const Copies *copies = &batch->copies;
    Reading reading = take_reading(call, arguments, extent_of(copies));
    size_t numbers_a_copy = reading.members.count * (size_t)WIDTHS[reading.kind];
    double *numbers = take_array(call, arguments[3], sizeof(double), copies->count * numbers_a_copy, WRITABLE);
    if (call->failed) {
        return NULL;
    }
    for (size_t index = 0; index < copies->count; index++) {
        Rows rows = rows_of_copy(first_workspace(batch), copies, index);
        read_members(&rows, reading.kind, reading.members, reading.argument, numbers + index * numbers_a_copy);
    }
    return NONE;
}

PyObject *batch_touching(Batch *batch, Call *call, Arguments arguments)
{
    World *workspace = first_workspace(batch);
    const Copies *copies = &batch->copies;
    Members members = take_members(call, arguments[0], copies->slot_count);
    uint32_t mask = (uint32_t)take_integer(call, arguments[1]);
    int64_t ignored_slot = take_integer(call, arguments[2]);
    unsigned char *flags = take_array(call, arguments[3], 1, copies->count * members.count, WRITABLE);
    int wants_began = take_flag(call, arguments[4]);
    if (call->failed) {
        return NULL;
    }
    workspace->failed = 0;
    TouchEntries open = {0};
    for (size_t index = 0; index < copies->count; index++) {
        const Copy *copy = &copies->copies[index];
        if (!wants_began) {
            open.count = 0;
            list_touches_in_copy(workspace, copies, index, &open);
        }
        const TouchEntries *entries = wants_began ? &copy->began : &open;
        flag_members(workspace, entries, members, mask, ignored_slot, flags + index * members.count);
    }
    free(open.block);
    return unless_failed(workspace, NONE);
}
