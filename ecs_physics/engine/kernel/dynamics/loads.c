/* A load is sampled at the start of a step. Held for the whole step it would lag by half of one, and a load that
 * follows the position would pump energy into its own swing. Given as one kick at the start it would not, which is the
 * symplectic Euler method. But a kick is no match for gravity or friction, which act all through the step.
 *
 * So a load is split. Its steady part is held, and only the change from that is a kick. The steady part is the load as
 * it began, or as it was when the body had last been in balance for BALANCE_TIME. A body is in balance while its
 * velocity changes by far less than its kick. However the load is split, the step's impulse is the load times the step.
 */
#include "dynamics/loads.h"

static Twist acceleration_by(const BodyRow *body, Vec force, double torque)
{
    return twist(times(force, body->inverse_mass), body->inverse_moment > 0 ? torque * body->inverse_moment : 0);
}

static Twist change_since_steady(const BodyRow *body)
{
    return acceleration_by(body, sub(body->force, body->steady_force), body->torque - body->steady_torque);
}

/* A load that has changed by half in its second step has risen from nothing, as that of water or of a soft wall does.
 */
static int rises_from_nothing(const BodyRow *body)
{
    Twist first = acceleration_by(body, body->steady_force, body->steady_torque);
    return body->balanced_for == JUST_BEGUN &&
           4 * square_speed(body, change_since_steady(body)) > square_speed(body, first);
}

static int has_just_begun(const World *world, const BodyRow *body)
{
    return body->loaded_at != world->settings->tick + 1;
}

/* The acceleration by the part of a body's load that is not steady. */
Twist load_change(const World *world, const BodyRow *body)
{
    if (has_just_begun(world, body) || body->balanced_for >= BALANCE_TIME) {
        return (Twist){0};
    }
    return rises_from_nothing(body) ? acceleration_by(body, body->force, body->torque) : change_since_steady(body);
}

/* Once in a step, for a body that has been started. */
void kick_body(World *world, int slot)
{
    Twist change = load_change(world, &world->bodies[slot]);
    Twist velocity = twist_plus(world->motions.items[slot].velocity, change, 1 / world->steps_a_second);
    world->motions.items[slot].velocity = world->starts.items[slot].velocity = velocity;
}

/* A load that was sampled some steps ago lags by that much more, and its kick would by now have moved the body. So
 * would the first step of one that has proved to rise from nothing. A body that is not free to move that way goes
 * further, or less far, along the path that it has. */
void make_up_for_age(World *world, int slot, double dt)
{
    const BodyRow *body = &world->bodies[slot];
    Twist *shift = &world->motions.items[slot].shift;
    Twist owed = twist_plus((Twist){0}, load_change(world, body), body->load_age);
    if (!has_just_begun(world, body) && rises_from_nothing(body)) {
        owed = twist_plus(owed, acceleration_by(body, body->steady_force, body->steady_torque), 0.5);
    }
    if (is_still(owed)) {
        return;
    }
    double square_time = dt / world->steps_a_second, square = square_speed(body, *shift);
    if (!(world->status.items[slot] & (PUSHED | JOINTED))) {
        *shift = twist_plus(*shift, owed, square_time);
    } else if (square > 0) {
        double along = dot(owed.linear, shift->linear) + owed.angular * shift->angular * square_gyration(body);
        *shift = twist_plus(*shift, *shift, clamped(along * square_time / square, -MOST_STRETCH, MOST_STRETCH));
    }
}

static void settle_load(World *world, int slot)
{
    BodyRow *body = &world->bodies[slot];
    double dt = 1 / world->steps_a_second;
    /* Contacts give a little as their load changes. */
    double floor = (world->status.items[slot] & PUSHED ? SETTLED_SPEED : STALLED_SPEED) * world->settings->unit * dt;
    int is_new = has_just_begun(world, body);
    Twist gained = twist_plus(twist(body->velocity, body->spin), world->notes.items[slot].step_velocity, -1);
    double kick = is_new ? 0 : square_speed(body, change_since_steady(body)) * (dt * dt);
    int is_balanced = square_speed(body, gained) <= BALANCE * BALANCE * kick + floor * floor;
    if (is_new || body->balanced_for >= BALANCE_TIME) {
        body->steady_force = body->force;
        body->steady_torque = body->torque;
        body->balanced_for = is_balanced ? BALANCE_TIME : is_new ? JUST_BEGUN : 0;
    } else {
        if (rises_from_nothing(body)) {
            body->steady_force = vec(0, 0);
            body->steady_torque = 0;
        }
        body->balanced_for = is_balanced ? most(body->balanced_for, 0) + dt : 0;
    }
    body->loaded_at = world->settings->tick + 2;
}

/* At the end of a step, before its tick is counted. */
void use_up_loads(World *world)
{
    EACH(slot, world->loaded) {
        BodyRow *body = &world->bodies[*slot];
        if (is_loaded(body)) {
            settle_load(world, *slot);
        }
        body->force = vec(0, 0);
        body->torque = body->load_age = 0;
    }
}
