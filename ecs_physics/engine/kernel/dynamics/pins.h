/* A pin is the two rigid rows, along x and y, that hold the anchors of a hinge or a weld together.
 *
 * Most of their Jacobians are 0 or 1. With u the lever to an anchor, turned a quarter turn anticlockwise,
 *
 *     J v = (v_a + spin_a u_a) - (v_b + spin_b u_b).
 *
 * So the kernel keeps the two as one, and leaves out the arithmetic that changes nothing. The twin has them as two
 * rows, which come before an island's others, and gets the same bits. */
#pragma once

#include "dynamics/joints.h"
#include "dynamics/rows.h"

enum { PIN_CONSTRAINTS = 2 };

void add_pin(World *world, int joint);
void measure_pins(World *world);
void prepare_pins(World *world, double impulse_scale);
void aim_pins(World *world, double h, int is_first);
void store_pins(World *world);

/* Whether a joint starts with a pin, and has no other constraints than on its angle. */
INLINE int has_pin(const World *world, int joint)
{
    const ConstraintRow *constraints = constraints_of(world, joint);
    int count = world->joints[joint].constraint_count;
    int is_pin = count >= PIN_CONSTRAINTS && constraints[0].measure == OFFSET_X && constraints[0].mode == RIGID &&
                 constraints[1].measure == OFFSET_Y && constraints[1].mode == RIGID;
    for (int i = PIN_CONSTRAINTS; i < count; i++) {
        is_pin &= constraints[i].measure == ANGLE;
    }
    return is_pin;
}

INLINE Node *pin_node(const System *system, const Pin *pin, int end)
{
    return &system->nodes.items[pin->node[end]];
}

/* A pin's Jacobian times a vector for each of its two bodies. */
INLINE Vec along_pin(const Pin *pin, const double a[3], const double b[3])
{
    Vec at_a = add(vec(a[0], a[1]), times(pin->swing[0], a[ANGULAR_AXIS]));
    Vec at_b = add(vec(b[0], b[1]), times(pin->swing[1], b[ANGULAR_AXIS]));
    return sub(at_a, at_b);
}

INLINE Vec each_times(Vec a, Vec b)
{
    return vec(a.x * b.x, a.y * b.y);
}

/* A pin's impulse at the present answer. */
INLINE Vec pin_impulse(const System *system, const Pin *pin)
{
    Vec change = along_pin(pin, pin_node(system, pin, 0)->change, pin_node(system, pin, 1)->change);
    return sub(pin->trial, each_times(pin->stiffness, change));
}

/* Adds an impulse on a pin to its nodes' changes. */
INLINE void push_pin(System *system, const Pin *pin, Vec impulse)
{
    for (int end = 0; end < 2; end++) {
        Node *node = pin_node(system, pin, end);
        Vec own = end ? negated(impulse) : impulse;
        node->change[0] += node->inverse_mass[0] * own.x;
        node->change[1] += node->inverse_mass[1] * own.y;
        node->change[ANGULAR_AXIS] += node->inverse_mass[ANGULAR_AXIS] * pin->swing[end].x * own.x;
        node->change[ANGULAR_AXIS] += node->inverse_mass[ANGULAR_AXIS] * pin->swing[end].y * own.y;
    }
}

/* Adds the inertia that a pin's impulse needs to its nodes'. `direct_solver.c` explains. */
INLINE void add_pull(const System *system, const Pin *pin, double substep)
{
    Vec pull = times(vec(fabs(pin->impulse.x), fabs(pin->impulse.y)), substep);
    for (int end = 0; end < 2; end++) {
        Node *node = pin_node(system, pin, end);
        node->needed_inertia = node->needed_inertia + pull.x * pin->lever[end] + pull.y * pin->lever[end];
    }
}

/* As `add_to_matrix`, with the pin's own stiffness. */
INLINE void add_pin_to_matrix(System *system, const Pin *pin, Vec impulse)
{
    Vec stiffness = pin->stiffness;
    Vec swings[2], scaled[2];
    _Pragma("GCC unroll 2") for (int end = 0; end < 2; end++)
    {
        Node *node = pin_node(system, pin, end);
        Vec swing = swings[end] = node->inverse_mass[ANGULAR_AXIS] == 0 ? vec(0, 0) : pin->swing[end];
        scaled[end] = each_times(stiffness, swing);
        if (!node->is_movable) {
            continue;
        }
        Vec own = end ? negated(impulse) : impulse;
        node->change[0] += own.x;
        node->change[1] += own.y;
        node->change[2] = node->change[2] + swing.x * own.x + swing.y * own.y;
        node->matrix->block[0][0] += stiffness.x;
        node->matrix->block[1][1] += stiffness.y;
        node->matrix->block[2][0] += scaled[end].x;
        node->matrix->block[2][1] += scaled[end].y;
        node->matrix->block[2][2] = node->matrix->block[2][2] + scaled[end].x * swing.x + scaled[end].y * swing.y;
    }
    if (pin->coupling.index == NO_INDEX) {
        return;
    }
    double (*block)[3] = system->couplings.items[pin->coupling.index].block;
    int is_flipped = pin->coupling.is_flipped;
    Vec of_owner = is_flipped ? scaled[1] : scaled[0];
    Vec of_other = is_flipped ? scaled[0] : scaled[1];
    Vec other_swing = is_flipped ? swings[0] : swings[1];
    block[0][0] -= stiffness.x;
    block[1][1] -= stiffness.y;
    block[0][2] -= of_other.x;
    block[1][2] -= of_other.y;
    block[2][0] -= of_owner.x;
    block[2][1] -= of_owner.y;
    block[2][2] = block[2][2] - of_owner.x * other_swing.x - of_owner.y * other_swing.y;
}
