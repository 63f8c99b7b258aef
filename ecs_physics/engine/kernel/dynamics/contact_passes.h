/* The stages of the contact solver's substep, by sequential impulses.
 *
 * Each point of a contact has the gap C, the parting speed J v and the effective mass m. With `last` its impulse so
 * far, and `rate` and `share` from `softness.h`, its impulse in a substep h is at least zero, and is
 *
 *     last - m (J v + C / h)              while the pieces are apart, which lets them just meet,
 *     share (last - m (J v + rate C))     in the soft pass, with the push-out speed -rate C capped,
 *     last - m J v                        in the rigid pass.
 *
 * The cap also limits the load that a contact can bear. So at a raised effort the cap works in another way: the contact
 * is an uncapped spring unless that would part the pieces faster than the cap, and is then rigid at that speed.
 *
 * Two points are solved together and exactly, so that a box lands straight. Friction is solved after them, and is
 * bounded by their new impulses. */
#pragma once

#include "dynamics/contact_constraints.h"
#include "dynamics/contact_solver.h"
#include "dynamics/solver_contacts.h"

/* Each is a constant where it is used, so that each pass is compiled by itself. */
typedef enum { RIGID_PASS, SOFT_PASS, RAISED_SOFT_PASS } Pass;

/* The velocities of a packet's bodies, while it is being solved. */
typedef struct {
    WideTwist a, b;
} Velocities;

WIDE Velocities read_velocities(const Motion *motions, const Packet *packet)
{
    return (Velocities){
        .a = gather_twists(&motions->velocity, packet->a),
        .b = gather_twists(&motions->velocity, packet->b),
    };
}

/* Gives the bodies the angular part of an impulse with these levers. */
WIDE void add_spins(Velocities *velocities, const Packet *packet, Wide lever_a, Wide lever_b, Wide impulse)
{
    velocities->a.angular -= (packet->inverse_moment_a * lever_a) * impulse;
    velocities->b.angular += (packet->inverse_moment_b * lever_b) * impulse;
}

/* Gives the bodies an impulse of friction and the linear part of one along the normal, and writes them back. */
WIDE void write_velocities(Motion *motions, const Packet *packet, Velocities velocities, Wide normal, Wide friction)
{
    WideVec impulse = wide_turned((WideVec){normal, friction}, packet->normal);
    add_spins(&velocities, packet, packet->tangent_a, packet->tangent_b, friction);
    velocities.a.linear.x -= packet->inverse_mass_a * impulse.x;
    velocities.a.linear.y -= packet->inverse_mass_a * impulse.y;
    velocities.b.linear.x += packet->inverse_mass_b * impulse.x;
    velocities.b.linear.y += packet->inverse_mass_b * impulse.y;
    scatter_twists(&motions->velocity, packet->write_a, velocities.a);
    scatter_twists(&motions->velocity, packet->b, velocities.b);
}

/* Gives the bodies the impulses that the last engine step ended with. */
WIDE void warm_start(Motion *motions, const Packet *packet)
{
    Velocities velocities = read_velocities(motions, packet);
    Wide load = ALL(0);
    for (int i = 0; i < packet->point_count; i++) {
        const ContactPoint *point = &packet->points[i];
        load += point->impulse;
        add_spins(&velocities, packet, point->lever_a, point->lever_b, point->impulse);
    }
    write_velocities(motions, packet, velocities, load, packet->friction_impulse);
}

/* Each packet is warm-started while it is at hand, since those of a large heap do not stay in the cache. */
static TARGET void prepare_contacts(World *world, double dt, double substep, double impulse_scale)
{
    enum { PREFETCH_DISTANCE = 3 };

    Solver *solver = &world->solver;
    ASSERT(solver->lanes.count % LANES == 0);
    int count = solver->lanes.count / LANES;
    Packet *packet = (Packet *)solver->packets.items;
    for (int i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            prefetch_packet(world, solver->lanes.items + LANES * (i + PREFETCH_DISTANCE));
        }
        solver->packet_offsets.items[i] = (int)((char *)packet - solver->packets.items);
        prepare_packet(world, packet, LANES * i, i < solver->packet_count ? dt : direct_lead(dt, substep),
                       impulse_scale);
        if (i < solver->packet_count) {
            warm_start(world->motions.items, packet);
        }
        packet = packet_after(packet);
    }
    for (int i = 0; i < solver->direct_contacts.count; i++) {
        solver->geometries.items[i] = geometry_in(packet_at(world, solver->packet_count + i / LANES), i % LANES);
    }
}

typedef struct {
    Wide rate, share;
} WideSpring;

