/* The goal is the impulses with which each row reaches its target speed, within its bounds. A point that bounces must
 * part at its restitution times its closing speed, any other must stop, and a joint keeps the speeds that it has. An
 * impact takes no time, so nothing moves and no finite force acts.
 *
 * With friction such a solution can gain energy. With the share s of the impulses, the gain is
 *
 *     s sum(impulse J v) + s^2 sum(impulse J change) / 2,
 *
 * and if that is positive at s = 1, the impulses are scaled until it is zero.
 *
 * That is no bound where a kinematic body drives loose ones into a wall, and the only answer is to shoot one out of the
 * jam. There the impulses are scaled until no body gains more than MOST_WEDGING times the speed that a contact lacked,
 * and the solver, whose contacts give, does the rest. */
#include "dynamics/impact_solver.h"

#include "collision/touches.h"
#include "dynamics/approach.h"
#include "dynamics/integration.h"
#include "dynamics/joint_rows.h"
#include "dynamics/late_hits.h"
#include "dynamics/nets.h"
#include "dynamics/solver_contacts.h"

/* Adds each joint of the group's bodies once: from its body a, or from its body b if a is not movable. */
static void add_impact_joints(World *world, double dt)
{
    EACH(slot, world->impacts.bodies) {
        for (int edge = first_joint_edge(world, *slot); edge != NO_INDEX; edge = next_joint_edge(world, edge)) {
            int index = joint_at(world, edge);
            if (*slot == movable_end_of(world, &world->joints[index]) && !is_in_net(world, *slot)) {
                add_joint_rows(world, index, /* first_constraint */ 0);
            }
        }
    }
    EACH(source, world->islands.joints) {
        measure_joint(world, source);
        aim_joint_for_impact(world, source, dt);
    }
}

/* The speed at which a point must part. */
INLINE double target_speed_of(const World *world, const ContactRow *contact, const Approach *approach, int i, double dt)
{
    double gap = i ? contact->gap_1 : contact->gap_0;
    double room = room_of(contact, gap);
    double closing = approach->closing[i];
    if (contact->rebound > 0 && room <= KEEP_MANIFOLD * world->settings->unit) {
        return contact->rebound;
    }
    if (approach->bounces && closing > 0 && gap < closing * dt) {
        return contact->restitution * closing;
    }
    return -room / dt; /* A corner that has yet to land may go on down. */
}

static void add_impact_contact(World *world, int index, double dt)
{
    const RowSource *source = add_contact_rows(world, index);
    if (!source) {
        return;
    }
    const ContactRow *contact = &world->contacts.items[index];
    Approach approach = approach_of(world, contact, dt);
    Row *points = rows_of(world, source);
    for (int i = 0; i < point_rows_in(source); i++) {
        double lever = i ? contact->lever_1 : contact->lever_0;
        set_contact_row(&world->system, &points[i], approach.normal, lever, lever - approach.aside);
        points[i].target_speed = target_speed_of(world, contact, &approach, i, dt);
        points[i].high = INFINITY;
    }
    Row *friction = friction_row_of(world, source);
    double lever = contact->tangent_lever;
    set_contact_row(&world->system, friction, left_of(approach.normal), lever, lever - approach.along);
    friction->target_speed = -contact->slip;
}

/* By how much a row is slower than it must be, with the present answer. */
INLINE double shortfall_of(const System *system, const Row *row)
{
    return row->target_speed - (speed_of(system, row) + change_of(system, row));
}

/* Changes a row's impulse, and the answer with it. */
static void set_impulse(System *system, Row *row, double impulse)
{
    push_along(system, row, impulse - row->impulse);
    row->impulse = impulse;
}

/* Of the four ways in which two points can push or not, this takes the one that leaves neither closing too fast. With k
 * the rows' responses to each other, the points that push have k impulse = need. */
