/* Applies the forces and torques that users give. */
#pragma once

#include "world.h"

INLINE int is_loaded(const BodyRow *body)
{
    return !is_zero(body->force) || body->torque != 0;
}

Twist load_change(const World *world, const BodyRow *body);
void kick_body(World *world, int slot);
void make_up_for_age(World *world, int slot, double dt);
void use_up_loads(World *world);
