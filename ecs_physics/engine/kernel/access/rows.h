/* The rows of one world, or of one copy in a batch. Edits and readings see no more than this of either. */
#pragma once

#include "world.h"

#define MOST_VALUES 3 /* That an edit takes, or a reading gives, for one member. */
#define ROWS_AHEAD 8  /* How far to prefetch. Rows lie too far apart for the processor to fetch the next by itself. */

typedef struct {
    WorldRow *settings;
    BodyRow *bodies;
    JointRow *joints;
    ConstraintRow *constraints;
    CharacterRow *characters;
    int character_count, slot_count;
    /* Only for a copy. By slot, a body's place in `bodies`, or -1 for a static one, whose row is in `shared`. */
    const int64_t *columns;
    BodyRow *shared;
} Rows;

INLINE Rows rows_of_world(const World *world)
{
    return (Rows){
        .settings = world->settings,
        .bodies = world->bodies,
        .joints = world->joints,
        .constraints = world->constraints,
        .characters = world->characters.items,
        .character_count = world->characters.count,
        .slot_count = world->slot_count,
    };
}

/* Whether a body is a static one in a batch. */
INLINE int is_shared(const Rows *rows, int64_t slot)
{
    return rows->columns && rows->columns[slot] < 0;
}

INLINE BodyRow *body_in(const Rows *rows, int64_t slot)
{
    ASSERT(slot >= 0);
    if (!rows->columns) {
        return &rows->bodies[slot];
    }
    return is_shared(rows, slot) ? &rows->shared[slot] : &rows->bodies[rows->columns[slot]];
}

INLINE int has_load(const BodyRow *body)
{
    return !is_zero(body->force) || body->torque != 0;
}

/* The members of a group. */
typedef struct {
    const int64_t *slots;
    size_t count;
} Members;
