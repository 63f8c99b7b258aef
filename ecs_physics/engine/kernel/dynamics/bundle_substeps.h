/* Takes a bundle through the substeps, as `solver.c` and `islands.c` take an island and its bodies. */
#pragma once

#include "dynamics/bundle_solver.h"
#include "dynamics/bundle_tables.h"

WIDE void read_velocity(WideNode *node)
{
    if (node->is_coupled) {
        node->now = twist_in(GATHER(lane, node->motions[lane]->velocity));
    }
}

/* Puts a twist in each lane's motion, at an offset in bytes. */
WIDE void write_twist(const WideNode *node, size_t offset, WideTwist twist)
{
    double *rows[LANES];
    EACH_LANE(lane) {
        rows[lane] = (double *)((char *)node->motions[lane] + offset);
    }
    scatter(rows, (Four){.x = twist.linear.x, .y = twist.linear.y, .z = twist.angular});
}

WIDE void set_velocity(WideNode *node, WideTwist velocity)
{
    node->now = velocity;
    if (node->is_coupled) {
        write_twist(node, offsetof(Motion, velocity), velocity);
    }
}

WIDE void write_shift(const WideNode *node, WideTwist shift)
{
    if (node->is_coupled) {
        write_twist(node, offsetof(Motion, shift), shift);
    }
}

WIDE WideTwist damped_velocity(const WideNode *node)
{
    return (WideTwist){wide_times(node->now.linear, node->linear_kept), node->now.angular * node->angular_kept};
}

/* A body's velocity after it has gained again what it did in the last substep. */
WIDE WideTwist next_velocity(const WideNode *node)
{
    return wide_twist_add(damped_velocity(node), wide_twist_sub(node->now, node->previous));
}

static TARGET void accelerate_bundle(const Bundle *bundle)
{
    WideIsland *island = load_bundle(bundle);
    EACH_BODY(node, island) {
        write_shift(node, node->now); /* As `accelerate_bodies` does. */
        node->previous = damped_velocity(node);
        set_velocity(node, wide_twist_plus(node->previous, node->change, ALL(island->substeps.substep)));
        node->change = (WideTwist){0};
    }
}

/* A wall's inverse masses are zero, so its change stays so. */
WIDE void push_node(WideNode *node, WideVec swing, WideVec impulse)
{
    WideVec turning = wide_each_times(wide_times(swing, node->inverse_moment), impulse);
    node->change.linear = wide_add(node->change.linear, wide_times(impulse, node->inverse_mass));
    node->change.angular = node->change.angular + turning.x + turning.y;
}

static TARGET void warm_start_bundle(const Bundle *bundle)
{
    WideIsland *island = bundle->memory;
    EACH_JOINT(joint, island) {
        push_node(joint->a, joint->swing_a, joint->impulse);
        push_node(joint->b, joint->swing_b, wide_negated(joint->impulse));
    }
    EACH_JOINT(joint, island) {
        EACH_WIDE_ROW(row, joint) {
            joint->a->change.angular += joint->a->inverse_moment * row->impulse;
            joint->b->change.angular -= joint->b->inverse_moment * row->impulse;
        }
    }
    EACH_CONTACT(contact, island) {
        WideNode *node = contact->node;
        for (int i = 0; i <= contact->point_count; i++) {
            WideVec linear = wide_times(direction_of(contact, i), node->inverse_mass);
            WideTwist response = {linear, node->inverse_moment * contact->levers[i]};
            node->change = wide_twist_plus(node->change, response, contact->rows[i].impulse);
        }
    }
    EACH_BODY(node, island) {
        read_velocity(node);
        write_shift(node, node->shift);
        node->substep_change = wide_twist_times(node->change, ALL(1. / ISLAND_STRIDE));
        set_velocity(node, wide_twist_add(node->now, node->substep_change));
    }
}

static TARGET void integrate_bundle_velocities(const Bundle *bundle)
{
    WideIsland *island = bundle->memory;
    EACH_BODY(node, island) {
        read_velocity(node);
        WideTwist next = next_velocity(node);
        node->previous = damped_velocity(node);
        set_velocity(node, next);
    }
}

WIDE void pose_wide_node(WideNode *node, WideVec rotation)
{
    Mask has_turned = node->shift.angular != ALL(0);
    node->angle = node->start_angle + node->shift.angular;
    node->pose.point = wide_add(node->start.point, node->shift.linear);
    node->pose.rotation.x = pick(has_turned, rotation.x, node->start.rotation.x);
    node->pose.rotation.y = pick(has_turned, rotation.y, node->start.rotation.y);
}

/* Puts the nodes where their shifts have taken them. A lone figure's lanes are all alike, so its nodes share them. */
WIDE void pose_wide_nodes(WideIsland *island, int is_lone)
{
    WideNode *node = island->nodes;
    for (; is_lone && island->end_body - node >= LANES; node += LANES) {
        WideVec rotations = wide_rotation_by(BY_LANE(lane, node[lane].start_angle[0] + node[lane].shift.angular[0]));
        EACH_LANE(lane) {
            pose_wide_node(&node[lane], (WideVec){ALL(rotations.x[lane]), ALL(rotations.y[lane])});
        }
    }
    for (; node < island->end_body; node++) {
        pose_wide_node(node, wide_rotation_by(node->start_angle + node->shift.angular));
    }
}

/* As `solve_islands`. */
WIDE void solve_stride(const Bundle *bundle, int is_first)
{
    WideIsland *island = bundle->memory;
    EACH_BODY(node, island) {
        read_velocity(node);
        WideTwist slow = node->slow_velocity;
        node->slow_velocity = wide_twist_plus(slow, wide_twist_sub(node->previous, slow), ALL(SLOW_SHARE));
        node->velocity = wide_twist_plus(next_velocity(node), node->substep_change, ALL(-ISLAND_STRIDE));
    }
    if (!is_first) {
        pose_wide_nodes(island, /* is_lone */ bundle->count == 1);
    }
    aim_bundle(bundle);
    solve_wide_island(island);
    EACH_BODY(node, island) {
        WideTwist part = wide_twist_times(node->change, ALL(1. / ISLAND_STRIDE));
        set_velocity(node, wide_twist_add(node->now, wide_twist_sub(part, node->substep_change)));
        node->substep_change = part;
    }
    add_up_bundle(island);
}

static TARGET void solve_and_move_bundle(const Bundle *bundle, int substep_number)
{
    WideIsland *island = bundle->memory;
    if (substep_number % ISLAND_STRIDE == 0) {
        solve_stride(bundle, /* is_first */ substep_number == 0);
    }
    Wide substep = ALL(island->substeps.substep);
    EACH_BODY(node, island) {
        node->shift = wide_twist_plus(node->shift, wide_twist_add(node->velocity, node->change), substep);
        write_shift(node, node->shift);
    }
}

static TARGET void finish_bundle(const Bundle *bundle)
{
    WideIsland *island = bundle->memory;
    EACH_BODY(node, island) {
        if (!node->is_coupled) {
            write_twist(node, offsetof(Motion, velocity), node->now);
            write_twist(node, offsetof(Motion, shift), node->shift);
        }
    }
    store_bundle(bundle);
}

#define BUNDLE_SOLVER \
    { \
        .size_of = size_of_bundle, \
        .accelerate = accelerate_bundle, \
        .warm_start = warm_start_bundle, \
        .integrate_velocities = integrate_bundle_velocities, \
        .solve_and_move = solve_and_move_bundle, \
        .finish = finish_bundle, \
    }
