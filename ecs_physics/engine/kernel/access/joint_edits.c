/* A joint's servo and its motor are its last constraints, in that order. These edits leave them as Python's `configure`
 * would, so that a batch and a world agree. Adding zero turns -0.0 into 0.0. */
#include "access/joint_edits.h"

#include "dynamics/joint_measures.h"

static int ends_with(const ConstraintRow *constraints, int count, int mode)
{
    ASSERT(count >= 0 && count <= MOST_CONSTRAINTS);
    return count > 0 && constraints[count - 1].mode == mode;
}

int set_motor(JointRow *joint, ConstraintRow *constraints, double speed, double effort)
{
    int count = joint->constraint_count;
    int is_on = ends_with(constraints, count, MOTOR);
    if (is_on ? speed == joint->motor_speed && effort == joint->max_effort : count == MOST_CONSTRAINTS) {
        return 0;
    }
    if (!is_on) {
        constraints[count] = (ConstraintRow){.measure = joint->free_measure, .mode = MOTOR};
        joint->constraint_count++;
    }
    joint->motor_speed = speed + 0.0;
    joint->max_effort = effort;
    return 1;
}

int set_target(JointRow *joint, ConstraintRow *constraints, double target)
{
    int count = joint->constraint_count;
    int has_motor = ends_with(constraints, count, MOTOR);
    int is_on = ends_with(constraints, count - has_motor, SERVO);
    if (is_on ? target == joint->target : count == MOST_CONSTRAINTS) {
        return 0;
    }
    if (!is_on) {
        constraints[count] = (ConstraintRow){.measure = joint->free_measure, .mode = MOTOR};
        constraints[count - has_motor] = (ConstraintRow){.measure = joint->free_measure, .mode = SERVO};
        joint->constraint_count++;
    }
    joint->target = target + 0.0;
    return 1;
}

int set_steer(JointRow *joint, double steer)
{
    if (steer == joint->target) {
        return 0;
    }
    joint->target = steer + 0.0;
    return 1;
}

/* The direction in which a slider moves, or a tire rolls. */
Vec free_axis_of(const Rows *rows, const JointRow *joint)
{
    if (joint->free_measure == FORWARD) {
        return heading_of(joint, body_in(rows, joint->a)->rotation);
    }
    return turned(joint->axis, joint->b == NO_BODY ? vec(1, 0) : body_in(rows, joint->b)->rotation);
}
