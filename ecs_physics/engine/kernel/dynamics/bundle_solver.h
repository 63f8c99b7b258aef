/* One solve of a bundle, as `direct_solver.c` and `block_matrix.c` make it for an island. Those have the method.
 *
 * The lanes may need different numbers of solves. One that is done keeps its states, and so gets its answer again. */
#pragma once

#include "dynamics/bundle_parts.h"

WIDE void add_pin_to_block(WideBlock *block, WideVec stiffness, WideVec swing, WideVec impulse)
{
    WideVec scaled = wide_each_times(stiffness, swing);
    block->right.linear = wide_add(block->right.linear, impulse);
    block->right.angular = block->right.angular + swing.x * impulse.x + swing.y * impulse.y;
    block->xx += stiffness.x;
    block->yy += stiffness.y;
    block->ax += scaled.x;
    block->ay += scaled.y;
    block->aa = block->aa + scaled.x * swing.x + scaled.y * swing.y;
}

/* What a row adds to the right side and to the matrix, in its present state. */
typedef struct {
    Wide impulse, stiffness;
} RowTerms;

WIDE RowTerms terms_of(const WideRow *row)
{
    return (RowTerms){
        .impulse = pick(is_bound(row), wide_bound_of(row), row->trial),
        .stiffness = unless(is_bound(row), row->stiffness),
    };
}

/* The node that is eliminated first owns a joint's coupling. */
INLINE int is_flipped(const WideJoint *joint)
{
    return joint->b < joint->a;
}

WIDE void add_turns_to_blocks(WideJoint *joint)
{
    WideVec owner = is_flipped(joint) ? joint->swing_b : joint->swing_a;
    WideVec other = is_flipped(joint) ? joint->swing_a : joint->swing_b;
    WideVec scaled = wide_each_times(joint->stiffness, owner);
    Wide coupling = -(scaled.x * other.x) - scaled.y * other.y;
    WideBlock *a = &joint->a->block, *b = &joint->b->block;
    EACH_WIDE_ROW(row, joint) {
        RowTerms terms = terms_of(row);
        a->right.angular += terms.impulse;
        b->right.angular -= terms.impulse;
        a->aa += terms.stiffness;
        b->aa += terms.stiffness;
        coupling -= terms.stiffness;
    }
    joint->turning_stiffness = coupling;
}

WIDE void add_contact_to_block(const WideContact *contact)
{
    WideBlock block = contact->node->block;
    for (int i = 0; i <= contact->point_count; i++) {
        RowTerms terms = terms_of(&contact->rows[i]);
        WideVec direction = direction_of(contact, i);
        Wide lever = contact->levers[i];
        WideVec scaled = wide_times(direction, terms.stiffness);
        Wide scaled_lever = terms.stiffness * lever;
        block.right = wide_twist_plus(block.right, (WideTwist){direction, lever}, terms.impulse);
        block.xx += scaled.x * direction.x;
        block.yx += scaled.y * direction.x;
        block.yy += scaled.y * direction.y;
        block.ax += scaled_lever * direction.x;
        block.ay += scaled_lever * direction.y;
        block.aa += scaled_lever * lever;
    }
    contact->node->block = block;
}

WIDE void assemble_bundle(WideIsland *island)
{
    EACH_BODY(node, island) {
        Wide slow_momentum = smaller(node->last_stiffening, node->stiffening) * node->slow_velocity.angular;
        WideBlock *block = &node->block;
        block->xx = block->yy = node->mass;
        block->aa = node->moment + node->stiffening;
        block->yx = block->ax = block->ay = block->right.linear.x = block->right.linear.y = ALL(0);
        block->right.angular = slow_momentum - node->stiffening * node->velocity.angular;
    }
    EACH_JOINT(joint, island) {
        WideVec stiffness = joint->stiffness, trial = joint->trial;
        add_pin_to_block(&joint->a->block, stiffness, joint->swing_a, trial);
        add_pin_to_block(&joint->b->block, stiffness, joint->swing_b, wide_negated(trial));
    }
    EACH_JOINT(joint, island) {
        add_turns_to_blocks(joint);
    }
    EACH_CONTACT(contact, island) {
        add_contact_to_block(contact);
    }
}

INLINE WideNode *parent_of(const WideNode *node)
{
    return is_flipped(node->to_parent) ? node->to_parent->a : node->to_parent->b;
}

