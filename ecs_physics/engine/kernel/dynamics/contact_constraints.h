/* Turns manifolds into the constraints that the contact solver works on, a packet at a time.
 *
 * With the normal n, a point's *lever* about a body is r x n, where r runs from the centre of mass to the point. So the
 * point parts at the speed J v, and has the effective mass m:
 *
 *     J v = (v_b - v_a) . n + spin_b lever_b - spin_a lever_a,
 *     1 / m = 1 / mass_a + 1 / mass_b + lever_a^2 / moment_a + lever_b^2 / moment_b.
 *
 * A contact's points lie on one tangent, so it has one row of friction, whose levers are r . n. */
#pragma once

#include "dynamics/colouring.h"
#include "dynamics/softness.h"
#include "dynamics/wide.h"

typedef struct {
    Wide lever_a, lever_b, mass, impulse;
    Wide gap, first_gap; /* Now, and at the start of the engine step. */
} ContactPoint;

/* LANES contacts that share no movable body. A body is an offset in bytes into the world's `motions` or `frames`. */
typedef struct {
    uint32_t a[LANES], b[LANES];
    uint32_t write_a[LANES]; /* The same, but the bin for a wall. An empty lane has that as its b too. */
    const Wide *slip; /* Of belts, or NULL. It is kept aside, since a large heap's speed goes by a packet's size. */
    unsigned char point_count; /* The most that any lane has. A point that a lane lacks has no mass. */
    unsigned char any_jointed;
    unsigned char springs[LANES]; /* Set only if a lane has a jointed body. */
    Wide inverse_mass_a, inverse_moment_a, inverse_mass_b, inverse_moment_b;
    WideVec normal;
    Wide friction, tangent_a, tangent_b, tangent_mass, friction_impulse;
    Wide total_impulse;     /* Along the normal, so far in the engine step. */
    Wide total_friction;    /* The same, across it. */
    ContactPoint points[2]; /* A packet of one point ends before the second. */
    Wide mobility;          /* The speed that a unit impulse at one point gives the other. */
} __attribute__((aligned(sizeof(Wide)))) Packet;

_Static_assert(sizeof(Motion) == sizeof(Frame), "one offset serves both");

INLINE size_t packet_size(int point_count)
{
    return point_count == 2 ? sizeof(Packet) : offsetof(Packet, points[1]);
}

INLINE Packet *packet_after(Packet *packet)
{
    return (Packet *)((char *)packet + packet_size(packet->point_count));
}

INLINE const Packet *packet_at(const World *world, int number)
{
    return (const Packet *)(world->solver.packets.items + world->solver.packet_offsets.items[number]);
}

/* The contacts of a packet. Each of the two factors is 1 where it holds, and else 0. */
typedef struct {
    const ContactRow *contacts[LANES];
    Wide is_used, has_two_points;
} Lanes;

/* The offset of a motion that stands for no body. */
INLINE uint32_t bin_of(const World *world)
{
    return (uint32_t)(bin_slot(world) + world->solver.thread) * sizeof(Motion);
}

/* Sets a packet's bodies, springs and number of points. An empty lane reads what the first lane does. */
WIDE Lanes fill_lanes(const World *world, Packet *packet, const int *indices)
{
    ASSERT(indices[0] != EMPTY_LANE);
    Lanes lanes;
    uint32_t any_status = 0;
    int any_flags = 0;
    for (int lane = 0; lane < LANES; lane++) {
        int is_used = indices[lane] != EMPTY_LANE;
        const ContactRow *contact = &world->contacts.items[indices[is_used ? lane : 0]];
        uint32_t status_a = status_of(world, contact->a);
        uint32_t a = (uint32_t)contact->a * sizeof(Motion);
        uint32_t b = (uint32_t)contact->b * sizeof(Motion);
        any_status |= status_a | status_of(world, contact->b);
        any_flags |= contact->flags;
        lanes.contacts[lane] = contact;
        packet->a[lane] = a;
        packet->b[lane] = b;
        packet->write_a[lane] = is_used && status_a & MOVABLE ? a : bin_of(world);
    }
    lanes.is_used = BY_LANE(lane, indices[lane] != EMPTY_LANE);
    lanes.has_two_points = BY_LANE(lane, lanes.contacts[lane]->flags & TWO_POINTS);
    packet->point_count = any_flags & TWO_POINTS ? 2 : 1;
    packet->any_jointed = (any_status & JOINTED) != 0;
    if (any_status & JOINTED) {
        for (int lane = 0; lane < LANES; lane++) {
            const ContactRow *contact = lanes.contacts[lane];
            packet->springs[lane] = (unsigned char)spring_between(world, contact->a, contact->b);
        }
    }
    return lanes;
}

