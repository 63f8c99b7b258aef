/* Makes the nodes and the rows of the world's system, and does arithmetic on them. */
#pragma once

#include "dynamics/shorthand.h"

int join_nodes(World *world, int a, int b, int ends[2], int has_edge);
Row *add_rows(World *world, int a, int b, RowSource *source);
RowSource *add_contact_rows(World *world, int index);
void add_up_impulses(World *world);
void clear_system(World *world);

INLINE Twist as_twist(const double axes[3])
{
    return twist(vec(axes[0], axes[1]), axes[ANGULAR_AXIS]);
}

INLINE double *as_axes(Twist *twist)
{
    return (double *)twist;
}

INLINE void set_axes(double axes[3], Vec linear, double angular)
{
    axes[0] = linear.x;
    axes[1] = linear.y;
    axes[ANGULAR_AXIS] = angular;
}

INLINE Row *rows_of(const World *world, const RowSource *source)
{
    ASSERT(source->first_row >= 0 && source->first_row + source->row_count <= world->system.rows.count);
    return world->system.rows.items + source->first_row;
}

/* How many of a contact's rows are its points. The next is its friction. */
INLINE int point_rows_in(const RowSource *source)
{
    return source->row_count - 1;
}

INLINE Row *friction_row_of(const World *world, const RowSource *source)
{
    return rows_of(world, source) + point_rows_in(source);
}

/* A row's node a, at the end 0, or its node b, at the end 1. */
INLINE Node *node_at(const System *system, const Row *row, int end)
{
    return &system->nodes.items[row->node[end]];
}

/* The island of a pin's or a row's nodes, in a system that has been ordered. */
INLINE Island *island_at(const System *system, const int ends[2])
{
    if (system->islands.count == 1) {
        return system->islands.items;
    }
    const Node *node = &system->nodes.items[ends[system->nodes.items[ends[0]].is_movable ? 0 : 1]];
    ASSERT(node->is_movable && 0 <= node->island && node->island < system->islands.count);
    return &system->islands.items[node->island];
}

INLINE int is_of_net(const System *system, const int ends[2])
{
    return system->has_net && island_at(system, ends)->is_net;
}

INLINE Island *island_of(const System *system, const Row *row)
{
    return island_at(system, row->node);
}

/* A row's Jacobian times a vector for each of its two bodies. */
INLINE double along_row(const Row *row, const double a[3], const double b[3])
{
    const double *of_a = row->jacobian[0];
    const double *of_b = row->jacobian[1];
    if (row->only_turns) {
        return of_a[2] * a[2] + of_b[2] * b[2];
    }
    return (of_a[0] * a[0] + of_a[1] * a[1] + of_a[2] * a[2]) + (of_b[0] * b[0] + of_b[1] * b[1] + of_b[2] * b[2]);
}

/* J v, which is a row's speed without the rows' impulses. */
INLINE double speed_of(const System *system, const Row *row)
{
    return along_row(row, node_at(system, row, 0)->velocity, node_at(system, row, 1)->velocity);
}

/* What the present answer adds to a row's speed. */
INLINE double change_of(const System *system, const Row *row)
{
    return along_row(row, node_at(system, row, 0)->change, node_at(system, row, 1)->change);
}

/* J1 M^-1 J2', which is the speed that a unit impulse on one row gives another between the same nodes. */
INLINE double response(const System *system, const Row *one, const Row *other)
{
    double sum = 0;
    for (int end = 0; end < 2; end++) {
        EACH_AXIS(k) {
            sum += node_at(system, one, end)->inverse_mass[k] * one->jacobian[end][k] * other->jacobian[end][k];
        }
    }
    return sum;
}

/* Adds an impulse on a row to its nodes' changes. */
INLINE void push_along(System *system, const Row *row, double impulse)
{
    for (int end = 0; end < 2; end++) {
        Node *node = node_at(system, row, end);
        EACH_AXIS(k) {
            node->change[k] += node->inverse_mass[k] * row->jacobian[end][k] * impulse;
        }
    }
}

/* The row that moves a rod's two ends sideways. */
INLINE Row sideways_of(const Row *row)
{
    Row sideways = {.node = {row->node[0], row->node[1]}, .coupling = row->coupling};
    for (int end = 0; end < 2; end++) {
        sideways.jacobian[end][0] = -row->jacobian[end][1];
        sideways.jacobian[end][1] = row->jacobian[end][0];
    }
    return sideways;
}

/* The same, as the row that a rod's stiffening E is. Its impulse is min(E, last E) slow - E J (v + x). */
INLINE Row stiffening_row_of(const System *system, const Row *row)
{
    Row sideways = sideways_of(row);
    double slow = along_row(&sideways, node_at(system, row, 0)->slow_velocity, node_at(system, row, 1)->slow_velocity);
    double slow_momentum = least(row->stiffening, row->last_stiffening) * slow;
    sideways.stiffness = row->stiffening;
    sideways.trial = slow_momentum - row->stiffening * speed_of(system, &sideways);
    sideways.low = -INFINITY;
    sideways.high = INFINITY;
    return sideways;
}

/* Makes a row that of a contact, which measures how fast body b leaves body a in a direction. */
INLINE void set_contact_row(const System *system, Row *row, Vec direction, double lever_a, double lever_b)
{
    set_axes(row->jacobian[0], negated(direction), -lever_a);
    set_axes(row->jacobian[1], direction, lever_b);
    row->mass = 1 / response(system, row, row);
    row->is_bounded = 1;
}
