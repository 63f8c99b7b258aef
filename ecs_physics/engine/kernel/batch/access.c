/* Edits and reads the copies in a batch, each as a world would be. */
#include "batch/copies.h"

Rows rows_of_copy(const World *workspace, const Copies *copies, size_t index)
{
    size_t first_joint = index * (size_t)copies->joint_count;
    return (Rows){
        .settings = copies->settings + index,
        .bodies = copies->bodies + index * (size_t)copies->mover_count,
        .joints = copies->joints + first_joint,
        .constraints = copies->constraints + MOST_CONSTRAINTS * first_joint,
        .columns = copies->columns,
        .shared = workspace->bodies,
    };
}

/* Counts the members of all copies in a row. */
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

/* Returns 0 if memory runs out. */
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
