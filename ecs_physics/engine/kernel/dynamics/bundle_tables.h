/* Fills a bundle from its linkages' bodies, joints and contacts, and puts back what it has found. */
#pragma once

#include "dynamics/bundle_rows.h"
#include "dynamics/contact_constraints.h"
#include "dynamics/contact_rows.h"
#include "dynamics/flight.h"
#include "dynamics/joint_rows.h"
#include "dynamics/pins.h"
#include "dynamics/solver_contacts.h"

/* These stand in for the row of the ground, and for a contact that a lane lacks. */
static const BodyRow GROUND_ROW;
static const ContactRow NO_CONTACT_ROW;

#define WORLD_IN(bundle, lane) ((bundle)->linkages[lane]->world)

/* The four numbers that start at a field, of a row for each lane. */
#define GATHER(lane, field) \
    __extension__({ \
        const double *gathered[LANES]; \
        EACH_LANE(lane) { \
            gathered[lane] = (const double *)&(field); \
        } \
        gather(gathered); \
    })

/* Returns the body's acceleration. */
WIDE WideTwist load_node(const Bundle *bundle, WideIsland *island, int number)
{
    WideNode *node = &island->nodes[number];
    const BodyRow *bodies[LANES];
    const Frame *frames[LANES];
    const Start *starts[LANES];
    uint32_t any_status = 0;
    EACH_LANE(lane) {
        World *world = WORLD_IN(bundle, lane);
        int slot = bundle->linkages[lane]->nodes[number].slot;
        bodies[lane] = slot == ground_slot(world) ? &GROUND_ROW : &world->bodies[slot];
        frames[lane] = frame_of(world, slot);
        starts[lane] = &world->starts.items[slot];
        node->motions[lane] = &world->motions.items[slot];
        any_status |= status_of(world, slot);
    }
    node->pose = node->start = pose_in(GATHER(lane, frames[lane]->pose));
    node->angle = node->start_angle = BY_LANE(lane, bodies[lane]->angle);
    node->winding = BY_LANE(lane, bodies[lane]->winding);
    node->to_parent = NULL;
    if (node >= island->end_body) {
        node->block = (WideBlock){0};
        node->change = node->velocity = node->slow_velocity = node->now = (WideTwist){0};
        node->inverse_mass = node->inverse_moment = node->needed_inertia = ALL(0);
        return (WideTwist){0};
    }
    Four inverses = GATHER(lane, frames[lane]->inverse_mass);
    Four memory = GATHER(lane, bodies[lane]->slow_velocity);
    double scale = stiffening_scale(WORLD_IN(bundle, 0));
    node->is_coupled = (any_status & CROWDED) != 0;
    node->inverse_mass = inverses.x;
    node->inverse_moment = inverses.y;
    node->mass = 1 / inverses.x;
    node->moment = 1 / inverses.y;
    node->now = twist_in(GATHER(lane, node->motions[lane]->velocity));
    node->shift = (WideTwist){0};
    node->slow_velocity = twist_in(memory);
    node->stiffening = memory.w;
    node->last_stiffening = BY_LANE(lane, bodies[lane]->last_stiffening);
    if (scale != 1) {
        node->stiffening /= scale;
        node->last_stiffening /= scale;
    }
    node->linear_kept = node->angular_kept = ALL(1);
    if (any_status & DAMPED) {
        node->linear_kept = BY_LANE(lane, kept_after(bodies[lane]->linear_damping, island->substeps.substep));
        node->angular_kept = BY_LANE(lane, kept_after(bodies[lane]->angular_damping, island->substeps.substep));
    }
    island->mass += node->mass;
    return twist_in(GATHER(lane, starts[lane]->acceleration));
}

WIDE void add_turn_row(WideIsland *island, Wide stiffness, Wide low, Wide high, Wide impulse)
{
    WideRow *row = island->end_row++;
    row->stiffness = stiffness;
    row->low = low;
    row->high = high;
    row->impulse = impulse = wide_clamped(impulse, low, high);
    row->is_at_low = impulse <= low;
    row->is_at_high = (impulse >= high) & ~row->is_at_low;
    mend_state(row);
}

