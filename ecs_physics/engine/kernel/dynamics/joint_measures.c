/* Each measure of a joint is an error C, which depends on the poses, and a Jacobian J, for which dC/dt = J v.
 *
 * With the levers r from the centres of mass to the anchors, and the offset d from anchor b to anchor a, most measures
 * are along a direction n, and have J = (n, r_a x n, -n, -r_b x n):
 *
 *     OFFSET_X, OFFSET_Y   C = n . d           n is an axis of the world.
 *     ALONG, ACROSS        C = n . d           n turns with body b, so its lever reaches to anchor a: r_b + d.
 *     DISTANCE             C = |d| - length    n is d / |d|.
 *     FORWARD, SIDEWAYS    There is no C.      n turns with body a, and with its tire's steering.
 *
 * The others are angles and the ropes of a pulley. */
#include "dynamics/joint_measures.h"

/* A joint's anchors, in the world's frame. */
typedef struct {
    Vec lever[2], point[2];
    Vec offset;
} Anchors;

/* Returns the length of a line, and sets its direction. */
static double span_of(const World *world, Vec line, Vec *direction)
{
    double length = length_of(line);
    *direction = length > NEGLIGIBLE * world->settings->unit ? over(line, length) : vec(1, 0);
    return length;
}

INLINE void set_jacobian(Row *row, Vec direction, Vec lever_a, Vec lever_b)
{
    set_axes(row->jacobian[0], direction, cross(lever_a, direction));
    set_axes(row->jacobian[1], negated(direction), -cross(lever_b, direction));
}

INLINE void measure_offset(const Anchors *anchors, Vec direction, Row *row)
{
    row->error = dot(direction, anchors->offset);
    set_jacobian(row, direction, anchors->lever[0], anchors->lever[1]);
}

INLINE void measure_slide(const Anchors *anchors, Vec direction, Row *row)
{
    row->error = dot(direction, anchors->offset);
    set_jacobian(row, direction, anchors->lever[0], add(anchors->lever[1], anchors->offset));
}

INLINE void measure_distance(const World *world, const JointRow *joint, const Anchors *anchors, Row *row)
{
    Vec direction;
    double distance = span_of(world, anchors->offset, &direction);
    row->error = distance - joint->length;
    row->curvature = 2 / most(distance, NEGLIGIBLE * world->settings->unit);
    set_jacobian(row, direction, anchors->lever[0], anchors->lever[1]);
}

static void measure_tire(const World *world, const JointRow *joint, int measure, const Anchors *anchors, Row *row)
{
    Vec heading = heading_of(joint, node_at(&world->system, row, 0)->pose.rotation);
    set_jacobian(row, measure == FORWARD ? heading : left_of(heading), anchors->lever[0], vec(0, 0));
}

INLINE void set_turning(Row *row, double ratio)
{
    row->jacobian[0][ANGULAR_AXIS] = ratio;
    row->jacobian[1][ANGULAR_AXIS] = -1;
    row->only_turns = 1;
}

/* C = ratio angle_a - angle_b - the joint's angle. Only a gear has a ratio other than 1, and it counts whole turns. */
INLINE void measure_angle(const World *world, const JointRow *joint, const ConstraintRow *constraint, Row *row)
{
    double ratio = constraint->measure == GEARED ? joint->ratio : 1;
    double angle_a = node_at(&world->system, row, 0)->angle + world->bodies[joint->a].winding;
    double angle_b = joint->b == NO_BODY ? 0 : node_at(&world->system, row, 1)->angle + world->bodies[joint->b].winding;
    double error = ratio * angle_a - angle_b - joint->angle;
    if (constraint->measure == ANGLE && constraint->mode == RIGID) {
        error = unwound(error, 0, 0);
    } else if (constraint->measure == ANGLE && joint->limited_measure == ANGLE) {
        error = unwound(error, joint->low, joint->high);
    }
    row->error = error;
    set_turning(row, ratio);
}

/* Adds one side of a pulley's rope to a row, times a factor. The side runs from its wheel to its anchor. */
static void add_rope(const World *world, Vec side, Vec lever, double factor, int end, Row *row)
{
    Vec direction;
    row->error += factor * span_of(world, side, &direction);
    direction = times(direction, factor);
    set_axes(row->jacobian[end], direction, cross(lever, direction));
}

