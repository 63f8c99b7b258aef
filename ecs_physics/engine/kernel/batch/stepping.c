/* Steps one copy as a `World` would be stepped, with all that Python does for that between two steps. */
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

/* Takes a round's steps in the workspace that a copy has entered. It stops early if the work leaves the window. */
static void take_steps(World *workspace, Copies *copies, size_t index, const Round *round, unsigned char *ran_away)
{
    BodyRow *own_rows = rows_of_copy(workspace, copies, index).bodies;
    TouchEntries *began = &copies->copies[index].began;
    const Events *events = &workspace->events;
    if (round->is_first) {
        began->count = 0;
    }
    for (int64_t step = 0; step < round->steps && !workspace->failed; step++) {
        if (step > 0) {
            apply_loads(workspace, copies, own_rows);
        }
        step_world(workspace, round->dt);
        /* What follows a runaway changes the copy's own rows, and so could not be done again. */
        workspace->forest.has_left_window |= workspace->forest.has_window && events->runaways.count;
        if (workspace->failed || workspace->forest.has_left_window) {
            break;
        }
        if (events->began.count) {
            note_beginnings(workspace, began, (int)index);
        }
        EACH(slot, events->broken) {
            remove_broken_joint(workspace, &workspace->joints[*slot]);
        }
        if (events->runaways.count) {
            *ran_away = 1;
            drop_loads_of_runaways(workspace, copies, own_rows);
        }
    }
}

/* Takes a round's steps, and sets `ran_away` if a body did. Returns 0 if a step fails. The copy has then taken none of
 * them. */
int step_copy(World *workspace, Copies *copies, size_t index, const Round *round, unsigned char *ran_away)
{
    int is_brief = round->is_first && round->steps <= FEW_STEPS;
    Outlook outlook = is_brief ? (Outlook){.seconds = round->dt * (double)round->steps} : EVERYWHERE;
    do {
        if (!enter_copy_near(workspace, copies, index, TO_STEP, outlook)) {
            return 0;
        }
        take_steps(workspace, copies, index, round, ran_away);
        outlook = EVERYWHERE;
    } while (workspace->forest.has_left_window);
    if (round->keeps_loads) {
        apply_loads(workspace, copies, rows_of_copy(workspace, copies, index).bodies);
    }
    return leave_copy(workspace, copies, index);
}
