#include "dynamics/rolling.h"

#include "dynamics/shorthand.h"

/* A wall's radius does not count: a ball rolls alike on a thin floor and on a thick one. */
static double rolling_radius(const Collider *a, const Collider *b)
{
    double radius_a = a->motion == DYNAMIC ? a->piece->radius : 0;
    double radius_b = b->piece->radius;
    return radius_a > 0 && radius_b > 0 ? least(radius_a, radius_b) : most(radius_a, radius_b);
}

INLINE void turn_apart(World *world, const Roller *roller, double impulse)
{
    if (roller->inverse_moment_a != 0) {
        world->motions.items[roller->a].velocity.angular -= roller->inverse_moment_a * impulse;
    }
    world->motions.items[roller->b].velocity.angular += roller->inverse_moment_b * impulse;
}

static void add_roller(World *world, const SolverContact *entry, double impulse_scale)
{
    ContactRow *contact = &world->contacts.items[entry->index];
    const Collider *a = collider_with(world, contact->a, contact->key_a);
    const Collider *b = collider_with(world, contact->b, contact->key_b);
    if (!a || !b) {
        contact->rolling_impulse = 0;
        return;
    }
    double lever = most(a->piece->rolling_resistance, b->piece->rolling_resistance) * rolling_radius(a, b);
    double load = entry->has_two_points ? contact->impulse_0 + contact->impulse_1 : contact->impulse_0;
    Roller roller = {
        .index = entry->index,
        .a = entry->a,
        .b = entry->b,
        .inverse_moment_a = is_movable(world, entry->a) ? world->bodies[entry->a].inverse_moment : 0,
        .inverse_moment_b = world->bodies[entry->b].inverse_moment,
        .limit = lever * load * impulse_scale,
    };
    double inverse_moment = roller.inverse_moment_a + roller.inverse_moment_b;
    if (!(roller.limit > 0 && inverse_moment > 0)) {
        contact->rolling_impulse = 0;
        return;
    }
    roller.moment = 1 / inverse_moment;
    roller.impulse = clamped(contact->rolling_impulse * impulse_scale, -roller.limit, roller.limit);
    turn_apart(world, &roller, roller.impulse);
    APPEND(world->failed, world->rolling.rollers, roller);
}

/* Lists the contacts of this level that resist, and gives their bodies the warm start. */
void start_rollers(World *world, double impulse_scale)
{
    world->rolling.rollers.count = 0;
    if (!world->rolling.is_used) {
        return;
    }
    EACH(entry, world->solver.contacts) {
        add_roller(world, entry, impulse_scale);
    }
    EACH(entry, world->solver.direct_contacts) {
        add_roller(world, entry, impulse_scale);
    }
}

void solve_rollers(World *world)
{
    EACH(roller, world->rolling.rollers) {
        double spin = velocity_of(world, roller->b).angular - velocity_of(world, roller->a).angular;
        double impulse = clamped(roller->impulse - roller->moment * spin, -roller->limit, roller->limit);
        turn_apart(world, roller, impulse - roller->impulse);
        roller->impulse = impulse;
    }
}

/* As with a contact's other impulses, what is kept is for a substep at an effort of 1. */
void store_rollers(World *world)
{
    EACH(roller, world->rolling.rollers) {
        world->contacts.items[roller->index].rolling_impulse = roller->impulse * world->solver.effort;
    }
}