/* The first twenty numbers of a ContactRow, which `layout.py` explains. They are read four at a time. */
typedef struct {
    WideVec offset, turn, normal;
    Wide tangent_lever, friction, lever_0, lever_1, gap_0, gap_1, impulse_0, impulse_1, friction_impulse, slip;
    Wide tilt_by_turn, tilt_by_slide, lever_by_turn, lever_by_slide;
} WideManifold;

WIDE Four gather_fields(const Lanes *lanes, size_t offset)
{
    const double *rows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        rows[lane] = (const double *)((const char *)lanes->contacts[lane] + offset);
    }
    return gather(rows);
}

WIDE WideManifold gather_manifolds(const Lanes *lanes)
{
    Four pose = gather_fields(lanes, offsetof(ContactRow, offset));
    Four plane = gather_fields(lanes, offsetof(ContactRow, normal));
    Four points = gather_fields(lanes, offsetof(ContactRow, lever_0));
    Four impulses = gather_fields(lanes, offsetof(ContactRow, impulse_0));
    Four changes = gather_fields(lanes, offsetof(ContactRow, tilt_by_turn));
    return (WideManifold){
        .offset = {pose.x, pose.y},
        .turn = {pose.z, pose.w},
        .normal = {plane.x, plane.y},
        .tangent_lever = plane.z,
        .friction = plane.w,
        .lever_0 = points.x,
        .lever_1 = points.y,
        .gap_0 = points.z,
        .gap_1 = points.w,
        .impulse_0 = impulses.x,
        .impulse_1 = impulses.y,
        .friction_impulse = impulses.z,
        .slip = impulses.w,
        .tilt_by_turn = changes.x,
        .tilt_by_slide = changes.y,
        .lever_by_turn = changes.z,
        .lever_by_slide = changes.w,
    };
}

/* How a manifold has changed since it was made. */
typedef struct {
    Wide turned_by, drift;   /* How far body b has turned against a by now, and moved along the normal. */
    Wide tilt, lever_change; /* What the normal turns by and the levers gain, with the lead. */
    Wide aside, along;       /* Body b's centre from a's, crossed and dotted with the normal, with the lead. */
    WideVec normal;          /* In the world's frame, with the lead. */
} Extrapolation;

/* The time by which to look ahead. It is zero unless the contact bears a load, and is cut short for fast bodies. */
WIDE Wide lead_for(const WideManifold *manifold, WideTwist a, WideTwist b, double unit, double dt)
{
    WideVec velocity = wide_sub(b.linear, a.linear);
    Wide sliding = wide_abs(velocity.x) + wide_abs(velocity.y);
    Wide turning = wide_abs(a.angular) + wide_abs(b.angular) + sliding * (LEAD_CURVATURE / unit);
    Wide lead = smaller(ALL(dt), MOST_LEAD / (turning + NEGLIGIBLE));
    return pick(manifold->impulse_0 + manifold->impulse_1 > ALL(0), lead, ALL(0));
}

/* The poses and the velocities of the contacts' bodies. */
typedef struct {
    WidePose pose_a, pose_b;
    WideTwist a, b;
} WideBodies;

/* A manifold is kept in body a's frame, for the pose that b had when it was made. Here it is carried to the present
 * pose, and then a *lead* further by the bodies' velocities. Geometry that lagged behind would act as negative damping,
 * and a pile of discs and boxes would rock for ever. */