/* As `update_parent`, for a node whose block has been factored. A pin does not couple x with y, so w[0][1] is zero. */
WIDE void update_wide_parent(WideNode *node, const WideBlock *own, const Wide inverse_pivots[3])
{
    const WideJoint *joint = node->to_parent;
    WideVec stiffness = wide_negated(joint->stiffness);
    WideVec of_owner = wide_each_times(stiffness, is_flipped(joint) ? joint->swing_b : joint->swing_a);
    WideVec of_other = wide_each_times(stiffness, is_flipped(joint) ? joint->swing_a : joint->swing_b);
    Wide w[3][3] = {{stiffness.x, ALL(0), of_other.x}};
    w[1][0] = -(own->yx * w[0][0]);
    w[1][1] = stiffness.y;
    w[1][2] = of_other.y - own->yx * w[0][2];
    w[2][0] = of_owner.x - own->ax * w[0][0] - own->ay * w[1][0];
    w[2][1] = of_owner.y - own->ay * w[1][1];
    w[2][2] = joint->turning_stiffness - own->ax * w[0][2] - own->ay * w[1][2];
    Wide scaled[3][3];
    EACH_AXIS(k) {
        EACH_AXIS(l) {
            scaled[k][l] = inverse_pivots[k] * w[k][l];
            node->coupling[k][l] = w[k][l];
        }
    }
    WideBlock *parent = &parent_of(node)->block;
    WideTwist y = own->right;
    parent->right.linear.x -= scaled[0][0] * y.linear.x + scaled[1][0] * y.linear.y + scaled[2][0] * y.angular;
    parent->right.linear.y -= scaled[1][1] * y.linear.y + scaled[2][1] * y.angular;
    parent->right.angular -= scaled[0][2] * y.linear.x + scaled[1][2] * y.linear.y + scaled[2][2] * y.angular;
    parent->xx -= scaled[0][0] * w[0][0] + scaled[1][0] * w[1][0] + scaled[2][0] * w[2][0];
    parent->yx -= scaled[1][1] * w[1][0] + scaled[2][1] * w[2][0];
    parent->yy -= scaled[1][1] * w[1][1] + scaled[2][1] * w[2][1];
    parent->ax -= scaled[0][2] * w[0][0] + scaled[1][2] * w[1][0] + scaled[2][2] * w[2][0];
    parent->ay -= scaled[1][2] * w[1][1] + scaled[2][2] * w[2][1];
    parent->aa -= scaled[0][2] * w[0][2] + scaled[1][2] * w[1][2] + scaled[2][2] * w[2][2];
}

/* Leaves L below the block's diagonal, and y as its right side. */
WIDE void eliminate_wide(WideNode *node)
{
    WideBlock block = node->block;
    Wide inverse_pivots[3];
    inverse_pivots[0] = 1 / block.xx;
    Wide l10 = block.yx * inverse_pivots[0];
    Wide l20 = block.ax * inverse_pivots[0];
    Wide rest = block.ay - l20 * block.yx;
    inverse_pivots[1] = 1 / (block.yy - l10 * block.yx);
    Wide l21 = rest * inverse_pivots[1];
    inverse_pivots[2] = 1 / (block.aa - l20 * block.ax - l21 * rest);
    block.right.linear.y -= l10 * block.right.linear.x;
    block.right.angular = block.right.angular - l20 * block.right.linear.x - l21 * block.right.linear.y;
    node->block.right.linear.y = block.right.linear.y;
    node->block.right.angular = block.right.angular;
    node->block.yx = block.yx = l10;
    node->block.ax = block.ax = l20;
    node->block.ay = block.ay = l21;
    EACH_AXIS(k) {
        node->inverse_pivots[k] = inverse_pivots[k];
    }
    if (node->to_parent) {
        update_wide_parent(node, &block, inverse_pivots);
    }
}

WIDE void substitute_wide(WideNode *node)
{
    WideTwist y = node->block.right;
    if (node->to_parent) {
        WideTwist known = parent_of(node)->change;
        Wide(*w)[3] = node->coupling;
        y.linear.x -= w[0][0] * known.linear.x + w[0][2] * known.angular;
        y.linear.y -= w[1][0] * known.linear.x + w[1][1] * known.linear.y + w[1][2] * known.angular;
        y.angular -= w[2][0] * known.linear.x + w[2][1] * known.linear.y + w[2][2] * known.angular;
    }
    WideTwist x;
    x.angular = y.angular * node->inverse_pivots[2];
    x.linear.y = y.linear.y * node->inverse_pivots[1] - node->block.ay * x.angular;
    x.linear.x = y.linear.x * node->inverse_pivots[0] - node->block.yx * x.linear.y - node->block.ax * x.angular;
    node->change = x;
}

/* Sets the rows' `unclamped` from the answer. */
WIDE void measure_answer(WideIsland *island)
{
    EACH_JOINT(joint, island) {
        Wide turn = joint->a->change.angular - joint->b->change.angular;
        EACH_WIDE_ROW(row, joint) {
            row->unclamped = row->trial - row->stiffness * turn;
        }
    }
    EACH_CONTACT(contact, island) {
        WideTwist change = contact->node->change;
        for (int i = 0; i <= contact->point_count; i++) {
            WideRow *row = &contact->rows[i];
            row->unclamped = row->trial - row->stiffness * along_contact(contact, i, change);
        }
    }
}

