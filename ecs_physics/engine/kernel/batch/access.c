/* Edits the copies in a batch, each as a world would be. */
#include "batch/copies.h"

/* As `first_refused`, with the members of all the copies counted in a row. */
int64_t first_refused_in_copies(const World *workspace, const Copies *copies, const Edit *edit)
{
    for (size_t index = 0; index < copies->count; index++) {
        Rows rows = rows_of_copy(workspace, copies, index);
        int64_t member = first_refused(&rows, edit, index);
        if (member != ACCEPTED) {
            return (int64_t)(index * edit->members.count) + member;
        }
    }
    return ACCEPTED;
}

/* For an edit that has been accepted. Returns 0 if memory runs out. */
int edit_copies(World *workspace, Copies *copies, const Edit *edit)
{
    for (size_t index = 0; index < copies->count; index++) {
        Rows rows = rows_of_copy(workspace, copies, index);
        if (!reaches_others(&rows, edit, index)) {
            edit_rows(&rows, edit, index);
            continue;
        }
        if (!enter_copy(workspace, copies, index, FOR_ANYTHING)) {
            return 0;
        }
        edit_world(workspace, edit, index);
        if (!leave_copy(workspace, copies, index)) {
            return 0;
        }
    }
    return 1;
}