WIDE Extrapolation extrapolate(const WideBodies *bodies, const WideManifold *manifold, double unit, double dt)
{
    WidePose pose_a = bodies->pose_a, pose_b = bodies->pose_b;
    WideTwist a = bodies->a, b = bodies->b;

    /* Where body b is in a's frame, now and after the lead. */
    WideVec now = wide_turned_back(wide_sub(pose_b.point, pose_a.point), pose_a.rotation);
    Wide turned_by = wide_cross(manifold->turn, wide_turned_back(pose_b.rotation, pose_a.rotation));
    Wide lead = lead_for(manifold, a, b, unit, dt);
    WideVec velocity = wide_turned_back(wide_sub(b.linear, a.linear), pose_a.rotation);
    WideVec ahead = {
        .x = now.x + lead * (velocity.x + a.angular * now.y),
        .y = now.y + lead * (velocity.y - a.angular * now.x),
    };
    Wide turn = turned_by + lead * (b.angular - a.angular);
    Wide slide = wide_cross(manifold->normal, wide_sub(ahead, manifold->offset));

    /* The normal tilts in a's frame, and that frame turns. Both lengthen it, which `shrink` undoes. */
    Wide tilt = within(manifold->tilt_by_turn * turn + manifold->tilt_by_slide * slide, ALL(MOST_LEAD));
    Wide frame_turn = lead * a.angular;
    Wide shrink = 1 - 0.5 * (tilt * tilt + frame_turn * frame_turn);
    WideVec normal = wide_tilted(manifold->normal, tilt);
    WideVec rotation = wide_tilted(pose_a.rotation, frame_turn);
    return (Extrapolation){
        .turned_by = turned_by,
        .drift = wide_dot(wide_sub(now, manifold->offset), manifold->normal),
        .tilt = tilt,
        .lever_change = manifold->lever_by_turn * turn + manifold->lever_by_slide * slide,
        .aside = wide_cross(ahead, normal),
        .along = wide_dot(ahead, normal),
        .normal = wide_turned(normal, (WideVec){rotation.x * shrink, rotation.y * shrink}),
    };
}

/* A direct contact is led to where the joints are on average measured, or a figure that grips itself would turn. */
INLINE double direct_lead(double dt, double substep)
{
    return dt / 2 - substep;
}

typedef struct {
    Wide lever_a, lever_b, gap;
} PointGeometry;

/* Where a manifold's point is taken to be. */
WIDE PointGeometry point_after(const Extrapolation *change, Wide lever, Wide gap)
{
    Wide lever_a = lever + change->lever_change;
    Wide lever_b = lever_a - change->aside;
    return (PointGeometry){lever_a, lever_b, gap + change->drift + change->turned_by * lever_b};
}

/* The lever of a manifold's friction about body a. */
WIDE Wide tangent_after(const Extrapolation *change, const WideManifold *manifold, Wide has_two_points)
{
    return manifold->tangent_lever - change->tilt * manifold->lever_0 * (1 - has_two_points);
}

/* The speed that a unit impulse on one row gives another along the same direction. For one row that is 1 / m. */
WIDE Wide mobility_between(const Packet *packet, Wide lever_a, Wide lever_b, Wide other_a, Wide other_b)
{
    return (packet->inverse_mass_a + packet->inverse_mass_b) + packet->inverse_moment_a * lever_a * other_a +
           packet->inverse_moment_b * lever_b * other_b;
}

WIDE void prepare_point(const Packet *packet, ContactPoint *point, PointGeometry geometry, Wide is_used)
{
    Wide lever_a = geometry.lever_a, lever_b = geometry.lever_b;
    point->lever_a = lever_a;
    point->lever_b = lever_b;
    point->mass = is_used / mobility_between(packet, lever_a, lever_b, lever_a, lever_b);
    point->first_gap = geometry.gap;
    point->gap = point->first_gap;
}

/* The two points of a body that cannot turn are one row twice. A coupling just short of 1 lets them share the load. */
WIDE void couple_points(Packet *packet, Wide has_two_points)
{
    ContactPoint *first = &packet->points[0];
    ContactPoint *second = &packet->points[1];
    Wide mobility = mobility_between(packet, first->lever_a, first->lever_b, second->lever_a, second->lever_b);
    mobility *= has_two_points;
    Wide almost_one = ALL(1 - NEGLIGIBLE);
    Mask is_one_row = (first->mass * mobility) * (second->mass * mobility) > almost_one;
    packet->mobility = mobility * pick(is_one_row, almost_one, ALL(1));
}

