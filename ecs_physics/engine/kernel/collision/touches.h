/* Turns what pairs of pieces did in a step into one `began` and one `ended` for each pair of bodies. */
#pragma once

#include "world.h"

/* Two pieces met at the share `time` of the step, and may be apart again at its end. The normal runs from a to b. */
typedef struct {
    Vec point, normal;
    double speed, impulse, time;
} BriefTouch;

INLINE int is_of_two_sensors(const TouchRow *touch)
{
    return touch->sensor_part >> SECOND_SENSOR_SHIFT > 0;
}

/* Whether both bodies of a touch are alive and enabled. */
INLINE int are_present(const World *world, const TouchRow *touch)
{
    const BodyRow *a = &world->bodies[touch->a], *b = &world->bodies[touch->b];
    return a->id == touch->id_a && b->id == touch->id_b && !a->disabled && !b->disabled;
}

/* Whether either of two bodies was spawned, teleported, reshaped or refiltered since the last step. */
INLINE int is_either_disturbed(const World *world, int a, int b)
{
    int64_t tick = world->settings->tick;
    return world->bodies[a].disturbed_at == tick || world->bodies[b].disturbed_at == tick;
}

/* reports.c */
TouchRow touch_of(const ContactRow *contact);
void orient_touch(TouchRow *touch, int flags);
Vec contact_point(const World *world, const ContactRow *contact);
void begin_touch(World *world, ContactRow *contact, Twist velocity_a, Twist velocity_b);
void end_touch(World *world, ContactRow *contact);
void report_impulse(World *world, const ContactRow *contact, double impulse);
void report_pass(World *world, const Collider *a, const Collider *b, const BriefTouch *brief);

/* touches.c */
int are_touching(const World *world, int64_t id_a, int64_t id_b);
void settle_touches(World *world);
void recount_touches(World *world);
