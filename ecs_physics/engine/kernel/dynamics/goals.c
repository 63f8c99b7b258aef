/* In each step a body gets the velocity that covers an even share of the way that is left, so it carries and pushes as
 * any kinematic body does. */
#include "dynamics/goals.h"

/* Before a step. A kinematic body turns about its origin. */
void head_for_goals(World *world)
{
    int64_t tick = world->settings->tick;
    EACH(slot, world->active) {
        BodyRow *body = &world->bodies[*slot];
        if (body->motion != KINEMATIC || body->arrives_at <= tick) {
            continue;
        }
        double rate = world->steps_a_second / (double)(body->arrives_at - tick);
        body->velocity = times(sub(body->goal, body->position), rate);
        if (body->turns_to_goal && !body->fixed_rotation) {
            body->spin = (body->goal_angle - body->angle) * rate;
        }
    }
}

/* After a step's tick has been counted. */
void stop_at_goals(World *world)
{
    EACH(slot, world->active) {
        BodyRow *body = &world->bodies[*slot];
        if (body->motion == KINEMATIC && body->arrives_at == world->settings->tick) {
            body->velocity = vec(0, 0);
            body->spin = body->turns_to_goal ? 0 : body->spin;
            world->motions.items[*slot].velocity = twist(body->velocity, body->spin);
        }
    }
}
