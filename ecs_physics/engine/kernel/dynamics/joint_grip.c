/* A grip is friction in the plane. Its impulses across and along, which are a joint's first two rows, must lie within a
 * circle of the radius h grip. The solver knows only bounds for each row, so each solve gets a box inside that circle.
 *
 * With the last impulses p, the slip s that those would leave, and a mass m, Coulomb's law is
 *
 *     p = the nearest point of the circle to p - m s.
 *
 * So the box has its corner at that point. A grip that slides then acts against its slip, and one that holds does not
 * creep. What a tire's motor cannot use is left for the row across. */
#include "dynamics/joint_grip.h"

#include "dynamics/jams.h"

static double wanted_impulse(const System *system, const Row *row, double mass)
{
    double slip = speed_of(system, row) + change_of(system, row) - row->target_speed;
    return fabs(row->impulse - mass * slip);
}

static void bound_by(Row *row, double most_impulse)
{
    row->low = -most_impulse;
    row->high = most_impulse;
}

/* For a joint whose rows have been aimed. */
void share_grip(World *world, const RowSource *source, double h)
{
    const System *system = &world->system;
    const JointRow *joint = &world->joints[source->index];
    const ConstraintRow *constraints = constraints_for(world, source);
    ASSERT(source->row_count >= 2 && constraints[0].mode == GRIP);
    Row *across = rows_of(world, source);
    Row *along = across + 1;
    double limit = least(joint->grip * h, limit_in_jam(world, island_of(system, along), 1, h));
    double most_along = constraints[1].mode == MOTOR ? joint->max_effort * h : INFINITY;
    if (limit == INFINITY) {
        bound_by(along, most_along);
        bound_by(across, limit);
        return;
    }
    double mass = least(along->mass, across->mass);
    Vec wanted = vec(wanted_impulse(system, along, mass), wanted_impulse(system, across, mass));
    double size = length_of(wanted);
    double share = size > limit ? wanted.x * (limit / size) : wanted.x + (limit - size) * PULL_SPARE;
    bound_by(along, least(most_along, share));
    bound_by(across, sqrt(most(0, limit * limit - along->high * along->high)));
}
