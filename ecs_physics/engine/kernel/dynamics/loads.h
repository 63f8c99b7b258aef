/* Applies the forces and torques that users give. A body's force and torque together are its *load*. */
#pragma once

#include "world.h"

Twist load_change(const World *world, const BodyRow *body);
void kick_body(World *world, int slot);
void make_up_for_age(World *world, int slot, double dt);
void use_up_loads(World *world);

INLINE int is_loaded(const BodyRow *body)
{
    return (size_bits(body->force.x) | size_bits(body->force.y) | size_bits(body->torque)) != 0;
}

INLINE Twist acceleration_by(const BodyRow *body, Vec force, double torque)
{
    return twist(times(force, body->inverse_mass), body->inverse_moment > 0 ? torque * body->inverse_moment : 0);
}
