/* Notes what happens to pairs of pieces while a step goes on. A report changes no touch, so a step that fails can
 * simply drop them. `touches.c` applies them all at the end. */
#include "collision/touches.h"

/* A touch that names a contact's bodies and parts, and says nothing more. Every field is named, or a compiler would
 * first clear the row with a string instruction, which is slow. */
inline __attribute__((always_inline)) TouchRow touch_of(const ContactRow *contact)
{
    return (TouchRow){
        .id_a = contact->key_a >> INDEX_BITS,
        .id_b = contact->key_b >> INDEX_BITS,
        .sensor_part = 0,
        .part_a = contact->part_a,
        .part_b = contact->part_b,
        .layer_a = 0,
        .layer_b = 0,
        .layer_epoch = 0,
        .point = vec(0, 0),
        .normal = vec(0, 0),
        .speed = 0,
        .velocity_a = vec(0, 0),
        .velocity_b = vec(0, 0),
        .impulse = 0,
        .a = contact->a,
        .b = contact->b,
        .count = 0,
        .absence = 0,
    };
}

/* Puts a touch's bodies in the order of events, with the sensor or else the older first, and completes its key.
 * The flags are a contact's. */
void orient_touch(TouchRow *touch, int flags)
{
    int is_reversed = flags & SENSOR_B || (!(flags & SENSOR_A) && touch->id_a > touch->id_b);
    if (is_reversed) {
        SWAP(touch->id_a, touch->id_b);
        SWAP(touch->part_a, touch->part_b);
        SWAP(touch->layer_a, touch->layer_b);
        SWAP(touch->velocity_a, touch->velocity_b);
        SWAP(touch->a, touch->b);
        touch->normal = negated(touch->normal);
    }
    touch->sensor_part = flags & (SENSOR_A | SENSOR_B) ? touch->part_a : SOLID;
    if (flags & BOTH_SENSORS) {
        touch->sensor_part |= ((int64_t)touch->part_b + 1) << SECOND_SENSOR_SHIFT;
    }
}

INLINE void add_report(World *world, int kind, TouchRow touch, int flags, double rank)
{
    ASSERT(touch.a != touch.b);
    if (!RESERVE(world->failed, world->events.reports, (size_t)world->events.reports.count + 1)) {
        return;
    }
    Report *report = &world->events.reports.items[world->events.reports.count++];
    report->touch = touch;
    report->touch.layer_epoch = world->settings->layer_epoch;
    report->rank = rank;
    report->kind = kind;
    orient_touch(&report->touch, flags);
}

/* In the world: the deeper point, or the middle of two that are about as deep. It is found again from its levers. */
Vec contact_point(const World *world, const ContactRow *contact)
{
    double level = KEEP_MANIFOLD * world->settings->unit;
    double lever = (contact->lever_0 + contact->lever_1) / 2;
    if (contact->gap_1 > contact->gap_0 + level) {
        lever = contact->lever_0;
    } else if (contact->gap_0 > contact->gap_1 + level) {
        lever = contact->lever_1;
    }
    /* Against a wall, the tangent's lever is to the moving body's surface, and not to the middle of the gap. */
    double along = contact->tangent_lever - (world->bodies[contact->a].motion == DYNAMIC ? 0 : least_gap(contact) / 2);
    Vec point = sub(times(contact->normal, along), times(left_of(contact->normal), lever));
    return to_world(world->frames.items[contact->a].pose, point);
}

/* The velocities are the two bodies' just before. Of the contacts that open one touch, the fastest is reported. */
void begin_touch(World *world, ContactRow *contact, Twist velocity_a, Twist velocity_b)
{
    const Collider *a = collider_with(world, contact->a, contact->key_a);
    const Collider *b = collider_with(world, contact->b, contact->key_b);
    if (!a || !b) {
        return; /* Only a state from outside has such a contact. */
    }
    const Pose *centre_a = &world->frames.items[contact->a].pose;
    const Pose *centre_b = &world->frames.items[contact->b].pose;
    TouchRow touch = touch_of(contact);
    touch.layer_a = a->layer;
    touch.layer_b = b->layer;
    touch.point = contact_point(world, contact);
    touch.normal = turned(contact->normal, centre_a->rotation);
    Vec at_a = velocity_at(velocity_a, sub(touch.point, centre_a->point));
    Vec at_b = velocity_at(velocity_b, sub(touch.point, centre_b->point));
    touch.speed = most(dot(sub(at_a, at_b), touch.normal), 0);
    touch.velocity_a = velocity_a.linear;
    touch.velocity_b = velocity_b.linear;
    contact->flags |= TOUCHING | FRESH;
    add_report(world, BEGIN, touch, contact->flags, touch.speed);
}

void end_touch(World *world, ContactRow *contact)
{
    ASSERT(contact->flags & TOUCHING);
    contact->flags &= ~(TOUCHING | FRESH);
    add_report(world, END, touch_of(contact), contact->flags, 0);
}

/* An impulse on a fresh contact counts towards its `began`. */
void report_impulse(World *world, const ContactRow *contact, double impulse)
{
    TouchRow touch = touch_of(contact);
    touch.impulse = impulse;
    add_report(world, IMPULSE, touch, contact->flags, 0);
}

/* A pass outranks any contact, whose rank is a speed, and an earlier pass outranks a later one. */
void report_pass(World *world, const Collider *a, const Collider *b, const BriefTouch *brief)
{
    TouchRow touch = {
        .id_a = a->key >> INDEX_BITS,
        .id_b = b->key >> INDEX_BITS,
        .part_a = a->piece->part,
        .part_b = b->piece->part,
        .layer_a = a->layer,
        .layer_b = b->layer,
        .point = brief->point,
        .normal = brief->normal,
        .speed = brief->speed,
        .velocity_a = world->motions.items[a->body].velocity.linear,
        .velocity_b = world->motions.items[b->body].velocity.linear,
        .impulse = brief->impulse,
        .a = a->body,
        .b = b->body,
    };
    add_report(world, PASS, touch, sensor_flags(a, b), RUNAWAY * (2 - brief->time));
}
