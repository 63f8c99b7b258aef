/* Finds the fields that act on each body, and its gravity in them. */
#pragma once

#include "dynamics/shorthand.h"

void update_fields(World *world);
void apply_fields(World *world, double dt);
void find_own_gravity(World *world, int slot, double dt);
int immerse_character(World *world, int slot, double mass, Vec velocity, double dt, Immersion *immersion);

/* A piece with a field ends with that. */
INLINE const FieldRow *field_of(const PieceRow *piece)
{
    ASSERT(piece->field);
    return (const FieldRow *)piece_after(piece) - 1;
}

/* The pose that a body's centre of mass will have after some time at its present velocity. */
INLINE Pose centre_ahead(const World *world, int slot, double time)
{
    const BodyRow *body = &world->bodies[slot];
    return (Pose){
        .point = add(frame_of(world, slot)->pose.point, times(body->velocity, time)),
        .rotation = body->spin != 0 ? rotation_by(body->angle + body->spin * time) : body->rotation,
    };
}

/* The same for its origin. */
INLINE Pose origin_ahead(const World *world, int slot, double time)
{
    Pose pose = centre_ahead(world, slot, time);
    pose.point = sub(pose.point, turned(world->bodies[slot].centre, pose.rotation));
    return pose;
}