/* C = side_a + ratio side_b - length, for the whole rope. Nor may one side take all of it, so in PULLEY_A and PULLEY_B
 * the other side counts as PULLEY_STOP, which stops its anchor short of its wheel. */
INLINE void measure_pulley(const World *world, const JointRow *joint, int measure, const Anchors *anchors, Row *row)
{
    double stop = PULLEY_STOP * world->settings->unit * (measure == PULLEY_A ? joint->ratio : 1);
    row->error = measure == PULLEY ? -joint->length : stop - joint->length;
    if (measure != PULLEY_B) {
        add_rope(world, sub(anchors->point[0], joint->over_a), anchors->lever[0], 1, 0, row);
    }
    if (measure != PULLEY_A) {
        add_rope(world, sub(anchors->point[1], joint->over_b), anchors->lever[1], joint->ratio, 1, row);
    }
}

INLINE Anchors anchors_of(const World *world, const JointRow *joint, Pose a, Pose b)
{
    Vec lever_a = turned(local_lever(world, joint, 0), a.rotation);
    Vec lever_b = turned(local_lever(world, joint, 1), b.rotation);
    Vec point_a = add(a.point, lever_a);
    Vec point_b = add(b.point, lever_b);
    return (Anchors){.lever = {lever_a, lever_b}, .point = {point_a, point_b}, .offset = sub(point_a, point_b)};
}

/* For the rows that follow a pin, which all measure the angle. Rows of like modes get the same error. */
INLINE void measure_angles(World *world, const JointRow *joint, const ConstraintRow *constraints, Row *rows, int count)
{
    for (int i = 0; i < count; i++) {
        if (i == 0 || (constraints[i].mode == RIGID) != (constraints[0].mode == RIGID)) {
            measure_angle(world, joint, &constraints[i], &rows[i]);
        } else {
            rows[i].error = rows[0].error;
            set_turning(&rows[i], 1);
        }
    }
}

INLINE void measure_rows(World *world, const JointRow *joint, const ConstraintRow *constraints, Row *rows, int count)
{
    Pose pose_b = node_at(&world->system, rows, 1)->pose;
    Anchors anchors = anchors_of(world, joint, node_at(&world->system, rows, 0)->pose, pose_b);
    for (int i = 0; i < count; i++) {
        int measure = constraints[i].measure;
        if (measure == OFFSET_X || measure == OFFSET_Y) {
            measure_offset(&anchors, measure == OFFSET_X ? vec(1, 0) : vec(0, 1), &rows[i]);
        } else if (is_angular(&constraints[i])) {
            measure_angle(world, joint, &constraints[i], &rows[i]);
        } else if (measure == ALONG || measure == ACROSS) {
            Vec axis = measure == ALONG ? joint->axis : left_of(joint->axis);
            measure_slide(&anchors, turned(axis, pose_b.rotation), &rows[i]);
        } else if (measure == DISTANCE) {
            measure_distance(world, joint, &anchors, &rows[i]);
        } else if (measure == FORWARD || measure == SIDEWAYS) {
            measure_tire(world, joint, measure, &anchors, &rows[i]);
        } else {
            ASSERT(measure == PULLEY || measure == PULLEY_A || measure == PULLEY_B);
            measure_pulley(world, joint, measure, &anchors, &rows[i]);
        }
    }
}

/* Sets the errors and the Jacobians of a joint's rows, from its nodes' poses. */
void measure_joint(World *world, const RowSource *source)
{
    int count = source->row_count;
    const JointRow *joint = &world->joints[source->index];
    const ConstraintRow *constraints = constraints_for(world, source);
    Row *rows = rows_of(world, source);
    if (source->first_constraint) {
        measure_angles(world, joint, constraints, rows, count);
    } else if (count) {
        measure_rows(world, joint, constraints, rows, count);
    }
    /* The part of a change that has yet to take effect is no error. */
    for (int i = 0; i < count && is_adjusting(joint); i++) {
        if (is_being_adjusted(joint, &constraints[i])) {
            rows[i].error += joint->reel_left + joint->glide_left;
        }
    }
}

void pose_nodes(World *world)
{
    EACH(node, world->system.nodes) {
        pose_node(world, node);
    }
}

/* Measures the rows of all the system's joints, but not their pins. */
void measure_joints(World *world)
{
    EACH(source, world->islands.joints) {
        measure_joint(world, source);
    }
}
