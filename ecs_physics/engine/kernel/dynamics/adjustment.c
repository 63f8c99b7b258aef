/* A winch that makes a change at every step should give its load that speed. So as much of a change as the last step
 * had too is *reeled*, which spreads it over this step. The rest is made up in a *glide*, which brakes a little more
 * gently than gravity does. With that deceleration b and the distance s still to go, its speed is
 *
 *     v = sqrt(2 b s).
 *
 * So the bodies move by their velocities, carry their cargo, are stopped by walls, and arrive at rest. A rope or a
 * limit holds both ways while its load keeps to the glide, or one that has no weight would fly on. */
#include "dynamics/adjustment.h"

/* Sets a glide's mean speed in an engine step. The joint has a `speed`, and `metre` is a metre in its unit. */
static void plan_glide(const World *world, JointRow *joint, double speed, double metre, double dt)
{
    const WorldRow *settings = world->settings;
    double braking = most(GLIDE_BRAKING, GLIDE_GRAVITY * length_of(settings->gravity) / settings->unit) * metre;
    double own_speed = speed - joint->reel_speed;
    if (fabs(joint->glide_left) > braking * dt * dt / 2) {
        double sign = joint->glide_left > 0 ? 1 : -1;
        double within_reach = most(most(sign * joint->glide_speed, sign * own_speed), 0) + GLIDE_START * braking * dt;
        double can_stop = sqrt(2 * braking * fabs(joint->glide_left)) - braking * dt / 2;
        joint->glide_speed = sign * least(can_stop, within_reach);
        joint->settling = GLIDING_STEPS;
    } else if (joint->settling > 1) {
        joint->glide_speed = joint->glide_left / dt;
        joint->settling--;
    } else {
        joint->glide_speed = 0;
        joint->glide_left = 0;
        joint->settling = 0;
    }
    int keeps_to_glide = fabs(own_speed - joint->glide_speed) <= HELD_LEAD * braking * dt;
    joint->holding = joint->settling >= HELD_STEPS && keeps_to_glide;
}

/* After a change, a glide starts from where the bodies are. */
static void restart_glide(World *world, const RowSource *source)
{
    JointRow *joint = &world->joints[source->index];
    const ConstraintRow *constraints = constraints_for(world, source);
    const Row *rows = rows_of(world, source);
    joint->adjusted = 0;
    joint->settling = joint->settling > CHANGED_STEPS ? joint->settling : CHANGED_STEPS;
    joint->glide_left = 0;
    measure_joint(world, source);
    for (int i = 0; i < source->row_count; i++) {
        if (is_being_adjusted(joint, &constraints[i])) {
            joint->glide_left -= violation_of(joint, constraints[i].mode, rows[i].error);
        }
    }
}

/* How far the shorter of a joint's movable bodies reaches from its anchor. */
static double shorter_arm_of(const World *world, const JointRow *joint, const RowSource *source)
{
    double arm = INFINITY;
    for (int end = 0; end < 2; end++) {
        const Node *node = &world->system.nodes.items[source->node[end]];
        if (node->is_movable) {
            arm = least(arm, length_of(local_lever(world, joint, end)) + frame_of(world, node->slot)->reach);
        }
    }
    return arm;
}

/* Plans this engine step's glide, for a joint that has been changed or is still settling. */
void start_glide(World *world, const RowSource *source, double dt)
{
    JointRow *joint = &world->joints[source->index];
    if (joint->adjusted) {
        restart_glide(world, source);
    } else {
        measure_joint(world, source);
    }
    const Row *rows = rows_of(world, source);
    double speed = 0;
    for (int i = 0; i < source->row_count; i++) {
        if (constraints_for(world, source)[i].measure == joint->limited_measure) {
            speed = speed_of(&world->system, &rows[i]);
        }
    }
    double metre = world->settings->unit;
    if (joint->limited_measure == ANGLE) {
        metre /=
            most(shorter_arm_of(world, joint, source), metre); /* Its far end must brake as gently as a lift does. */
    }
    plan_glide(world, joint, speed, metre, dt);
}

/* Bounds a measured row that is being adjusted, if it is a rigid one or a limit. */
void bound_adjusted_row(const JointRow *joint, int mode, Row *row, double unit, double most_impulse)
{
    if (mode != RIGID && !is_limit(mode)) {
        return;
    }
    int is_held = joint->settling && joint->holding && room_in_limit(joint, mode, row->error) < KEEP_MANIFOLD * unit;
    int acts_both_ways = mode == RIGID || is_held;
    row->low = acts_both_ways || mode == UPPER ? -most_impulse : 0;
    row->high = acts_both_ways || mode == LOWER ? most_impulse : 0;
    row->is_bounded = 1;
}
