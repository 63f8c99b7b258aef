/* A contact is an impact in three cases:
 *
 *   - It is new and still closing.
 *   - It is bouncy, is near enough, and closes at no less than the world's `bounce_speed`.
 *   - It is with a wall, and its body has been sent hard into that. */
#include "dynamics/approach.h"

#include "collision/encounters.h"

/* Whether a bouncy contact is near enough to bounce now. If not, a sweep brings it there. */
static int is_in_range(const World *world, const ContactRow *contact)
{
    uint32_t either = status_of(world, contact->a) | status_of(world, contact->b);
    double range = PARTING * world->settings->unit;
    if (is_movable(world, contact->a) && either & JOINTED) {
        range = MARGIN * world->settings->unit;
    } else if (is_movable(world, contact->a) && !(either & BULLET)) {
        double leeway = leeway_for(world, thickness_between(world, contact->a, contact->b), either & LIVELY);
        range = most(contact->flags & TOUCHING ? range : 0, leeway);
    }
    return least_gap(contact) <= range;
}

INLINE double acceleration_along(const World *world, int slot, Vec normal)
{
    return dot(world->starts.items[slot].acceleration.linear, normal);
}

/* The same, but zero for a body that is not free to follow its acceleration. */
static double fall_of(const World *world, int slot, Vec normal)
{
    int falls = (status_of(world, slot) & (MOVABLE | STARTED | SUPPORTED)) == (MOVABLE | STARTED);
    return falls ? acceleration_along(world, slot, normal) : 0;
}

/* Whether two pieces that close across a gap meet at no less than a speed. Under an acceleration a they meet at
 * sqrt(closing^2 + 2 a gap), which for an overlap is how fast they did meet. */
int arrives_at(const World *world, const ContactRow *contact, Vec normal, double closing, double gap, double speed)
{
    if (!(closing > 0) || is_old_touch(contact)) {
        return closing >= speed;
    }
    double acceleration = is_movable(world, contact->a)
                              ? fall_of(world, contact->a, normal) - fall_of(world, contact->b, normal)
                              : -acceleration_along(world, contact->b, normal);
    return closing * closing + 2 * acceleration * gap >= speed * speed;
}

/* Whether a body that lies against a wall closes on it at the speed of a hard impact. */
INLINE int is_driven_into_wall(const World *world, const ContactRow *contact, double fastest)
{
    double unit = world->settings->unit;
    /* One point that is only near may be a near miss. */
    int adjoins = contact->flags & TOUCHING || (contact->flags & TWO_POINTS && least_gap(contact) <= PARTING * unit);
    return adjoins && !is_movable(world, contact->a) && fastest > HARD_IMPACT * unit;
}

Approach approach_of(const World *world, const ContactRow *contact, double dt)
{
    ASSERT(can_push(world, contact));
    double unit = world->settings->unit;
    Vec normal = normal_of(world, contact);
    Vec between = sub(frame_of(world, contact->b)->pose.point, frame_of(world, contact->a)->pose.point);
    Approach approach = {
        .normal = normal,
        .aside = cross(between, normal),
        .along = dot(between, normal),
        .fastest = -INFINITY,
        .bounces = contact->rebound > 0,
    };
    double head_on = head_on_speed(world, contact);
    double spin_a = velocity_of(world, contact->a).angular;
    double spin_b = velocity_of(world, contact->b).angular;
    double least_speed = (is_old_touch(contact) ? LEAST_REBOUND : SETTLED_SPEED) * unit;
    double bounce_speed = most(world->settings->bounce_speed, least_speed);
    double least_closing = is_old_touch(contact) ? bounce_speed : 0; /* That spares most of a heap the rest. */
    for (int i = 0; i < point_count(contact); i++) {
        double lever = i ? contact->lever_1 : contact->lever_0;
        double gap = i ? contact->gap_1 : contact->gap_0;
        double closing = head_on + (spin_a * lever - spin_b * (lever - approach.aside));
        approach.closing[i] = closing;
        approach.fastest = most(approach.fastest, closing - room_of(contact, gap) / dt);
        int may_bounce = (contact->restitution > 0) & (gap < closing * dt) & (closing >= least_closing);
        if (may_bounce && is_in_range(world, contact)) {
            approach.bounces |= arrives_at(world, contact, normal, closing, gap, bounce_speed);
        }
    }
    int is_arriving = contact->flags & FRESH && approach.fastest > SETTLED_SPEED * unit;
    approach.is_impact = approach.bounces || is_arriving || is_driven_into_wall(world, contact, approach.fastest);
    return approach;
}
