/* Short names for what the stages of dynamics ask of a body, by its slot, and of a contact. */
#pragma once

#include "world.h"

INLINE int is_body_slot(const World *world, int slot)
{
    return 0 <= slot && slot < world->slot_count;
}

INLINE uint32_t status_of(const World *world, int slot)
{
    return world->status.items[slot];
}

/* Whether a body is kinematic, or is dynamic and awake. */
INLINE int is_active(const World *world, int slot)
{
    return (status_of(world, slot) & ACTIVE) != 0;
}

/* Whether an impulse moves a body, which is so if it is dynamic and awake. Any other is called a wall. */
INLINE int is_movable(const World *world, int slot)
{
    return (status_of(world, slot) & MOVABLE) != 0;
}

INLINE int is_asleep(const World *world, int slot)
{
    return (status_of(world, slot) & ASLEEP) != 0;
}

INLINE int is_either_jointed(const World *world, int a, int b)
{
    return ((status_of(world, a) | status_of(world, b)) & JOINTED) != 0;
}

/* Whether a body rolls on a wall, on a round piece that is off its centre of mass, and is tied to nothing else. */
INLINE int rolls_alone(const World *world, int slot)
{
    return (status_of(world, slot) & (ROLLING | CROWDED | JOINTED)) == ROLLING;
}

INLINE const Frame *frame_of(const World *world, int slot)
{
    return &world->frames.items[slot];
}

INLINE Twist velocity_of(const World *world, int slot)
{
    return world->motions.items[slot].velocity;
}

/* The velocity of body a's centre of mass, less that of body b's. */
INLINE Vec velocity_between(const World *world, int a, int b)
{
    return sub(velocity_of(world, a).linear, velocity_of(world, b).linear);
}

/* A contact's normal in the world's frame. It points from a to b. */
INLINE Vec normal_of(const World *world, const ContactRow *contact)
{
    return turned(contact->normal, frame_of(world, contact->a)->pose.rotation);
}

/* How fast the centres of a contact's bodies close along its normal. */
INLINE double head_on_speed(const World *world, const ContactRow *contact)
{
    return dot(velocity_between(world, contact->a, contact->b), normal_of(world, contact));
}

/* Whether a contact can change a velocity. Body b is the freer of the two, so it is movable if either is. */
INLINE int can_push(const World *world, const ContactRow *contact)
{
    return !(contact->flags & INERT) && is_movable(world, contact->b);
}

/* Whether a contact has been touching since before this step. */
INLINE int is_old_touch(const ContactRow *contact)
{
    return (contact->flags & (TOUCHING | FRESH)) == TOUCHING;
}

/* The impulse along a contact's normal in the last substep. */
INLINE double last_impulse_of(const ContactRow *contact)
{
    return contact->impulse_0 + contact->impulse_1;
}

INLINE void clear_warm_start(ContactRow *contact)
{
    contact->impulse_0 = 0;
    contact->impulse_1 = 0;
    contact->friction_impulse = 0;
}

/* Whether the solvers may use four lanes. */
INLINE int has_wide_lanes(const World *world)
{
    return world->solver.has_wide_lanes && world->settings->simd;
}