/* The bodies' velocities from before they were accelerated must be in their shifts. */
WIDE void prepare_packet(const World *world, Packet *packet, int first_lane, double dt, double impulse_scale)
{
    const int *indices = world->solver.lanes.items + first_lane;
    Lanes lanes = fill_lanes(world, packet, indices);
    WideManifold manifold = gather_manifolds(&lanes);
    WideBodies bodies = {
        .pose_a = gather_poses(&world->frames.items->pose, packet->a),
        .pose_b = gather_poses(&world->frames.items->pose, packet->b),
        .a = gather_twists(&world->motions.items->shift, packet->a),
        .b = gather_twists(&world->motions.items->shift, packet->b),
    };
    Extrapolation change = extrapolate(&bodies, &manifold, world->settings->unit, dt);
    Four inverses_a = gather_at(&world->frames.items->inverse_mass, packet->a);
    Four inverses_b = gather_at(&world->frames.items->inverse_mass, packet->b);
    Wide scale = lanes.is_used * impulse_scale;
    packet->inverse_mass_a = inverses_a.x;
    packet->inverse_moment_a = inverses_a.y;
    packet->inverse_mass_b = inverses_b.x;
    packet->inverse_moment_b = inverses_b.y;
    packet->normal = change.normal;
    packet->total_impulse = ALL(0);
    packet->total_friction = ALL(0);

    Wide tangent_a = tangent_after(&change, &manifold, lanes.has_two_points);
    Wide tangent_b = tangent_a - change.along;
    packet->friction = manifold.friction;
    packet->slip = NULL;
    if (in_any_lane(manifold.slip != ALL(0))) {
        Wide *slip = (Wide *)(world->solver.slips.items + first_lane);
        *slip = manifold.slip;
        packet->slip = slip;
    }
    packet->tangent_a = tangent_a;
    packet->tangent_b = tangent_b;
    packet->tangent_mass = lanes.is_used / mobility_between(packet, tangent_a, tangent_b, tangent_a, tangent_b);
    packet->friction_impulse = manifold.friction_impulse * scale;

    prepare_point(packet, &packet->points[0], point_after(&change, manifold.lever_0, manifold.gap_0), lanes.is_used);
    packet->points[0].impulse = manifold.impulse_0 * scale;
    if (packet->point_count == 2) {
        Wide is_used = lanes.has_two_points * lanes.is_used;
        prepare_point(packet, &packet->points[1], point_after(&change, manifold.lever_1, manifold.gap_1), is_used);
        packet->points[1].impulse = manifold.impulse_1 * lanes.has_two_points * scale;
        couple_points(packet, lanes.has_two_points);
    }
    for (int lane = LANES - 1; indices[lane] == EMPTY_LANE; lane--) {
        packet->b[lane] = bin_of(world);
    }
}

/* The contacts of one colour are far apart in memory, so their manifolds are asked for ahead of their use. */
INLINE void prefetch_packet(const World *world, const int *indices)
{
    enum { CACHE_LINE_SIZE = 64, MANIFOLD_LINES = 4 };

    for (int lane = 0; lane < LANES && indices[lane] != EMPTY_LANE; lane++) {
        for (int line = 0; line < MANIFOLD_LINES; line++) {
            __builtin_prefetch((const char *)&world->contacts.items[indices[lane]] + line * CACHE_LINE_SIZE);
        }
    }
}

INLINE ContactGeometry geometry_in(const Packet *packet, int lane)
{
    const ContactPoint *first = &packet->points[0];
    const ContactPoint *last = &packet->points[packet->point_count - 1];
    return (ContactGeometry){
        .normal = {packet->normal.x[lane], packet->normal.y[lane]},
        .lever_a = {first->lever_a[lane], last->lever_a[lane]},
        .lever_b = {first->lever_b[lane], last->lever_b[lane]},
        .gap = {first->gap[lane], last->gap[lane]},
        .tangent_a = packet->tangent_a[lane],
        .tangent_b = packet->tangent_b[lane],
    };
}
