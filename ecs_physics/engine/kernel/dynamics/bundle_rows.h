/* Measures and aims a bundle's pins and rows before each solve, as `pins.c`, `joint_rows.c`, `contact_rows.c` and
 * `jams.c` do for an island's. Those have the equations. */
#pragma once

#include "dynamics/bundle_parts.h"
#include "dynamics/joint_measures.h"

/* Sets a pin's swings from its nodes' poses, and returns its error. */
WIDE WideVec measure_wide_pin(WideJoint *joint)
{
    WidePose a = joint->a->pose, b = joint->b->pose;
    WideVec lever_a = wide_turned(joint->anchor_a, a.rotation);
    WideVec lever_b = wide_turned(joint->anchor_b, b.rotation);
    joint->swing_a = wide_left_of(lever_a);
    joint->swing_b = wide_left_of(lever_b);
    return wide_sub(wide_add(a.point, lever_a), wide_add(b.point, lever_b));
}

/* One end's part of `arc_error_of`, which is taken from the error so far. */
WIDE WideVec less_arc_error(WideVec error, const WideNode *node, WideVec swing, double h)
{
    Wide slow_spin = node->slow_velocity.angular;
    Mask is_calm = wide_abs(slow_spin) * h <= ALL(LEAST_WHIRL);
    if (!in_any_lane(~is_calm)) {
        return error;
    }
    Wide t = wide_clamped(node->now.angular, smaller(ALL(0), 2 * slow_spin), larger(ALL(0), 2 * slow_spin)) * h;
    WideVec lever = {swing.y, -swing.x};
    WideVec arc = wide_add(wide_times(lever, ALL(1. / 2)), wide_times(wide_times(swing, t), ALL(1. / 6)));
    return wide_sub(error, (WideVec){unless(is_calm, arc.x * (t * t)), unless(is_calm, arc.y * (t * t))});
}

WIDE void aim_wide_pin(const WideIsland *island, WideJoint *joint)
{
    WideVec error = measure_wide_pin(joint);
    WideVec arc = less_arc_error((WideVec){0}, joint->a, joint->swing_a, island->h);
    arc = less_arc_error(arc, joint->b, wide_negated(joint->swing_b), island->h);
    WideVec bias = wide_times(wide_add(error, arc), ALL(island->correction_rate));
    Wide cap = ALL(MOST_CORRECTION * island->substeps.effort * island->unit);
    bias = (WideVec){within(bias.x, cap), within(bias.y, cap)};
    WideVec speed = along_wide_pin(joint, joint->a->velocity, joint->b->velocity);
    joint->trial =
        wide_sub(wide_each_times(wide_negated(joint->stiffness), bias), wide_each_times(joint->stiffness, speed));
}

WIDE Wide measure_wide_angle(const WideJoint *joint)
{
    Wide angle = (joint->a->angle + joint->a->winding) - (joint->b->angle + joint->b->winding) - joint->angle;
    if (in_any_lane(wide_abs(angle - (joint->low + joint->high) / 2) > ALL(PI))) {
        angle = BY_LANE(lane, unwound(angle[lane], joint->low[lane], joint->high[lane]));
    }
    return angle;
}

/* As `start_rows`, for a row whose bounds may have changed since the last solve. */
WIDE void mend_state(WideRow *row)
{
    Mask is_shut = row->low == row->high;
    Mask is_finite = wide_abs(wide_bound_of(row)) != ALL(INFINITY);
    row->is_at_low &= is_finite & ~is_shut;
    row->is_at_high = (row->is_at_high & is_finite) | is_shut;
}

WIDE void aim_at_bias(WideRow *row, Wide bias, Wide speed)
{
    row->trial = -row->stiffness * bias - row->stiffness * speed;
}

WIDE void aim_turns(const WideIsland *island, WideJoint *joint)
{
    Wide angle = measure_wide_angle(joint);
    Wide speed = joint->a->velocity.angular - joint->b->velocity.angular;
    Wide cap = ALL(MOST_CORRECTION * island->substeps.effort);
    WideRow *row = joint->rows;
    if (joint->kinds == WELD_ROW) {
        aim_at_bias(row, within(angle * island->correction_rate, cap), speed);
        return;
    }
    Wide over_low = angle - joint->low, over_high = angle - joint->high;
    Wide to_low = over_low / island->h, to_high = over_high / island->h;
    if (joint->kinds & LOWER_ROW) {
        aim_at_bias(row++, pick(over_low > ALL(0), to_low, within(over_low * island->correction_rate, cap)), speed);
    }
    if (joint->kinds & UPPER_ROW) {
        aim_at_bias(row++, pick(over_high < ALL(0), to_high, within(over_high * island->correction_rate, cap)), speed);
    }
    if (joint->kinds & MOTOR_ROW) {
        joint->target_speed = wide_clamped(joint->motor_speed, -larger(ALL(0), to_low), larger(ALL(0), -to_high));
        row->trial = (row->impulse + row->stiffness * joint->target_speed) - row->stiffness * speed;
    }
}

