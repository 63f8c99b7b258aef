/* To undo a large error by a velocity, as after a teleport, would launch the bodies. So the error is projected out of
 * their positions instead, by Newton's method. With each row's violation C and stiffness D, a step is the shift x in
 *
 *     (M + sum(J' D J) + G) x = -sum(J' D C).
 *
 * G is the geometric stiffness: D |C| lever on a body's angle, and D |C| curvature across a rod. Without it, joints
 * that cannot close would thrash. Contacts take no part, so a snap ignores walls. A net is not snapped. */
#include "dynamics/snapping.h"

#include "dynamics/joint_measures.h"
#include "dynamics/pins.h"

/* Sets the joint rows' `violation` and `snap_stiffness`. An island goes on snapping only if one of its rows is violated
 * by more than a tolerance, in metres or radians. Returns whether any goes on. */
static int find_violations(World *world, double tolerance)
{
    EACH(pin, world->system.pins) {
        if (magnitude(pin->error) > tolerance * world->settings->unit) {
            island_at(&world->system, pin->node)->is_opened = 1;
        }
    }
    EACH(source, world->islands.joints) {
        const JointRow *joint = &world->joints[source->index];
        const ConstraintRow *constraints = constraints_for(world, source);
        Row *rows = rows_of(world, source);
        for (int i = 0; i < source->row_count; i++) {
            Row *row = &rows[i];
            row->violation = violation_of(joint, constraints[i].mode, row->error);
            row->snap_stiffness = row->violation != 0 || constraints[i].mode == RIGID ? row->stiffness : 0;
            if (row->snap_stiffness != 0 && fabs(row->violation) > tolerance * unit_of(world, &constraints[i])) {
                island_of(&world->system, row)->is_opened = 1;
            }
        }
    }
    int any_snapping = 0;
    EACH(island, world->system.islands) {
        island->is_snapping &= island->is_opened;
        island->is_opened = 0;
        any_snapping |= island->is_snapping;
    }
    return any_snapping;
}

static void add_violation(System *system, const Row *row)
{
    add_to_matrix(system, row, row->snap_stiffness, -row->snap_stiffness * row->violation);
    double pull = row->snap_stiffness * fabs(row->violation);
    for (int end = 0; end < 2; end++) {
        if (row->lever[end] != 0) {
            node_at(system, row, end)->matrix->block[ANGULAR_AXIS][ANGULAR_AXIS] += pull * row->lever[end];
        }
    }
    if (row->curvature != 0) {
        Row sideways = sideways_of(row);
        add_to_matrix(system, &sideways, pull * row->curvature, 0);
    }
}

static void add_pin_violation(System *system, const Pin *pin)
{
    add_pin_to_matrix(system, pin, each_times(negated(pin->stiffness), pin->error));
    double pull = pin->stiffness.x * fabs(pin->error.x) + pin->stiffness.y * fabs(pin->error.y);
    for (int end = 0; end < 2; end++) {
        if (pin->lever[end] != 0) {
            pin_node(system, pin, end)->matrix->block[ANGULAR_AXIS][ANGULAR_AXIS] += pull * pin->lever[end];
        }
    }
}

/* Takes one Newton step, which is cut short if it would turn a body by more than MOST_SNAP_TURN. */
static void snap_island(World *world, const Island *island)
{
    System *system = &world->system;
    clear_matrix(system, island);
    EACH_PIN(pin, system, island) {
        add_pin_violation(system, pin);
    }
    EACH_ROW(row, system, island) {
        if (row->snap_stiffness != 0) {
            add_violation(system, row);
        }
    }
    solve_matrix(system, island);
    double widest_turn = MOST_SNAP_TURN;
    EACH_NODE(node, system, island) {
        widest_turn = most(widest_turn, fabs(node->change[ANGULAR_AXIS]));
    }
    EACH_NODE(node, system, island) {
        Twist *shift = &world->motions.items[node->slot].shift;
        *shift = twist_plus(*shift, as_twist(node->change), MOST_SNAP_TURN / widest_turn);
        set_axes(node->change, vec(0, 0), 0); /* The warm start adds to it. */
    }
}

/* The joints' rows must be measured and prepared, and the system not yet solved. It leaves them measured. */
void snap_joints(World *world)
{
    int any_exact = 0;
    EACH(island, world->system.islands) {
        island->is_snapping = !island->is_net;
        any_exact |= island->is_snapping;
    }
    for (int snaps = 0; any_exact && snaps < MOST_SNAPS; snaps++) {
        if (!find_violations(world, snaps == 0 ? SNAP_ERROR : SNAPPED_ERROR)) {
            return;
        }
        EACH(island, world->system.islands) {
            if (island->is_snapping) {
                snap_island(world, island);
            }
        }
        pose_nodes(world);
        measure_pins(world);
        measure_joints(world);
    }
}