/* Solves the linear system for the rows' present states. */
static TARGET void solve_linear_system(WideIsland *island)
{
    assemble_bundle(island);
    EACH_BODY(node, island) {
        eliminate_wide(node);
    }
    for (WideNode *node = island->end_body; node-- > island->nodes;) {
        substitute_wide(node);
    }
    measure_answer(island);
}

WIDE WideVec wide_pin_impulse(const WideJoint *joint)
{
    WideVec change = along_wide_pin(joint, joint->a->change, joint->b->change);
    return wide_sub(joint->trial, wide_each_times(joint->stiffness, change));
}

/* The state that a row's `unclamped` asks for. */
typedef struct {
    Mask is_at_low, is_at_high, is_new;
} WideState;

WIDE WideState wide_state_for(const WideRow *row)
{
    Mask is_shut = row->low == row->high;
    Mask is_at_low = (row->unclamped < row->low) & ~is_shut;
    Mask is_at_high = (row->unclamped > row->high) | is_shut;
    return (WideState){is_at_low, is_at_high, (is_at_low ^ row->is_at_low) | (is_at_high ^ row->is_at_high)};
}

/* Returns the lanes in which a row has changed its state. */
WIDE Mask update_states(WideIsland *island, Mask is_pivoting, Mask is_closing)
{
    Mask any_changed = {0};
    EACH_WIDE_ROW(row, island) {
        WideState state = wide_state_for(row);
        Mask is_held = is_closing & is_bound(row);
        Mask is_at_low = state.is_at_low & ~(is_pivoting & row->is_at_high);
        Mask is_at_high = state.is_at_high & ~(is_pivoting & row->is_at_low);
        if (in_any_lane(is_closing)) {
            row->unclamped = pick(is_held, wide_bound_of(row), row->unclamped);
        }
        row->is_at_low = (is_held & row->is_at_low) | (~is_held & is_at_low);
        row->is_at_high = (is_held & row->is_at_high) | (~is_held & is_at_high);
        any_changed |= state.is_new & ~is_held;
    }
    return any_changed;
}

typedef struct {
    Wide curvature, offset, slope;
    Mask has_breakpoints;
} WideLine;

/* A row that is no breakpoint gets a speed of zero. */
WIDE WideLine measure_wide_line(WideIsland *island)
{
    WideLine line = {0};
    EACH_BODY(node, island) {
        WideTwist step = wide_twist_sub(node->change, node->last_change);
        line.curvature += node->mass * step.linear.x * step.linear.x;
        line.curvature += node->mass * step.linear.y * step.linear.y;
        line.curvature += (node->moment + node->stiffening) * step.angular * step.angular;
    }
    EACH_JOINT(joint, island) {
        WideVec change = wide_sub(joint->impulse, wide_pin_impulse(joint));
        WideVec speed = {change.x / joint->stiffness.x, change.y / joint->stiffness.y};
        line.curvature += joint->stiffness.x * speed.x * speed.x;
        line.curvature += joint->stiffness.y * speed.y * speed.y;
    }
    EACH_WIDE_ROW(row, island) {
        WideBreakpoint *point = &island->breakpoints[row - island->rows];
        Mask is_used = row->stiffness != ALL(0);
        Wide speed = unless(~is_used, (point->from - row->unclamped) / row->stiffness);
        Mask is_breakpoint = is_used & wide_state_for(row).is_new;
        point->speed = unless(~is_breakpoint, speed);
        line.curvature += unless(is_bound(row), row->stiffness * speed * speed);
        line.offset += point->speed * wide_clamped(point->from, row->low, row->high);
        line.slope += unless(is_bound(row), point->speed * (row->unclamped - point->from));
        line.has_breakpoints |= is_breakpoint;
    }
    return line;
}

WIDE Wide wide_gradient_at(const WideIsland *island, const WideLine *line, Wide t)
{
    Wide gradient = (t - 1) * line->curvature + line->offset + t * line->slope;
    EACH_WIDE_ROW(row, island) {
        const WideBreakpoint *point = &island->breakpoints[row - island->rows];
        gradient -= point->speed * wide_clamped(point->from + t * (row->unclamped - point->from), row->low, row->high);
    }
    return gradient;
}

