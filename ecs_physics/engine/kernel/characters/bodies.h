/* What characters ask of the bodies around them, and do to them, before the solver. */
#pragma once

#include "characters/momentum.h"
#include "world.h"

/* A firm body that a loose one lies against, with the velocity of its surface there. */
typedef struct {
    int slot; /* NO_BODY if there is none. */
    Vec velocity;
} Bearer;

INLINE int is_dynamic_body(const World *world, int slot)
{
    return world->bodies[slot].motion == DYNAMIC;
}

INLINE int has_joints(const World *world, int slot)
{
    return (world->status.items[slot] & JOINTED) != 0;
}

/* NULL unless the body's character takes part in this step. */
INLINE Actor *actor_in(const World *world, int slot)
{
    int place = world->notes.items[slot].actor_at;
    return place ? &world->cast.actors.items[place - 1] : NULL;
}

/* The slot, if it still holds the body with an id. Otherwise NO_BODY. */
INLINE int slot_if_alive(const World *world, int slot, int64_t id)
{
    return id && slot >= 0 && slot < world->slot_count && world->bodies[slot].id == id ? slot : NO_BODY;
}

/* Whether a character is not where its last step left it. */
INLINE int is_teleported(const CharacterRow *row, const BodyRow *body, double unit)
{
    return length_of(sub(body->position, row->position)) > TELEPORT_DISTANCE * unit;
}

INLINE Vec centre_of(const BodyRow *body)
{
    return to_world(pose_of(body), body->centre);
}

INLINE Vec point_velocity(const BodyRow *body, Vec point)
{
    return velocity_at(twist(body->velocity, body->spin), sub(point, centre_of(body)));
}

/* Where a body's velocity will have taken it. */
INLINE Pose pose_ahead(const BodyRow *body, double seconds)
{
    Pose pose = pose_of(body);
    if (body->spin != 0) {
        pose.rotation = rotation_by(body->angle + body->spin * seconds);
        pose.point = add(pose.point, sub(turned(body->centre, body->rotation), turned(body->centre, pose.rotation)));
    }
    pose.point = add(pose.point, times(body->velocity, seconds));
    return pose;
}

/* No point of a body moves further in the step. */
INLINE double travel_of(const World *world, int slot)
{
    const BodyRow *body = &world->bodies[slot];
    return (length_of(body->velocity) + fabs(body->spin) * world->frames.items[slot].reach) * world->cast.dt;
}

INLINE int is_flying_bullet(const World *world, const BodyRow *body)
{
    return body->bullet && body->motion == DYNAMIC && length_of(body->velocity) > BULLET_SPEED * world->settings->unit;
}

int is_debris(const World *world, int slot);
int gives_underfoot(const World *world, int slot);
Vec belt_of(const BodyRow *body, const PieceRow *piece, Vec normal);
Bearer floor_under(World *world, int slot, Vec down);
Bearer driver_behind(World *world, int slot, Vec direction);
double impulse_between(World *world, int slot, int other);
double lightest_under(World *world, int slot, Vec down);
void note_travel(World *world, int slot);
void keep_body(World *world, int slot);
void give_velocity(World *world, int slot, Vec velocity);
void press_on(World *world, int slot, Vec force, double torque);