WIDE void load_turns(WideIsland *island, WideJoint *joint, const ConstraintRow **constraints, Wide impulse_scale)
{
    _Static_assert(offsetof(JointRow, max_effort) == offsetof(JointRow, low) + 3 * sizeof(double), "they are a Four");
    Four plan = GATHER(lane, joint->lanes[lane]->low);
    joint->angle = BY_LANE(lane, joint->lanes[lane]->angle);
    joint->low = joint->kinds == WELD_ROW ? ALL(0) : plan.x;
    joint->high = joint->kinds == WELD_ROW ? ALL(0) : plan.y;
    joint->motor_speed = plan.z;
    Wide mass = 1 / (joint->a->inverse_moment + joint->b->inverse_moment);
    int place = PIN_CONSTRAINTS;
    for (int kinds = joint->kinds; kinds; kinds &= kinds - 1) {
        int kind = kinds & -kinds;
        Wide most_impulse = kind == MOTOR_ROW ? plan.w * island->h : ALL(INFINITY);
        add_turn_row(island, mass * (kind == MOTOR_ROW ? MOTOR_STIFFNESS : RIGID_STIFFNESS),
                     kind == LOWER_ROW ? ALL(0) : -most_impulse, kind == UPPER_ROW ? ALL(0) : most_impulse,
                     BY_LANE(lane, constraints[lane][place].impulse) * impulse_scale);
        place++;
    }
}

/* What one body adds to the inverse of a pin's mass. */
WIDE WideVec with_mobility_of(WideVec mobility, const WideNode *node, WideVec swing)
{
    WideVec by_turning = wide_each_times(wide_times(swing, node->inverse_moment), swing);
    return wide_add(wide_add(mobility, (WideVec){node->inverse_mass, node->inverse_mass}), by_turning);
}

WIDE void load_joint(const Bundle *bundle, WideIsland *island, int number, Wide impulse_scale)
{
    JointPattern pattern = bundle->linkages[0]->patterns[number];
    WideJoint *joint = &island->joints[number];
    const ConstraintRow *constraints[LANES];
    Vec anchors[LANES][2];
    EACH_LANE(lane) {
        World *world = WORLD_IN(bundle, lane);
        int index = bundle->linkages[lane]->joints[number];
        joint->lanes[lane] = &world->joints[index];
        constraints[lane] = constraints_of(world, index);
        anchors[lane][0] = local_lever(world, &world->joints[index], 0);
        anchors[lane][1] = local_lever(world, &world->joints[index], 1);
    }
    joint->a = &island->nodes[pattern.a];
    joint->b = &island->nodes[pattern.b];
    if (joint->a < island->end_body && joint->b < island->end_body) {
        (pattern.b < pattern.a ? joint->b : joint->a)->to_parent = joint;
    }
    Four levers = GATHER(lane, anchors[lane]);
    Four means = GATHER(lane, joint->lanes[lane]->force);
    joint->anchor_a = (WideVec){levers.x, levers.y};
    joint->anchor_b = (WideVec){levers.z, levers.w};
    joint->lever_a = wide_length_of(joint->anchor_a);
    joint->lever_b = wide_length_of(joint->anchor_b);
    joint->force = means.x;
    joint->torque = means.y;
    joint->effort = means.z;
    measure_wide_pin(joint);
    WideVec mobility = with_mobility_of((WideVec){0}, joint->a, joint->swing_a);
    mobility = with_mobility_of(mobility, joint->b, joint->swing_b);
    joint->stiffness = wide_times((WideVec){1 / mobility.x, 1 / mobility.y}, ALL(RIGID_STIFFNESS));
    joint->impulse.x = BY_LANE(lane, constraints[lane][0].impulse) * impulse_scale;
    joint->impulse.y = BY_LANE(lane, constraints[lane][1].impulse) * impulse_scale;
    joint->kinds = pattern.rows;
    joint->rows = island->end_row;
    if (joint->kinds) {
        load_turns(island, joint, constraints, impulse_scale);
    }
    joint->end_row = island->end_row;
}

WIDE void load_point(WideIsland *island, Mask is_used, Wide stiffness, Wide impulse)
{
    WideRow *row = island->end_row++;
    row->stiffness = unless(~is_used, stiffness);
    row->impulse = unless(~is_used, impulse);
    row->low = ALL(0);
    row->high = unless(~is_used, ALL(INFINITY));
    row->is_at_low = is_used & ~(impulse > ALL(0));
    row->is_at_high = ~is_used;
}