/* In some lanes, takes the answer back to the least of the cost on the line from the last. Returns where it has. */
static TARGET Mask search_wide_line(WideIsland *island, Mask can_search)
{
    WideLine line = measure_wide_line(island);
    Mask overshoots = can_search & line.has_breakpoints & (wide_gradient_at(island, &line, ALL(1)) > ALL(0));
    Wide low = ALL(0);
    Wide high = ALL(1);
    for (int i = 1; i < BISECTIONS && in_any_lane(overshoots); i++) {
        Wide middle = (low + high) / 2;
        Mask is_beyond = wide_gradient_at(island, &line, middle) > ALL(0);
        high = pick(is_beyond, middle, high);
        low = pick(is_beyond, low, middle);
    }
    Mask is_short = overshoots & (high < ALL(1));
    EACH_BODY(node, island) {
        WideTwist step = wide_twist_sub(node->change, node->last_change);
        WideTwist shorter = wide_twist_plus(node->last_change, step, high);
        node->change.linear.x = pick(is_short, shorter.linear.x, node->change.linear.x);
        node->change.linear.y = pick(is_short, shorter.linear.y, node->change.linear.y);
        node->change.angular = pick(is_short, shorter.angular, node->change.angular);
    }
    measure_answer(island);
    return is_short;
}

/* What follows a solve once a lane may be past pivoting. Each lane has had `solves`, and had `before` at its latest
 * retry. Returns the lanes that must solve again. */
static TARGET Mask search_or_close(WideIsland *island, Mask is_busy, Wide solves, Wide before)
{
    Mask is_closing = solves > ALL(MOST_SOLVES);
    Mask can_search = is_busy & ~is_closing & (solves > ALL(MOST_PIVOTS + 1)) & (solves > before + 1);
    Mask is_short = in_any_lane(can_search) ? search_wide_line(island, can_search) : (Mask){0};
    Mask any_changed = update_states(island, solves <= ALL(MOST_PIVOTS), is_closing);
    EACH_BODY(node, island) {
        node->last_change = node->change;
    }
    EACH_JOINT(joint, island) {
        joint->impulse = wide_pin_impulse(joint);
    }
    EACH_WIDE_ROW(row, island) {
        island->breakpoints[row - island->rows].from = row->unclamped;
    }
    return any_changed | is_short;
}

/* Solves until no row changes its state in the busy lanes. It is given their numbers of solves, and returns the new. */
WIDE Wide find_wide_active_set(WideIsland *island, Mask is_busy, Wide before)
{
    Wide solves = before;
    do {
        solves += unless(~is_busy, ALL(1));
        solve_linear_system(island);
        is_busy = in_any_lane(solves > ALL(MOST_PIVOTS)) ? search_or_close(island, is_busy, solves, before)
                                                         : update_states(island, ~(Mask){0}, (Mask){0});
    } while (in_any_lane(is_busy));
    return solves;
}

/* Takes the pins' impulses from the answer, and works out the stiffening that they need. Returns the lanes that lack
 * far too much of that. */
WIDE Mask measure_wide_pulls(WideIsland *island)
{
    EACH_BODY(node, island) {
        node->needed_inertia = ALL(0);
    }
    EACH_JOINT(joint, island) {
        WideVec impulse = joint->impulse = wide_pin_impulse(joint);
        WideVec pull = wide_times((WideVec){wide_abs(impulse.x), wide_abs(impulse.y)}, ALL(island->h));
        joint->a->needed_inertia = joint->a->needed_inertia + pull.x * joint->lever_a + pull.y * joint->lever_a;
        joint->b->needed_inertia = joint->b->needed_inertia + pull.x * joint->lever_b + pull.y * joint->lever_b;
    }
    Mask lacks = {0};
    EACH_BODY(node, island) {
        lacks |= node->needed_inertia > RETRY_RATIO * (node->moment + node->stiffening);
    }
    return lacks;
}

/* Leaves the answer in the nodes' `change`, and the pins' and the rows' `impulse`. The rows must have been aimed. */
WIDE void solve_wide_island(WideIsland *island)
{
    Mask is_busy = ~(Mask){0};
    Wide solves = ALL(0);
    for (int retries = 0;; retries++) {
        solves = find_wide_active_set(island, is_busy, solves);
        is_busy = measure_wide_pulls(island);
        if (retries == MOST_RETRIES || !in_any_lane(is_busy)) {
            break;
        }
        EACH_BODY(node, island) {
            Wide raised = larger(node->needed_inertia - node->moment, node->stiffening);
            node->stiffening = pick(is_busy, raised, node->stiffening);
        }
    }
    EACH_WIDE_ROW(row, island) {
        row->impulse = wide_clamped(row->unclamped, row->low, row->high);
    }
    EACH_BODY(node, island) {
        node->last_stiffening = node->stiffening;
        node->stiffening = larger(node->needed_inertia - node->moment, ALL(0));
    }
}
