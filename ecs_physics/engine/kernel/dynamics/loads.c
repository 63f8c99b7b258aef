/* A load is sampled at the start of a step. Held for the whole step it would lag by half of one, and a load that
 * follows the position would pump energy into its own swing. Given as one kick at the start it would not, which is the
 * symplectic Euler method. But a kick is no match for gravity or friction, which act all through the step.
 *
 * So a load is split. Its steady part is held, and only the change from that is a kick. The steady part is the load as
 * it began, or as it was when the body had last been in balance for BALANCE_TIME. A body is in balance while its
 * velocity changes by far less than its kick. However the load is split, the step's impulse is the whole load times
 * the step. */
#include "dynamics/loads.h"

#include "dynamics/shorthand.h"

static Twist steady_acceleration(const BodyRow *body)
{
    return acceleration_by(body, body->steady_force, body->steady_torque);
}

/* The acceleration by how much a body's load differs from its stored steady part. */
static Twist change_since_steady(const BodyRow *body)
{
    return acceleration_by(body, sub(body->force, body->steady_force), body->torque - body->steady_torque);
}

/* Whether a load has changed much in its second step, as that of water or of a soft wall does. None of it is steady. */
static int rises_from_nothing(const BodyRow *body)
{
    if (body->balanced_for != JUST_BEGUN) {
        return 0;
    }
    double square_change = square_speed(body, change_since_steady(body));
    return square_change / (RISING_SHARE * RISING_SHARE) > square_speed(body, steady_acceleration(body));
}

/* Whether a body had no load in the last step. */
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

/* Gives a body the kick of a whole step. */
void kick_body(World *world, int slot)
{
    ASSERT(status_of(world, slot) & STARTED);
    Twist change = load_change(world, &world->bodies[slot]);
    Twist velocity = twist_plus(velocity_of(world, slot), change, 1 / world->steps_a_second);
    world->motions.items[slot].velocity = velocity;
    world->starts.items[slot].velocity = velocity;
}

/* A load that was sampled some steps ago lags by that much more, and its kick would by now have moved the body. So
 * would the first step of one that has proved to rise from nothing, which was held and so lagged by half a step. A body
 * that is not free to move that way goes further, or less far, along the path that it has. */
void make_up_for_age(World *world, int slot, double dt)
{
    const BodyRow *body = &world->bodies[slot];
    Twist *shift = &world->motions.items[slot].shift;
    Twist owed = twist_plus((Twist){0}, load_change(world, body), body->load_age);
    if (!has_just_begun(world, body) && rises_from_nothing(body)) {
        owed = twist_plus(owed, steady_acceleration(body), 0.5);
    }
    if (is_still(owed)) {
        return;
    }
    double square_time = dt / world->steps_a_second;
    double square_shift = square_speed(body, *shift);
    if (!(status_of(world, slot) & (PUSHED | JOINTED))) {
        *shift = twist_plus(*shift, owed, square_time);
    } else if (square_shift > 0) {
        double along = dot(owed.linear, shift->linear) + owed.angular * shift->angular * square_gyration(body);
        *shift = twist_plus(*shift, *shift, clamped(along * square_time / square_shift, -MOST_STRETCH, MOST_STRETCH));
    }
}

/* Whether a body's velocity has changed by far less in this step than its kick alone would have made it. */
static int is_in_balance(const World *world, int slot, double dt)
{
    const BodyRow *body = &world->bodies[slot];
    /* Contacts give a little as their load changes. */
    double noise = (status_of(world, slot) & PUSHED ? SETTLED_SPEED : STALLED_SPEED) * world->settings->unit * dt;
    Twist gained = twist_plus(twist(body->velocity, body->spin), world->notes.items[slot].step_velocity, -1);
    double square_kick = has_just_begun(world, body) ? 0 : square_speed(body, change_since_steady(body)) * (dt * dt);
    return square_speed(body, gained) <= BALANCE * BALANCE * square_kick + noise * noise;
}

/* Works out which part of a body's load is steady in its next step. */
static void settle_load(World *world, int slot)
{
    BodyRow *body = &world->bodies[slot];
    double dt = 1 / world->steps_a_second;
    int is_new = has_just_begun(world, body);
    int is_balanced = is_in_balance(world, slot, dt);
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
    body->loaded_at = world->settings->tick + 2; /* That is the tick after the next step. */
}

/* Clears the loads at the end of a step, before its tick is counted. */
void use_up_loads(World *world)
{
    EACH(slot, world->loaded) {
        BodyRow *body = &world->bodies[*slot];
        if (is_loaded(body)) {
            settle_load(world, *slot);
        }
        body->force = vec(0, 0);
        body->torque = 0;
        body->load_age = 0;
    }
}
