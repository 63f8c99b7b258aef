/* Steps each copy as a `World` would be stepped, with all that Python does for that between two steps. */
#include "batch/copies.h"
#include "dynamics/joints.h"

#define FEW_ENTRIES 64 /* So few are not worth a search for repeats. */
#define FEW_STEPS 8 /* In more, the movers go too far for a window to pay. */

/* A force lasts for every step of a call. The copy's own rows still have them. */
static void apply_loads(World *workspace, const Copies *copies, const BodyRow *own_rows)
{
    for (int column = 0; column < copies->mover_count; column++) {
        const BodyRow *row = &own_rows[column];
        if (!has_load(row)) {
            continue;
        }
        int slot = (int)copies->slots[column];
        workspace->bodies[slot].force = row->force;
        workspace->bodies[slot].torque = row->torque;
        edit_slot(workspace, WAKE, slot);
    }
}

static void drop_loads_of_runaways(const World *workspace, const Copies *copies, BodyRow *own_rows)
{
    EACH(slot, workspace->events.runaways) {
        for (int column = 0; column < copies->mover_count; column++) {
            if (copies->slots[column] == *slot) {
                own_rows[column].force = vec(0, 0);
                own_rows[column].torque = 0;
            }
        }
    }
}

/* As `EngineJoint.remove` does. */
static void remove_broken_joint(World *workspace, JointRow *joint)
{
    int a = joint->a, b = joint->b;
    int is_b_freer = b != NO_BODY && workspace->bodies[b].motion > workspace->bodies[a].motion;
    clear_forces(joint);
    edit_slot(workspace, DISTURB, is_b_freer ? b : a);
    edit_slot(workspace, WAKE, a);
    if (b != NO_BODY) {
        edit_slot(workspace, WAKE, b);
    }
}

static int compare_entries(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(TouchEntry));
}

static void drop_repeats(TouchEntries *entries)
{
    qsort(entries->items, (size_t)entries->count, sizeof(TouchEntry), compare_entries);
    int kept = 0;
    EACH(entry, *entries) {
        if (kept == 0 || compare_entries(entry, &entries->items[kept - 1]) != 0) {
            entries->items[kept] = *entry;
            kept++;
        }
    }
    entries->count = kept;
}

/* Adds both sides of each touch that began in this step. The same two bodies may meet again and again in a long call,
 * so the repeats are dropped before the list grows. It is then left half empty, which keeps that search rare. */
static void note_beginnings(World *workspace, TouchEntries *began, int copy)
{
    int is_full = began->count + 2 * workspace->events.began.count > began->capacity;
    if (is_full && began->count > FEW_ENTRIES) {
        drop_repeats(began);
        (void)RESERVE(workspace->failed, *began, 2 * (size_t)began->count);
    }
    EACH(touch, workspace->events.began) {
        TouchEntry of_a = {.copy = copy, .own = touch->a, .other = touch->b, .layer = touch->layer_b};
        TouchEntry of_b = {.copy = copy, .own = touch->b, .other = touch->a, .layer = touch->layer_a};
        APPEND(workspace->failed, *began, of_a);
        APPEND(workspace->failed, *began, of_b);
    }
}

/* Does what follows a step of a copy. Returns 0 if it can take no more, as when the work has left the window. */
static int follow_step(Copies *copies, Turn turn, const Round *round)
{
    World *workspace = turn.workspace;
    const Events *events = &workspace->events;
    /* What follows a runaway changes the copy's own rows, and so could not be done again. */
    workspace->forest.has_left_window |= workspace->forest.has_window && events->runaways.count;
    if (workspace->failed || workspace->forest.has_left_window) {
        return 0;
    }
    if (events->began.count) {
        note_beginnings(workspace, &copies->copies[turn.index].began, (int)turn.index);
    }
    EACH(slot, events->broken) {
        remove_broken_joint(workspace, &workspace->joints[*slot]);
    }
    if (events->runaways.count) {
        round->ran_away[turn.index] = 1;
        drop_loads_of_runaways(workspace, copies, rows_of_copy(workspace, copies, turn.index).bodies);
    }
    return !workspace->failed;
}

/* Puts some copies in their workspaces, and takes a round's steps in all of them together. */
static void take_steps(Copies *copies, const Turn *turns, int count, const Round *round, Outlook outlook)
{
    Turn going[MOST_LANES];
    int going_count = 0;
    for (const Turn *turn = turns; turn < turns + count; turn++) {
        if (enter_copy_near(turn->workspace, copies, turn->index, TO_STEP, outlook)) {
            going[going_count++] = *turn;
            copies->copies[turn->index].began.count *= !round->is_first;
        }
    }
    for (int64_t step = 0; step < round->steps && going_count; step++) {
        World *workspaces[MOST_LANES];
        for (int i = 0; i < going_count; i++) {
            workspaces[i] = going[i].workspace;
            if (step > 0) {
                apply_loads(workspaces[i], copies, rows_of_copy(workspaces[i], copies, going[i].index).bodies);
            }
        }
        step_worlds(workspaces, going_count, round->dt);
        int kept = 0;
        for (int i = 0; i < going_count; i++) {
            going[kept] = going[i];
            kept += follow_step(copies, going[i], round);
        }
        going_count = kept;
    }
}

/* Takes a round's steps in up to MOST_LANES copies. Returns 0 if a step fails in any. That copy has then taken none of
 * them, and the others have taken all. */
int step_copies(Copies *copies, const Turn *turns, int count, const Round *round)
{
    int is_brief = round->is_first && round->steps <= FEW_STEPS;
    Outlook outlook = is_brief ? (Outlook){.seconds = round->dt * (double)round->steps} : EVERYWHERE;
    take_steps(copies, turns, count, round, outlook);
    int is_done = 1;
    for (const Turn *turn = turns; turn < turns + count; turn++) {
        World *workspace = turn->workspace;
        if (workspace->forest.has_left_window) {
            take_steps(copies, turn, 1, round, EVERYWHERE);
        }
        if (round->keeps_loads && !workspace->failed) {
            apply_loads(workspace, copies, rows_of_copy(workspace, copies, turn->index).bodies);
        }
        is_done &= leave_copy(workspace, copies, turn->index);
    }
    return is_done;
}