static void solve_two_points(System *system, Row *first, Row *second)
{
    double k00 = 1 / first->mass;
    double k11 = 1 / second->mass;
    double k01 = response(system, first, second);
    double determinant = k00 * k11 - k01 * k01;
    double need_0 = shortfall_of(system, first) + (k00 * first->impulse + k01 * second->impulse);
    double need_1 = shortfall_of(system, second) + (k01 * first->impulse + k11 * second->impulse);
    double impulse = most(need_0 / k00, 0);
    if (need_1 > k01 * impulse) {
        impulse = determinant > NEGLIGIBLE * k00 * k11 ? most((k11 * need_0 - k01 * need_1) / determinant, 0) : 0;
    }
    set_impulse(system, first, impulse);
    set_impulse(system, second, most((need_1 - k01 * impulse) / k11, 0));
}

/* Bounds a contact's friction by its points' present impulses. */
static void bound_friction(World *world, const RowSource *source)
{
    const Row *points = rows_of(world, source);
    Row *friction = friction_row_of(world, source);
    double load = point_rows_in(source) == 2 ? points[0].impulse + points[1].impulse : points[0].impulse;
    ASSERT(!(load < 0));
    friction->high = world->contacts.items[source->index].friction * load;
    friction->low = -friction->high;
}

/* The usual impact is one contact, which needs no matrix. Its points and its friction are solved in turn. */
static void solve_pair(World *world, const RowSource *source)
{
    System *system = &world->system;
    Row *points = rows_of(world, source);
    Row *friction = friction_row_of(world, source);
    for (int pass = 1;; pass++) {
        if (point_rows_in(source) == 2) {
            solve_two_points(system, &points[0], &points[1]);
        } else {
            set_impulse(system, points, most(points->impulse + points->mass * shortfall_of(system, points), 0));
        }
        bound_friction(world, source);
        if (pass == PAIR_PASSES || (friction->high == 0 && friction->impulse == 0)) {
            return;
        }
        double wanted = friction->impulse + friction->mass * shortfall_of(system, friction);
        set_impulse(system, friction, clamped(wanted, friction->low, friction->high));
    }
}

/* A row that pushes must be stiff against the whole group's mass. One that only turns need be so against its own. */
static double impact_stiffness_of(const Row *row, double group_mass)
{
    int pushes = !is_zero(as_twist(row->jacobian[0]).linear);
    double stiffness = least(IMPACT_STIFFNESS * group_mass * pushes, STIFFEST_IMPACT * row->mass);
    return most(stiffness, IMPACT_STIFFNESS * row->mass);
}

/* Solves an impact of several contacts, or of joints, directly. Each pass starts from the impulses of the last, which
 * makes up for the rows' give, and bounds the friction by them. */
static void solve_group(World *world)
{
    System *system = &world->system;
    EACH(node, system->nodes) {
        node->is_in_net = 0; /* Its joints have been left out. */
    }
    if (!order_system(system, &system->passing_graph)) {
        world->failed = OUT_OF_MEMORY;
        return;
    }
    EACH(row, system->rows) {
        row->stiffness = impact_stiffness_of(row, system->islands.items[0].mass);
    }
    for (int pass = 0; pass < GROUP_PASSES; pass++) {
        EACH(source, world->islands.contacts) {
            /* Friction starts out against the sliding, since it cannot stop most of what an impact brings about. */
            Row *friction = friction_row_of(world, source);
            if (friction->high == 0) {
                friction->state = shortfall_of(system, friction) < 0 ? AT_LOW : AT_HIGH;
            }
            bound_friction(world, source);
        }
        EACH(row, system->rows) {
            row->base = row->impulse + row->stiffness * row->target_speed;
        }
        EACH(island, system->islands) {
            solve_island(system, island, 0);
        }
    }
}

/* What speed an idle joint has is only drift. To count it as given would make it a motor without a limit in a jam. */
static void forget_joints_drift(World *world)
{
    EACH(source, world->islands.joints) {
        if (is_adjusting(&world->joints[source->index])) {
            continue;
        }
        for (int i = 0; i < source->row_count; i++) {
            if (constraints_for(world, source)[i].mode != MOTOR) {
                rows_of(world, source)[i].target_speed = 0;
            }
        }
    }
}