WIDE void load_friction(WideIsland *island, WideContact *contact, Wide stiffness, Wide impulse)
{
    Wide load = contact->rows[0].impulse + (contact->point_count == 2 ? contact->rows[1].impulse : ALL(0));
    Mask sticks = wide_abs(impulse) < STICKING_SHARE * contact->friction * load;
    WideRow *row = island->end_row++;
    row->stiffness = stiffness;
    row->impulse = impulse;
    row->is_at_low = ~sticks & (impulse < ALL(0));
    row->is_at_high = ~sticks & ~row->is_at_low;
}

/* Adds the contact that has this place among those of a node, in the lanes that have one. */
WIDE void load_contact(const Bundle *bundle, WideIsland *island, int number, int place, Wide impulse_scale)
{
    WideContact *contact = island->end_contact++;
    Lanes lanes;
    const Frame *walls[LANES];
    EACH_LANE(lane) {
        const World *world = WORLD_IN(bundle, lane);
        const LinkageNode *node = &bundle->linkages[lane]->nodes[number];
        int is_used = place < node->contact_count;
        contact->indices[lane] = is_used ? world->bundling.wall_contacts.items[node->first_contact + place] : NO_INDEX;
        lanes.contacts[lane] = is_used ? &world->contacts.items[contact->indices[lane]] : &NO_CONTACT_ROW;
        walls[lane] = frame_of(world, is_used ? lanes.contacts[lane]->a : ground_slot(world));
    }
    Mask is_used = BY_LANE(lane, contact->indices[lane]) != ALL(NO_INDEX);
    Wide has_two_points = BY_LANE(lane, lanes.contacts[lane]->flags & TWO_POINTS);
    WideNode *node = contact->node = &island->nodes[number];
    WideManifold manifold = gather_manifolds(&lanes);
    WideBodies bodies = {.pose_a = pose_in(GATHER(lane, walls[lane]->pose)), .pose_b = node->start, .b = node->now};
    Extrapolation change =
        extrapolate(&bodies, &manifold, island->unit, direct_lead(island->substeps.dt, island->substeps.substep));
    Wide stiffness = island->mass * spring_stiffness(direct_phase(WORLD_IN(bundle, 0), island->h));
    impulse_scale = ISLAND_STRIDE * impulse_scale;

    contact->rows = island->end_row;
    contact->point_count = in_any_lane(has_two_points > ALL(0)) ? 2 : 1;
    contact->normal = change.normal;
    contact->friction = manifold.friction;
    contact->slip = manifold.slip;
    contact->total_impulse = contact->total_friction = ALL(0);
    for (int i = 0; i < contact->point_count; i++) {
        PointGeometry point = i ? point_after(&change, manifold.lever_1, manifold.gap_1)
                                : point_after(&change, manifold.lever_0, manifold.gap_0);
        contact->levers[i] = point.lever_b;
        contact->gaps[i] = point.gap;
        load_point(island, i ? has_two_points > ALL(0) : is_used, stiffness,
                   (i ? manifold.impulse_1 : manifold.impulse_0) * impulse_scale);
    }
    contact->levers[contact->point_count] = tangent_after(&change, &manifold, has_two_points) - change.along;
    load_friction(island, contact, unless(~is_used, stiffness), manifold.friction_impulse * impulse_scale);
}

/* Fills a bundle's memory. It leaves each body's acceleration as its `change`. */
WIDE WideIsland *load_bundle(const Bundle *bundle)
{
    const Linkage *first = bundle->linkages[0];
    const World *world = first->world;
    WideIsland *island = lay_out_island(bundle);
    island->substeps = world->bundling.substeps;
    island->h = ISLAND_STRIDE * island->substeps.substep;
    island->unit = world->settings->unit;
    island->steps_a_second = world->steps_a_second;
    island->correction_rate = correction_rate(world, /* is_in_net */ 0, island->h);
    island->contact_rate = spring_rate(direct_phase(world, island->h), island->h);
    island->any_jammed = 0;
    island->mass = ALL(0);
    Wide impulse_scale = BY_LANE(lane, bundle->linkages[lane]->impulse_scale);
    for (int number = 0; number < first->node_count; number++) {
        island->nodes[number].change = load_node(bundle, island, number);
    }
    for (int number = 0; number < first->joint_count; number++) {
        load_joint(bundle, island, number, impulse_scale);
    }
    for (int i = 0; i < first->body_count; i++) {
        int number = first->by_age[i];
        int count = 0;
        EACH_LANE(lane) {
            int own_count = bundle->linkages[lane]->nodes[number].contact_count;
            count = own_count > count ? own_count : count;
        }
        for (int place = 0; place < count; place++) {
            load_contact(bundle, island, number, place, impulse_scale);
        }
    }
    return island;
}

