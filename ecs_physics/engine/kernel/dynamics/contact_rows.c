/* A direct contact is a spring, as in `softness.h`, but on the mass m of its whole island. With the gap C, in a solve
 * of length h, its rows have the stiffness D = m s and the impulses
 *
 *     max(-D (J v + bias), 0)                  at each point, where the bias is C / h while apart, and else rate C;
 *     last - D (J v + slip), within +-mu N     for friction, where N is the points' impulse in the last solve. */
#include "dynamics/contact_rows.h"

#include "dynamics/nets.h"
#include "dynamics/softness.h"
#include "dynamics/solver_contacts.h"

/* From body b's centre of mass to the corner of its round piece's core that is nearest to the face that it rolls on. */
static Vec axle_of(World *world, const ContactRow *contact, Vec normal)
{
    const Collider *collider = collider_with(world, contact->b, contact->key_b);
    Vec axle = vec(0, 0);
    for (int i = 0; collider && i < collider->piece->corner_count; i++) {
        Vec from_centre = sub(corners_of(collider->piece)[i].point, world->bodies[contact->b].centre);
        Vec corner = turned(from_centre, frame_of(world, contact->b)->pose.rotation);
        if (i == 0 || dot(corner, normal) < dot(axle, normal)) {
            axle = corner;
        }
    }
    return axle;
}

static void prepare_contact(World *world, RowSource *source, const ContactGeometry *geometry, double impulse_scale,
                            double phase)
{
    const System *system = &world->system;
    const ContactRow *contact = &world->contacts.items[source->index];
    Row *points = rows_of(world, source);
    double stiffness = island_of(system, points)->mass * spring_stiffness(phase);
    double load = 0;
    for (int i = 0; i < point_rows_in(source); i++) {
        Row *point = &points[i];
        set_contact_row(system, point, geometry->normal, geometry->lever_a[i], geometry->lever_b[i]);
        point->stiffness = stiffness;
        point->impulse = (i ? contact->impulse_1 : contact->impulse_0) * impulse_scale;
        point->error = geometry->gap[i];
        point->high = INFINITY;
        point->state = point->impulse > 0 ? FREE : AT_LOW;
        load += point->impulse;
    }
    Row *friction = friction_row_of(world, source);
    set_contact_row(system, friction, left_of(geometry->normal), geometry->tangent_a, geometry->tangent_b);
    friction->stiffness = stiffness;
    friction->impulse = contact->friction_impulse * impulse_scale;
    int sticks = fabs(friction->impulse) < STICKING_SHARE * contact->friction * load;
    friction->state = sticks ? FREE : friction->impulse < 0 ? AT_LOW : AT_HIGH;
    if (contact->flags & ROLLS && rolls_alone(world, contact->b) && velocity_of(world, contact->a).angular == 0) {
        source->axle = axle_of(world, contact, geometry->normal);
    }
}

/* Sets what lasts for an engine step, from the solver's `geometries`. */
void prepare_contact_rows(World *world, double h, double impulse_scale)
{
    ASSERT(world->islands.contacts.count == world->solver.direct_contacts.count);
    double phase = direct_phase(world, h);
    for (int i = 0; i < world->islands.contacts.count; i++) {
        RowSource *source = &world->islands.contacts.items[i];
        prepare_contact(world, source, &world->solver.geometries.items[i], impulse_scale, phase);
    }
}

typedef struct {
    double gap;
    Vec curving; /* What the axle's curve adds to the speeds along the normal and the tangent. */
} Roll;

/* A round piece is held at its axle, which circles the centre of mass. Rows that stayed as they were for a whole step
 * would take energy at each step's start, by turning the velocity to their new direction. So they follow the axle e,
 * and allow for its curve. At the spin w, the chord that it takes in a solve has the velocity
 *
 *     v + w x e - w^2 h e / 2. */
static Roll follow_axle(World *world, const RowSource *source, double h)
{
    const ContactRow *contact = &world->contacts.items[source->index];
    const Collider *collider = collider_with(world, contact->b, contact->key_b);
    ASSERT(collider);
    const Motion *a = &world->motions.items[contact->a];
    const Motion *b = &world->motions.items[contact->b];
    Row *point = rows_of(world, source);
    Vec normal = as_twist(point->jacobian[1]).linear;
    Vec axle = turned(source->axle, rotation_by(b->shift.angular));
    point->jacobian[1][ANGULAR_AXIS] = cross(axle, normal);
    friction_row_of(world, source)->jacobian[1][ANGULAR_AXIS] = dot(axle, normal) - collider->piece->radius;
    Vec moved = add(sub(b->shift.linear, a->shift.linear), sub(axle, source->axle));
    return (Roll){
        .gap = point->error + dot(moved, normal),
        .curving = times(turned_back(axle, normal), -b->velocity.angular * b->velocity.angular * h / 2),
    };
}

static void aim_contact(World *world, const RowSource *source, double h, double rate)
{
    const ContactRow *contact = &world->contacts.items[source->index];
    const double *shift_a = as_axes(&world->motions.items[contact->a].shift);
    const double *shift_b = as_axes(&world->motions.items[contact->b].shift);
    Row *points = rows_of(world, source);
    int is_in_net = is_of_net(&world->system, source->node);
    Vec curving = vec(0, 0);
    double load = 0;
    for (int i = 0; i < point_rows_in(source); i++) {
        Row *point = &points[i];
        double gap = point->error + along_row(point, shift_a, shift_b);
        if (!is_zero(source->axle)) {
            Roll roll = follow_axle(world, source, h);
            gap = roll.gap;
            curving = roll.curving;
        }
        double cap = ISLAND_PUSH_OUT_SPEED * world->settings->unit;
        cap += is_in_net ? bearing_bias(point->impulse, point->stiffness) : 0;
        double bias = gap > 0 ? gap / h : most(rate * gap, -cap);
        point->base = -point->stiffness * (bias + curving.x);
        load += point->impulse;
    }
    Row *friction = friction_row_of(world, source);
    friction->high = contact->friction * load;
    friction->low = -friction->high;
    friction->base = friction->impulse - friction->stiffness * (contact->slip + curving.y);
}

/* Sets what lasts for one solve. */
void aim_contact_rows(World *world, double h)
{
    double rate = spring_rate(direct_phase(world, h), h);
    EACH(source, world->islands.contacts) {
        aim_contact(world, source, h, rate);
    }
}

void store_contact_rows(World *world)
{
    EACH(source, world->islands.contacts) {
        const Row *points = rows_of(world, source);
        double second = point_rows_in(source) == 2 ? points[1].impulse : 0;
        ContactImpulses impulses = {
            .normal = {points[0].impulse / ISLAND_STRIDE + 0.0, second / ISLAND_STRIDE + 0.0},
            .friction = friction_row_of(world, source)->impulse / ISLAND_STRIDE + 0.0,
            .total = source->total_impulse,
            .total_friction = source->total_friction,
        };
        store_impulses(world, source->index, impulses);
    }
}