/* The share of the impulses at which the bodies gain no energy. */
static double share_without_gain(World *world)
{
    System *system = &world->system;
    forget_joints_drift(world);
    const Row *first_contact_row = rows_of(world, &world->islands.contacts.items[0]);
    double first_order = 0;
    double second_order = 0;
    EACH(row, system->rows) {
        /* The speeds of a motor, a winch and a belt are given from outside, and are not the bodies' to keep. */
        int is_contact_point = row >= first_contact_row && row->high == INFINITY;
        double given = is_contact_point ? 0 : row->target_speed;
        first_order += row->impulse * (speed_of(system, row) - given);
        second_order += row->impulse * change_of(system, row);
    }
    int gains = second_order > most(-2 * first_order * (1 + NEGLIGIBLE), 0);
    return gains ? most(-2 * first_order / second_order, 0) : 1;
}

/* The share of the impulses at which a kinematic body shoots no loose one out of a jam. */
static double share_without_wedging(const World *world)
{
    const System *system = &world->system;
    if (world->islands.contacts.count == 1 || world->islands.joints.count) {
        return 1;
    }
    double square_gain = 0;
    int is_driven = 0;
    EACH(node, system->nodes) {
        if (node->is_movable) {
            Vec change = as_twist(node->change).linear;
            square_gain = most(square_gain, dot(change, change));
        } else {
            is_driven |= !is_still(as_twist(node->velocity));
        }
    }
    if (!is_driven) {
        return 1;
    }
    double lack = 0;
    EACH(row, system->rows) {
        double short_by = row->target_speed - speed_of(system, row);
        lack = most(lack, row->high == INFINITY ? short_by : fabs(short_by));
    }
    double gain = sqrt(square_gain);
    return gain > MOST_WEDGING * lack ? MOST_WEDGING * lack / gain : 1;
}

/* Whether a contact is meant to give energy, as one that is owed its rebound is. */
static int may_give_energy(const World *world)
{
    EACH(source, world->islands.contacts) {
        const ContactRow *contact = &world->contacts.items[source->index];
        if (contact->rebound > 0 || contact->restitution > 1) {
            return 1;
        }
    }
    return 0;
}

/* Puts an impact's impulse in a contact, and reports it. The bodies must still have their old velocities. */
static void store_impact(World *world, const RowSource *source)
{
    ContactRow *contact = &world->contacts.items[source->index];
    contact->rebound = 0;
    if (!(source->total_impulse > 0)) {
        return;
    }
    if (!(contact->flags & TOUCHING)) {
        begin_touch(world, contact, velocity_of(world, contact->a), velocity_of(world, contact->b));
    }
    if (contact->flags & FRESH) {
        report_impulse(world, contact, source->total_impulse);
    } else {
        report_late_hit(world, contact, source->total_impulse);
    }
    add_to_totals(world, contact, source->total_impulse, source->total_friction);
    const Row *points = rows_of(world, source);
    int has_bounced = points[0].target_speed > 0 || points[point_rows_in(source) - 1].target_speed > 0;
    if (has_bounced) {
        clear_warm_start(contact); /* Its last push is no guide to the next. */
    }
}

static void apply_solution(World *world)
{
    System *system = &world->system;
    double share = may_give_energy(world) ? 1 : share_without_gain(world);
    share = least(share, share_without_wedging(world));
    ASSERT(!(share < 0) && !(share > 1));
    if (share < 1) {
        EACH(row, system->rows) {
            row->impulse *= share;
        }
    }
    add_up_impulses(world);
    EACH(source, world->islands.contacts) {
        store_impact(world, source);
    }
    EACH(node, system->nodes) {
        if (node->is_movable) {
            Twist *velocity = &world->motions.items[node->slot].velocity;
            *velocity = twist_plus(*velocity, as_twist(node->change), share);
            store_velocity(world, node->slot);
        }
    }
}

/* Solves the group in the world's `impacts`. If memory runs out, no velocity changes. */
void solve_impact(World *world, int with_joints, double dt)
{
    ASSERT(world->system.nodes.count == 0 && world->impacts.contacts.count > 0);
    if (with_joints) {
        add_impact_joints(world, dt);
    }
    EACH(index, world->impacts.contacts) {
        add_impact_contact(world, *index, dt);
    }
    if (!world->failed) {
        if (world->islands.contacts.count == 1 && world->islands.joints.count == 0) {
            solve_pair(world, &world->islands.contacts.items[0]);
        } else {
            solve_group(world);
        }
    }
    if (!world->failed) {
        apply_solution(world);
    }
    clear_system(world);
}