typedef struct {
    WideSpring springs[SPRING_KINDS];
    Wide inverse_substep;
    Wide lowest_bias; /* Minus the push-out speed. */
} WideSoftness;

WIDE WideSpring spring_of(const Packet *packet, const WideSoftness *softness)
{
    const WideSpring *springs = softness->springs;
    Mask is_loose = packet->inverse_mass_a > ALL(0);
    WideSpring spring = {
        .rate = pick(is_loose, springs[BETWEEN_LOOSE].rate, springs[WITH_WALL].rate),
        .share = pick(is_loose, springs[BETWEEN_LOOSE].share, springs[WITH_WALL].share),
    };
    if (__builtin_expect(packet->any_jointed, 0)) {
        for (int lane = 0; lane < LANES; lane++) {
            spring.rate[lane] = springs[packet->springs[lane]].rate[0];
            spring.share[lane] = springs[packet->springs[lane]].share[0];
        }
    }
    return spring;
}

/* Brings the gaps up to the bodies' shifts. The next soft pass has the same shifts, and so uses these gaps again. */
WIDE void update_gaps(const Motion *motions, Packet *packet, const int point_count)
{
    WideTwist a = gather_twists(&motions->shift, packet->a);
    WideTwist b = gather_twists(&motions->shift, packet->b);
    Wide drift = wide_dot(wide_sub(b.linear, a.linear), packet->normal);
#pragma GCC unroll 2
    for (int i = 0; i < point_count; i++) {
        ContactPoint *point = &packet->points[i];
        point->gap = point->first_gap + drift + (b.angular * point->lever_b - a.angular * point->lever_a);
    }
}

/* A point's impulse is max(alone - coupling * the other point's impulse, 0). */
typedef struct {
    Wide alone, coupling;
} PointEquation;

/* The equations at the top of this file. The parting speed is `parting` of the centres plus `turning`. */
WIDE PointEquation equation_of(const Packet *packet, int i, const Velocities *velocities, Wide parting,
                               const WideSoftness *softness, WideSpring spring, const Pass pass, const int point_count)
{
    const ContactPoint *point = &packet->points[i];
    Wide turning = velocities->b.angular * point->lever_b - velocities->a.angular * point->lever_a;
    Wide coupling = point_count == 2 ? point->mass * packet->mobility : ALL(0);
    Wide last = point_count == 2 ? point->impulse + coupling * packet->points[1 - i].impulse : point->impulse;
    if (pass == RIGID_PASS) {
        Wide bias = larger(point->gap, ALL(0)) * softness->inverse_substep;
        return (PointEquation){.alone = last - point->mass * ((parting + bias) + turning), .coupling = coupling};
    }
    Mask is_apart = point->gap > ALL(0);
    Wide spring_bias = spring.rate * point->gap;
    Wide capped_bias = larger(spring_bias, softness->lowest_bias + PUSH_OUT_RATE * point->gap);
    Wide bias = pick(is_apart, point->gap * softness->inverse_substep, capped_bias);
    Wide alone = last - point->mass * ((parting + bias) + turning);
    if (pass == RAISED_SOFT_PASS) {
        Wide as_spring = last - point->mass * ((parting + spring_bias) + turning);
        Wide as_rigid = alone + point->impulse * (1 / spring.share - 1);
        alone = pick(is_apart, alone, smaller(as_spring, as_rigid));
    }
    Wide share = pick(is_apart, ALL(1), spring.share);
    return (PointEquation){.alone = alone * share, .coupling = coupling * share};
}

/* Returns the first point's impulse. It pushes alone, unless the second would then push too. */
WIDE Wide solve_two_points(PointEquation first, PointEquation second)
{
    Wide inverse_determinant = 1 / (1 - first.coupling * second.coupling);
    Wide if_alone = larger(first.alone, ALL(0));
    Wide if_both = larger((first.alone - first.coupling * second.alone) * inverse_determinant, ALL(0));
    return pick(second.alone > second.coupling * if_alone, if_both, if_alone);
}

/* Changes a point's impulse, and the bodies' spins with it. Returns the change. */
WIDE Wide set_point_impulse(Packet *packet, int i, Velocities *velocities, Wide impulse)
{
    ContactPoint *point = &packet->points[i];
    Wide added = impulse - point->impulse;
    point->impulse = impulse;
    add_spins(velocities, packet, point->lever_a, point->lever_b, added);
    return added;
}

/* The same packet. A compiler then reads its numbers again, which costs nothing, where it would have kept them aside.
 */
INLINE Packet *afresh(Packet *packet)
{
    __asm__ volatile("" : "+r"(packet));
    return packet;
}