WIDE void aim_wide_contact(const WideIsland *island, WideContact *contact)
{
    const WideNode *node = contact->node;
    Wide lowest_bias = ALL(-(ISLAND_PUSH_OUT_SPEED * island->unit));
    Wide load = ALL(0);
    int count = contact->point_count;
    for (int i = 0; i < count; i++) {
        Wide gap = contact->gaps[i] + along_contact(contact, i, node->shift);
        Wide bias = pick(gap > ALL(0), gap / island->h, larger(lowest_bias, island->contact_rate * gap));
        aim_at_bias(&contact->rows[i], bias, along_contact(contact, i, node->velocity));
        load += contact->rows[i].impulse;
    }
    WideRow *friction = &contact->rows[count];
    Wide base = friction->impulse - friction->stiffness * contact->slip;
    friction->high = contact->friction * load;
    friction->low = -friction->high;
    friction->trial = base - friction->stiffness * along_contact(contact, count, node->velocity);
    mend_state(friction);
}

/* The size of a node's body, in one lane, or 0 for a wall. */
INLINE double size_in_lane(const Bundle *bundle, const WideNode *node, int lane)
{
    const WideIsland *island = bundle->memory;
    const Linkage *linkage = bundle->linkages[lane];
    const Frame *frame = frame_of(linkage->world, linkage->nodes[node - island->nodes].slot);
    return node < island->end_body ? size_of_body(frame, island->unit) : 0;
}

static TARGET void limit_wide_motors(const Bundle *bundle, Mask is_jammed)
{
    const WideIsland *island = bundle->memory;
    EACH_JOINT(joint, island) {
        if (!(joint->kinds & MOTOR_ROW)) {
            continue;
        }
        Wide lever = BY_LANE(lane, most(size_in_lane(bundle, joint->a, lane), size_in_lane(bundle, joint->b, lane)));
        Wide limit = BY_LANE(lane, joint->lanes[lane]->max_effort) * island->h;
        Wide in_jam = JAM_EFFORT * island->unit * island->h * island->mass * lever;
        WideRow *motor = joint->end_row - 1;
        motor->high = pick(is_jammed, smaller(in_jam, limit), limit);
        motor->low = -motor->high;
        mend_state(motor);
    }
}

/* Sets what lasts for one solve, in a bundle whose nodes have been posed. */
WIDE void aim_bundle(const Bundle *bundle)
{
    WideIsland *island = bundle->memory;
    Wide wall_load = ALL(0);
    EACH_CONTACT(contact, island) {
        for (int i = 0; i < contact->point_count; i++) {
            wall_load += contact->rows[i].impulse;
        }
        aim_wide_contact(island, contact);
    }
    Mask is_jammed = wall_load > JAM_LOAD * island->unit * island->h * island->mass;
    island->any_jammed |= in_any_lane(is_jammed);
    if (island->any_jammed) {
        limit_wide_motors(bundle, is_jammed);
    }
    EACH_JOINT(joint, island) {
        aim_wide_pin(island, joint);
        if (joint->kinds) {
            aim_turns(island, joint);
        }
    }
}

/* Adds the impulses to the joints' mean forces and to the contacts' totals. */
WIDE void add_up_bundle(WideIsland *island)
{
    EACH_JOINT(joint, island) {
        joint->force += wide_length_of(joint->impulse) * island->steps_a_second;
        if (joint->kinds & ~MOTOR_ROW) {
            int has_two_limits = joint->kinds & LOWER_ROW && joint->kinds & UPPER_ROW;
            Wide turning = has_two_limits ? joint->rows[0].impulse + joint->rows[1].impulse : joint->rows[0].impulse;
            joint->torque += wide_abs(turning) * island->steps_a_second;
        }
        if (joint->kinds & MOTOR_ROW) {
            joint->effort += joint->end_row[-1].impulse * island->steps_a_second;
        }
    }
    EACH_CONTACT(contact, island) {
        for (int i = 0; i < contact->point_count; i++) {
            contact->total_impulse += contact->rows[i].impulse;
        }
        contact->total_friction += contact->rows[contact->point_count].impulse;
    }
}
