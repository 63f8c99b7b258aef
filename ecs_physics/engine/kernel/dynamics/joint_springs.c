/* In a solve of length h, a spring of stiffness k and damping c gives the impulse
 *
 *     -h k (C + theta h J v) - h c J v.
 *
 * It is explicit, with theta = 0, and so lossless, while h^2 k / m is at most 1 for the least mass m that it may move.
 * Beyond that, theta makes it just implicit enough to be stable. */
#include "dynamics/joint_springs.h"

/* A spring has its frequency with `mass`. Its `mobility` is the greatest 1 / m, when all springs pull together. */
typedef struct {
    double mass, mobility;
} SprungMass;

/* A body's inverse mass at the worst, when all of its springs pull together, each at right angles to its lever. */
static double mobility_of(const Node *node, double lever)
{
    return node->spring_count * (node->inverse_mass[0] + lever * lever * node->inverse_mass[ANGULAR_AXIS]);
}

/* A wheel's spring carries its share of the chassis, and any other the reduced mass. */
static SprungMass along_a_line(const ConstraintRow *constraint, const Row *row, const Node *a, const Node *b)
{
    int carries_chassis = is_suspension(constraint) && b->is_movable;
    return (SprungMass){
        .mass = carries_chassis ? b->mass[0] / b->wheel_count : 1 / (a->inverse_mass[0] + b->inverse_mass[0]),
        .mobility = mobility_of(a, row->lever[0]) + mobility_of(b, row->lever[1]),
    };
}

/* How fast a unit of angular impulse bends a hinge whose pin holds. With the levers u and w to the pin, the sum m of
 * the inverse masses, and the inverse moments i and j, that is
 *
 *     m (m (i + j) + i j |u - w|^2) / (m (m + i |u|^2 + j |w|^2) + i j (u x w)^2). */
static double bending_of(const Node *a, const Node *b, Vec u, Vec w)
{
    double m = a->inverse_mass[0] + b->inverse_mass[0];
    double i = a->inverse_mass[ANGULAR_AXIS];
    double j = b->inverse_mass[ANGULAR_AXIS];
    Vec between = sub(u, w);
    double area = cross(u, w);
    double determinant = m * (m + i * dot(u, u) + j * dot(w, w)) + i * j * area * area;
    return m * (m * (i + j) + i * j * dot(between, between)) / determinant;
}

/* A hinge's spring has its frequency at its target, so that its stiffness does not change as it swings. */
static SprungMass about_a_pin(const World *world, const JointRow *joint, const Node *a, const Node *b)
{
    Vec u = local_lever(world, joint, 0);
    Vec w = local_lever(world, joint, 1);
    double at_target = bending_of(a, b, turned(u, rotation_by(joint->angle + joint->target)), w);
    double now = bending_of(a, b, turned(u, a->pose.rotation), turned(w, b->pose.rotation));
    return (SprungMass){.mass = 1 / at_target, .mobility = most(a->spring_count, b->spring_count) * now};
}

/* For a row whose mass and levers have been set. */
void prepare_spring(const World *world, const JointRow *joint, const ConstraintRow *constraint, Row *row, double h)
{
    ASSERT(is_spring(constraint->mode));
    if (row->mass == 0) {
        row->spring_rate = 0;
        return;
    }
    const Node *a = node_at(&world->system, row, 0);
    const Node *b = node_at(&world->system, row, 1);
    SprungMass sprung = is_angular(constraint) ? about_a_pin(world, joint, a, b) : along_a_line(constraint, row, a, b);
    double wanted = joint->frequency > 0 ? 2 * PI * joint->frequency : sqrt(joint->stiffness / sprung.mass);
    double omega = least(wanted, sqrt(RIGID_STIFFNESS) / h);
    double k = sprung.mass * omega * omega;
    double c = 2 * joint->damping_ratio * sprung.mass * omega;
    double square_phase = h * h * k * sprung.mobility;
    double theta = square_phase > 1 ? 1 - 1 / square_phase : 0;
    row->spring_rate = h * k;
    row->stiffness = least(h * (c + theta * h * k), 2 * RIGID_STIFFNESS * sprung.mass);
}