/* Changes the impulse of friction, within Coulomb's limit for a load along the normal. Returns the change. */
WIDE Wide solve_friction(Packet *packet, const Velocities *velocities, Wide load)
{
    packet = afresh(packet);
    WideVec velocity = wide_sub(velocities->b.linear, velocities->a.linear);
    Wide turning = velocities->b.angular * packet->tangent_b - velocities->a.angular * packet->tangent_a;
    Wide sliding = wide_cross(packet->normal, velocity);
    if (__builtin_expect(packet->slip != NULL, 0)) {
        sliding += *packet->slip;
    }
    sliding += turning;
    Wide impulse = within(packet->friction_impulse - packet->tangent_mass * sliding, packet->friction * load);
    Wide added = impulse - packet->friction_impulse;
    packet->friction_impulse = impulse;
    return added;
}

/* A packet on its way through a pass. */
typedef struct {
    Packet *packet;
    Velocities velocities;
    PointEquation first, second;
    Wide load;  /* The points' impulses together. */
    Wide added; /* What this pass has added to that. */
} Progress;

WIDE void find_equations(const Motion *motions, Progress *progress, const WideSoftness *softness, const Pass pass,
                         const int point_count)
{
    Packet *packet = progress->packet;
    WideSpring spring = {0};
    if (pass == RIGID_PASS) {
        update_gaps(motions, packet, point_count);
    } else {
        spring = spring_of(packet, softness);
    }
    Velocities velocities = progress->velocities = read_velocities(motions, packet);
    Wide parting = wide_dot(wide_sub(velocities.b.linear, velocities.a.linear), packet->normal);
    progress->first = equation_of(packet, 0, &velocities, parting, softness, spring, pass, point_count);
    if (point_count == 2) {
        progress->second = equation_of(packet, 1, &velocities, parting, softness, spring, pass, point_count);
    }
}

WIDE void solve_points(Progress *progress, const int point_count)
{
    Packet *packet = afresh(progress->packet);
    PointEquation first = progress->first;
    if (point_count == 1) {
        progress->load = larger(first.alone, ALL(0));
        progress->added = set_point_impulse(packet, 0, &progress->velocities, progress->load);
        return;
    }
    PointEquation second = progress->second;
    Wide first_impulse = solve_two_points(first, second);
    Wide second_impulse = larger(second.alone - second.coupling * first_impulse, ALL(0));
    progress->load = first_impulse + second_impulse;
    progress->added = set_point_impulse(packet, 0, &progress->velocities, first_impulse);
    progress->added += set_point_impulse(packet, 1, &progress->velocities, second_impulse);
}

WIDE void finish_packet(Motion *motions, const Progress *progress, Wide added_friction, const Pass pass)
{
    Packet *packet = afresh(progress->packet);
    if (pass == RIGID_PASS) {
        packet->total_impulse += progress->load;
        packet->total_friction += packet->friction_impulse;
    }
    write_velocities(motions, packet, progress->velocities, progress->added, added_friction);
}

/* Finishes a packet, and begins the next if that is of the same run. Returns whether it is.
 *
 * Each stage of a packet waits long for the one before. So the stages of the two take turns. */
WIDE int solve_next(Motion *motions, Progress *now, Progress *next, int *left, const WideSoftness *softness,
                    const Pass pass, const int point_count)
{
    next->packet = (Packet *)((char *)now->packet + packet_size(point_count));
    *left -= 1;
    if (*left == 0 || next->packet->point_count != point_count) {
        finish_packet(motions, now, solve_friction(now->packet, &now->velocities, now->load), pass);
        return 0;
    }
    find_equations(motions, next, softness, pass, point_count);
    Wide added_friction = solve_friction(now->packet, &now->velocities, now->load);
    solve_points(next, point_count);
    finish_packet(motions, now, added_friction, pass);
    return 1;
}

/* Solves up to `left` packets that share no movable body, for as long as they have one number of points, and counts
 * them off. Returns the packet after them. */
WIDE Packet *solve_run(Motion *motions, Packet *packet, int *left, const WideSoftness *softness, const Pass pass,
                       const int point_count)
{
    Progress even = {.packet = packet}, odd;
    find_equations(motions, &even, softness, pass, point_count);
    solve_points(&even, point_count);
    for (;;) {
        if (!solve_next(motions, &even, &odd, left, softness, pass, point_count)) {
            return odd.packet;
        }
        if (!solve_next(motions, &odd, &even, left, softness, pass, point_count)) {
            return even.packet;
        }
    }
}

