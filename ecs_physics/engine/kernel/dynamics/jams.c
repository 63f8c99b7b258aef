/* Nothing else would stop a winch, or a motor of unlimited strength, from driving its body through a wall.
 *
 * So an island is *jammed* while walls push on it with more than JAM_LOAD times its mass, and its drives then give at
 * most JAM_EFFORT times its mass. */
#include "dynamics/jams.h"

#include "dynamics/adjustment.h"

static void add_up_wall_loads(World *world)
{
    System *system = &world->system;
    EACH(island, system->islands) {
        island->wall_load = 0;
    }
    EACH(source, world->islands.contacts) {
        const Row *points = rows_of(world, source);
        if (node_at(system, points, 0)->is_movable) {
            continue;
        }
        for (int i = 0; i < point_rows_in(source); i++) {
            island_of(system, points)->wall_load += points[i].impulse;
        }
    }
}

/* What turns a force into a drive's own unit. For a torque that is the size of the larger body that it turns. */
static double lever_of(const World *world, const ConstraintRow *constraint, const Row *row)
{
    if (constraint->measure != ANGLE) {
        return 1;
    }
    double lever = 0;
    for (int end = 0; end < 2; end++) {
        const Node *node = node_at(&world->system, row, end);
        if (node->is_movable) {
            lever = most(lever, size_of_body(frame_of(world, node->slot), world->settings->unit));
        }
    }
    return lever;
}

/* The greatest impulse of a drive in one solve. It is infinite unless the island is jammed. */
double limit_in_jam(const World *world, const Island *island, double lever, double h)
{
    double unit = world->settings->unit;
    int is_jammed = island->wall_load > JAM_LOAD * unit * h * island->mass;
    return is_jammed ? JAM_EFFORT * unit * h * island->mass * lever : INFINITY;
}

static void limit_drive(World *world, JointRow *joint, const ConstraintRow *constraint, Row *row, int is_winch,
                        double h)
{
    const Island *island = island_of(&world->system, row);
    double limit = constraint->mode == MOTOR ? joint->max_effort * h : INFINITY;
    if (limit_in_jam(world, island, 1, h) < INFINITY) {
        limit = least(limit, limit_in_jam(world, island, lever_of(world, constraint, row), h));
        joint->adjusted |= is_winch; /* It is held back, so its glide must be planned again. */
    }
    if (constraint->mode == MOTOR) {
        row->low = -limit;
        row->high = limit;
    } else {
        bound_adjusted_row(joint, constraint->mode, row, unit_of(world, constraint), limit);
    }
}

/* Sets the bounds of the motors, and of the rows that are being adjusted, for one solve. */
void limit_drives(World *world, double h)
{
    add_up_wall_loads(world);
    EACH(island, world->system.islands) {
        world->islands.any_jammed |= limit_in_jam(world, island, 1, h) < INFINITY;
    }
    if (!world->islands.any_jammed && !world->islands.any_adjusting) {
        return; /* The bounds are still as they were prepared. */
    }
    EACH(source, world->islands.joints) {
        JointRow *joint = &world->joints[source->index];
        const ConstraintRow *constraints = constraints_for(world, source);
        Row *rows = rows_of(world, source);
        /* A motor is a joint's last constraint. */
        int first = is_adjusting(joint) || source->row_count == 0 ? 0 : source->row_count - 1;
        for (int i = first; i < source->row_count; i++) {
            int is_winch = is_being_adjusted(joint, &constraints[i]);
            if (rows[i].mass != 0 && (is_winch || constraints[i].mode == MOTOR)) {
                limit_drive(world, joint, &constraints[i], &rows[i], is_winch, h);
            }
        }
    }
}
