/* Turns what pairs of pieces did in a step into one `began` and one `ended` for each pair of bodies. */
#pragma once

#include "world.h"

/* How fast two bodies approach at a world point, along a normal from a to b. */
INLINE double closing_speed(const World *world, int a, int b, Vec point, Vec normal)
{
    Vec at_a = velocity_at(world->motions.items[a].velocity, sub(point, world->frames.items[a].pose.point));
    Vec at_b = velocity_at(world->motions.items[b].velocity, sub(point, world->frames.items[b].pose.point));
    return dot(sub(at_a, at_b), normal);
}

/* Whether both bodies of a touch are alive and enabled. */
INLINE int are_present(const World *world, const TouchRow *touch)
{
    const BodyRow *a = &world->bodies[touch->a], *b = &world->bodies[touch->b];
    return a->id == touch->id_a && b->id == touch->id_b && !a->disabled && !b->disabled;
}

Vec contact_point(const World *world, const ContactRow *contact);
void begin_touch(World *world, ContactRow *contact, Twist velocity_a, Twist velocity_b);
void end_touch(World *world, ContactRow *contact);
void report_impulse(World *world, const ContactRow *contact, double impulse);
void report_pass(World *world, const Collider *a, const Collider *b, Vec point, Vec normal, double speed,
                 double impulse, double time);
int are_touching(const World *world, int64_t id_a, int64_t id_b);
void settle_touches(World *world);
void recount_touches(World *world);
