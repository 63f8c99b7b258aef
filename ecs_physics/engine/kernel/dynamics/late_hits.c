#include "dynamics/late_hits.h"

#include "collision/touches.h"
#include "dynamics/shorthand.h"

/* No point of a body closes faster than this. */
INLINE double top_speed_of(const World *world, int slot)
{
    Twist velocity = velocity_of(world, slot);
    return fabs(velocity.linear.x) + fabs(velocity.linear.y) + fabs(velocity.angular) * frame_of(world, slot)->reach;
}

INLINE int may_hit(const World *world, const ContactRow *contact)
{
    return top_speed_of(world, contact->a) + top_speed_of(world, contact->b) >= world->settings->hit_speed;
}

/* Reports the fastest of a contact's points that is about to land, if that is a hit. A point that bears a load has
 * landed before, so with `only_unloaded` it does not count. Returns whether there is a report. */
static int report_landing(World *world, const ContactRow *contact, int only_unloaded, double time)
{
    Pose pose_a = frame_of(world, contact->a)->pose;
    Vec normal = normal_of(world, contact);
    double aside = cross(sub(frame_of(world, contact->b)->pose.point, pose_a.point), normal);
    Twist a = velocity_of(world, contact->a);
    Twist b = velocity_of(world, contact->b);
    double speed = 0;
    double fastest_lever = 0;
    for (int i = 0; i < point_count(contact); i++) {
        double lever = i ? contact->lever_1 : contact->lever_0;
        double closing = dot(sub(a.linear, b.linear), normal) + (a.angular * lever - b.angular * (lever - aside));
        int counts = !only_unloaded || (i ? contact->impulse_1 : contact->impulse_0) == 0;
        if (counts && closing > speed && (i ? contact->gap_1 : contact->gap_0) < closing * time) {
            speed = closing;
            fastest_lever = lever;
        }
    }
    if (!(speed >= world->settings->hit_speed)) {
        return 0;
    }
    const Collider *collider_a = collider_with(world, contact->a, contact->key_a);
    const Collider *collider_b = collider_with(world, contact->b, contact->key_b);
    if (!collider_a || !collider_b) {
        return 0;
    }
    TouchRow touch = touch_of(contact);
    touch.layer_a = collider_a->layer;
    touch.layer_b = collider_b->layer;
    touch.layer_epoch = world->settings->layer_epoch;
    touch.point = to_world(
        pose_a, sub(times(contact->normal, contact->tangent_lever), times(left_of(contact->normal), fastest_lever)));
    touch.normal = normal;
    touch.speed = speed;
    touch.velocity_a = a.linear;
    touch.velocity_b = b.linear;
    orient_touch(&touch, contact->flags);
    APPEND(world->failed, world->events.reports, (Report){.touch = touch, .kind = LATE_HIT});
    return !world->failed;
}

INLINE TouchRow *last_report(const World *world)
{
    return &world->events.reports.items[world->events.reports.count - 1].touch;
}

/* For an impact that has been solved. The bodies must still have their old velocities. */
void report_late_hit(World *world, const ContactRow *contact, double impulse)
{
    if (may_hit(world, contact) && report_landing(world, contact, 0, 1 / world->steps_a_second)) {
        last_report(world)->impulse = impulse;
    }
}

/* It only saves time, where a large heap is nearly at rest. */
static int is_any_fast(const World *world)
{
    EACH(slot, world->active) {
        if (!(top_speed_of(world, *slot) < world->settings->hit_speed / 2)) {
            return 1;
        }
    }
    return 0;
}

/* Before the solver, which stops a point up to a substep past the step's end. Until it is confirmed, each report
 * has its contact's index as its `count`. */
void foresee_late_hits(World *world, double dt)
{
    if (world->solver.contacts.count > world->active.count && !is_any_fast(world)) {
        return;
    }
    EACH(entry, world->solver.contacts) {
        const ContactRow *contact = &world->contacts.items[entry->index];
        int has_free_point = contact->impulse_0 == 0 || (entry->has_two_points && contact->impulse_1 == 0);
        if (has_free_point && is_old_touch(contact) && may_hit(world, contact) &&
            report_landing(world, contact, 1, dt + world->settings->last_substep)) {
            last_report(world)->count = entry->index;
        }
    }
}

/* After the solver. One at which that has not pushed was no hit. */
void confirm_late_hits(World *world, int first_report)
{
    for (int i = first_report; i < world->events.reports.count && world->events.reports.items[i].kind == LATE_HIT;
         i++) {
        TouchRow *touch = &world->events.reports.items[i].touch;
        touch->impulse = world->contacts.items[touch->count].impulse;
        touch->speed = touch->impulse > 0 ? touch->speed : 0;
        touch->count = 0;
    }
}