WIDE void solve_packets(World *world, const Softness *softness, const Pass pass)
{
    WideSoftness wide = {.inverse_substep = ALL(softness->inverse_substep),
                         .lowest_bias = ALL(-softness->push_out_speed)};
    for (int spring = 0; spring < SPRING_KINDS; spring++) {
        wide.springs[spring] = (WideSpring){.rate = ALL(softness->rate[spring]), .share = ALL(softness->share[spring])};
    }
    Motion *motions = world->motions.items;
    Packet *packet = (Packet *)world->solver.packets.items;
    const Solver *solver = &world->solver;
    for (int done = 0, colour = 0; done < solver->packet_count; colour++) {
        int left = colour < solver->colour_count ? solver->colour_ends[colour] - done : 1;
        done += left;
        while (left > 0) {
            packet = packet->point_count == 2 ? solve_run(motions, packet, &left, &wide, pass, 2)
                                              : solve_run(motions, packet, &left, &wide, pass, 1);
        }
    }
}

static TARGET void soft_pass(World *world, const Softness *softness)
{
    if (world->solver.effort > 1) {
        solve_packets(world, softness, RAISED_SOFT_PASS);
    } else {
        solve_packets(world, softness, SOFT_PASS);
    }
}

static TARGET void rigid_pass(World *world, const Softness *softness)
{
    solve_packets(world, softness, RIGID_PASS);
}

/* Half a twist. The passes store in halves, and a wider load of what was just stored would stall. */
typedef double Half __attribute__((vector_size(sizeof(Twist) / 2)));

/* Levers are fixed for the step. So gravity, the loads and the warm start together are just what the last substep added
 * to a body, and no contact need be visited:
 *
 *     v <- damping v + (v - previous). */
static TARGET void integrate_velocities(World *world)
{
    Motion *motions = world->motions.items;
    Half *previous = (Half *)world->solver.previous_velocities.items;
    const Half *dampings = world->solver.any_damped ? (const Half *)world->solver.dampings.items : NULL;
    size_t at = 0;
    EACH(slot, world->solver.bodies) {
        Half *velocity = (Half *)&motions[*slot].velocity;
        for (int half = 0; half < 2; half++) {
            Half gain = velocity[half] - previous[at];
            Half damped = dampings ? velocity[half] * dampings[at] : velocity[half];
            previous[at] = damped;
            velocity[half] = damped + gain;
            at++;
        }
    }
}

static TARGET void integrate_positions(World *world, double substep)
{
    Motion *motions = world->motions.items;
    const int *slots = world->solver.bodies.items;
    int count = world->solver.bodies.count;
    for (int i = world->solver.island_body_count; i < count; i++) {
        Half *shift = (Half *)&motions[slots[i]].shift;
        const Half *velocity = (const Half *)&motions[slots[i]].velocity;
        for (int half = 0; half < 2; half++) {
            shift[half] += velocity[half] * substep;
        }
    }
}

/* This goes in the contacts' order and not the packets', so that the reports do not depend on the number of lanes. */
static TARGET void store_contacts(World *world)
{
    const int is_large = world->solver.contacts.count > MANY_CONTACTS;
    EACH(entry, world->solver.contacts) {
        if (is_large && entry_end - entry > CONTACTS_AHEAD) {
            const Packet *later = packet_at(world, (unsigned)entry[CONTACTS_AHEAD].lane / LANES);
            __builtin_prefetch(&later->friction_impulse);
            __builtin_prefetch(&later->total_friction);
            __builtin_prefetch(&later->points[0].impulse);
            __builtin_prefetch(&later->points[1].impulse);
            PREFETCH_AHEAD(&world->contacts.items[entry[CONTACTS_AHEAD].index], 0);
            __builtin_prefetch(frame_of(world, entry[CONTACTS_AHEAD].a));
        }
        const Packet *packet = packet_at(world, (unsigned)entry->lane / LANES);
        int lane = (unsigned)entry->lane % LANES;
        /* By table, since a branch on the number of points would be a coin toss. */
        const double second[2] = {0, packet->points[entry->has_two_points].impulse[lane]};
        ContactImpulses impulses = {
            .normal = {packet->points[0].impulse[lane], second[entry->has_two_points]},
            .friction = packet->friction_impulse[lane],
            .total = packet->total_impulse[lane],
            .total_friction = packet->total_friction[lane],
        };
        ASSERT(!(fabs(impulses.friction) > packet->friction[lane] * (impulses.normal[0] + impulses.normal[1])));
        store_impulses(world, entry->index, impulses);
    }
}

#define CONTACT_SOLVER \
    { \
        .lane_count = LANES, \
        .packet_size = sizeof(Packet), \
        .prepare_contacts = prepare_contacts, \
        .integrate_velocities = integrate_velocities, \
        .soft_pass = soft_pass, \
        .integrate_positions = integrate_positions, \
        .rigid_pass = rigid_pass, \
        .store_contacts = store_contacts, \
    }
