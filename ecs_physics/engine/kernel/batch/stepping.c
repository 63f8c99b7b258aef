/* Steps one copy as a `World` would be stepped, with all that Python does for that between two steps. */
#include "batch/copies.h"

/* A force lasts for every step of a call. The copy's own rows still have them. */
static void apply_loads(World *world, const Copies *copies, BodyRow *rows)
{
    for (int i = 0; i < copies->mover_count; i++) {
        if (is_zero(rows[i].force) && rows[i].torque == 0) {
            continue;
        }
        int slot = (int)copies->slots[i];
        world->bodies[slot].force = rows[i].force, world->bodies[slot].torque = rows[i].torque;
        edit_slot(world, WAKE, slot);
    }
}

static void drop_loads_of_runaways(World *world, const Copies *copies, BodyRow *rows)
{
    EACH(slot, world->events.runaways) {
        for (int i = 0; i < copies->mover_count; i++) {
            if (copies->slots[i] == *slot) {
                rows[i].force = vec(0, 0), rows[i].torque = 0;
            }
        }
    }
}

/* As `EngineJoint.remove` does. */
static void remove_broken_joint(World *world, JointRow *joint)
{
    int a = joint->a, b = joint->b, freer = b != NO_BODY && world->bodies[b].motion > world->bodies[a].motion ? b : a;
    joint->force = joint->effort = 0;
    edit_slot(world, DISTURB, freer);
    edit_slot(world, WAKE, a);
    if (b != NO_BODY) {
        edit_slot(world, WAKE, b);
    }
}

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(TouchEntry));
}

/* The same two bodies may meet again and again in a long call. */
static void drop_repeats(TouchEntries *entries)
{
    qsort(entries->items, (size_t)entries->count, sizeof(TouchEntry), by_bytes);
    int kept = 0;
    EACH(each, *entries) {
        if (!kept || by_bytes(each, &entries->items[kept - 1])) {
            entries->items[kept++] = *each;
        }
    }
    entries->count = kept;
}

static void note_beginnings(World *world, TouchEntries *began, int copy)
{
    if (began->count > 64 && began->count + 2 * world->events.began.count > began->capacity) {
        drop_repeats(began);
        (void)RESERVE(world->failed, *began, 2 * (size_t)began->count);
    }
    EACH(touch, world->events.began) {
        APPEND(world->failed, *began, (TouchEntry){copy, touch->a, touch->b, touch->layer_b});
        APPEND(world->failed, *began, (TouchEntry){copy, touch->b, touch->a, touch->layer_a});
    }
}

/* Returns 0 if a step fails. The copy has then taken none of the round's steps. */
int step_copy(World *world, Copies *copies, size_t index, const Round *round, unsigned char *ran_away)
{
    BodyRow *rows = copies->bodies + index * (size_t)copies->mover_count;
    TouchEntries *began = &copies->copies[index].began;
    if (!enter_copy(world, copies, index, TO_STEP)) {
        return 0;
    }
    if (round->is_first) {
        began->count = 0;
    }
    for (int64_t step = 0; step < round->steps && !world->failed; step++) {
        if (step) {
            apply_loads(world, copies, rows);
        }
        step_world(world, round->dt, NULL, 0);
        if (world->failed) {
            break;
        }
        if (world->events.began.count) {
            note_beginnings(world, began, (int)index);
        }
        EACH(joint, world->events.broken) {
            remove_broken_joint(world, &world->joints[*joint]);
        }
        if (world->events.runaways.count) {
            *ran_away = 1, drop_loads_of_runaways(world, copies, rows);
        }
    }
    if (round->keeps_loads) {
        apply_loads(world, copies, rows);
    }
    return leave_copy(world, copies, index);
}