WIDE void store_nodes(const Bundle *bundle, const WideIsland *island)
{
    double scale = stiffening_scale(WORLD_IN(bundle, 0));
    EACH_BODY(node, island) {
        Wide stiffening = node->stiffening * scale, last_stiffening = node->last_stiffening * scale;
        for (int lane = 0; lane < bundle->count; lane++) {
            BodyRow *body = &WORLD_IN(bundle, lane)->bodies[bundle->linkages[lane]->nodes[node - island->nodes].slot];
            body->slow_velocity = vec(node->slow_velocity.linear.x[lane], node->slow_velocity.linear.y[lane]);
            body->slow_spin = node->slow_velocity.angular[lane];
            body->stiffening = stiffening[lane];
            body->last_stiffening = last_stiffening[lane];
        }
    }
}

/* As `is_driving`. */
WIDE Mask is_wide_driving(const WideJoint *joint)
{
    const WideNode *a = joint->a, *b = joint->b;
    Wide speed = (a->velocity.angular - b->velocity.angular) + (a->change.angular - b->change.angular);
    Mask has_stalled = is_bound(joint->end_row - 1) & (wide_abs(speed) <= ALL(STALLED_SPEED));
    return ~has_stalled & (wide_abs(joint->target_speed) > wide_abs(joint->motor_speed) / 2);
}

WIDE void store_wide_joint(const Bundle *bundle, const WideIsland *island, const WideJoint *joint)
{
    double effort = island->substeps.effort;
    Mask is_driving = joint->kinds & MOTOR_ROW ? is_wide_driving(joint) : (Mask){0};
    for (int lane = 0; lane < bundle->count; lane++) {
        JointRow *own = joint->lanes[lane];
        int index = bundle->linkages[lane]->joints[joint - island->joints];
        ConstraintRow *constraint = constraints_of(WORLD_IN(bundle, lane), index);
        own->force = joint->force[lane];
        own->torque = joint->torque[lane];
        own->effort = joint->effort[lane];
        own->driving = is_driving[lane] != 0;
        constraint[0].impulse = joint->impulse.x[lane] * effort + 0.0;
        constraint[1].impulse = joint->impulse.y[lane] * effort + 0.0;
        EACH_WIDE_ROW(row, joint) {
            constraint[PIN_CONSTRAINTS + (row - joint->rows)].impulse = row->impulse[lane] * effort + 0.0;
        }
    }
}

WIDE void store_wide_contact(const Bundle *bundle, const WideContact *contact)
{
    Wide first = contact->rows[0].impulse / ISLAND_STRIDE + 0.0;
    Wide second = contact->point_count == 2 ? contact->rows[1].impulse / ISLAND_STRIDE + 0.0 : ALL(0);
    Wide friction = contact->rows[contact->point_count].impulse / ISLAND_STRIDE + 0.0;
    for (int lane = 0; lane < bundle->count; lane++) {
        ContactImpulses impulses = {
            .normal = {first[lane], second[lane]},
            .friction = friction[lane],
            .total = contact->total_impulse[lane],
            .total_friction = contact->total_friction[lane],
        };
        if (contact->indices[lane] != NO_INDEX) {
            store_impulses(WORLD_IN(bundle, lane), contact->indices[lane], impulses);
        }
    }
}

/* Puts what the next engine step starts from in the rows of the bodies, the joints and the contacts. */
WIDE void store_bundle(const Bundle *bundle)
{
    const WideIsland *island = bundle->memory;
    store_nodes(bundle, island);
    EACH_JOINT(joint, island) {
        store_wide_joint(bundle, island, joint);
    }
    EACH_CONTACT(contact, island) {
        store_wide_contact(bundle, contact);
    }
}
