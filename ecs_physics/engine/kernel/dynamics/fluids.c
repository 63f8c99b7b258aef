/* A body of the mass m that displaces the mass M, in the gravity g and the flow u, has the acceleration
 *
 *     g - g M / m - drag (v - u) M / m,
 *
 * and the buoyancy acts at the centroid of what is under. Drag is a damping, which a free body follows exactly. A very
 * light body needs two things more:
 *
 * Added inertia. The surface is a spring, whose stiffness is density g times the width of the waterline. Where that is
 * too stiff for a step, the body gets more inertia until (omega dt)^2 is STIFFEST_FIELD. That changes no draught and no
 * terminal velocity, and is usually far less than the water that a real float moves. The waterline then damps the body
 * too, or one whose draught is less than a step's fall would hop for ever. A free body gets the inertia only along
 * gravity and in turning. The solvers know one mass for each body, so theirs get it in every direction.
 *
 * Stiff drag. The solvers damp by 1 - rate h in a substep h. So a body gets enough inertia there to keep its rate
 * within 2 / dt. Its drag then balances a contact or a joint with the right force, at any density. */
#include "dynamics/fluids.h"

#include "dynamics/fields.h"
#include "dynamics/flight.h"
#include "dynamics/joints.h"
#include "dynamics/loads.h"
#include "dynamics/overlap.h"

/* What a body displaces of all the fluids together. */
typedef struct {
    double mass;
    Vec moment;           /* That mass times its centroid, from the body's centre of mass. */
    double drag;          /* Each fluid's mass times its drag. */
    Twist carrying;       /* The same, times the velocity of each fluid. */
    double density;       /* Of the densest, for each square world unit. */
    Twist surface;        /* The velocity of that one's body. */
    double reach, extent; /* Of the body's solid pieces from its centre of mass, without and with their radii. */
    Placement placement;  /* With `patch`, of the last piece of a fluid, so that it need not be measured again. */
    Patch patch;
} Displacement;

static void measure_solids(World *world, int slot, Displacement *displacement)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; i < cache->collider_count; i++) {
        const PieceRow *piece = world->colliders.items[colliders_of(cache)[i]].piece;
        if (!piece->sensor) {
            /* Most bodies have one piece, whose reach is known. */
            double reach = cache->collider_count > 1 ? reach_from(piece, world->bodies[slot].centre)
                                                     : frame_of(world, slot)->reach;
            displacement->reach = most(displacement->reach, reach);
            displacement->extent = most(displacement->extent, reach + piece->radius);
        }
    }
}

/* Adds what a body at a pose displaces of one piece of a fluid. */
static void displace(World *world, int slot, Pose pose, const Collider *fluid, double lead, Displacement *sum)
{
    Pose origin = origin_ahead(world, fluid->body, lead);
    Placement placement = {.pose = relative(origin, pose), .centre = world->bodies[slot].centre, .extent = sum->extent};
    BodyCache *cache = &world->caches.items[slot];
    Patch patch = {0};
    for (int i = 0; i < cache->collider_count; i++) {
        const Collider *own = &world->colliders.items[colliders_of(cache)[i]];
        if (!own->piece->sensor) {
            add_overlap(&patch, own->piece, fluid->piece, &placement);
        }
    }
    if (!(patch.area > SLACK * sum->extent * sum->extent)) {
        return;
    }
    sum->placement = placement;
    sum->patch = patch;
    const FieldRow *field = field_of(fluid->piece);
    const BodyRow *vessel = &world->bodies[fluid->body];
    double density = field->strength / (world->settings->unit * world->settings->unit);
    double drag = field->drag * density * patch.area;
    Vec lever = sub(pose.point, to_world(origin, vessel->centre));
    Twist surface = twist(velocity_at(twist(vessel->velocity, vessel->spin), lever), vessel->spin);
    sum->mass += density * patch.area;
    sum->moment = add(sum->moment, times(turned(patch.moment, origin.rotation), density));
    sum->drag += drag;
    Twist flow = twist(add(surface.linear, turned(field->vector, origin.rotation)), surface.angular);
    sum->carrying = twist_plus(sum->carrying, flow, drag);
    if (density > sum->density) {
        sum->density = density;
        sum->surface = surface;
    }
}

static Displacement displacement_of(World *world, int slot, double lead)
{
    Displacement displacement = {0};
    Pose pose = {0};
    EACH(index, world->fields.near) {
        const Collider *collider = &world->colliders.items[*index];
        if (collider->piece->field != FLUID) {
            continue;
        }
        if (is_zero(pose.rotation)) {
            pose = centre_ahead(world, slot, lead);
            measure_solids(world, slot, &displacement);
        }
        displace(world, slot, pose, collider, lead, &displacement);
    }
    return displacement;
}

/* The integrals of density, density x and density x^2 along a body's waterline, with x from its centre of mass. */
typedef struct {
    double width, moment, spread;
} Waterline;

/* Adds the stretch of one piece in one fluid. It is the strip that the piece gains if it is lowered by a little. */
static void add_stretch(Waterline *line, const PieceRow *piece, const PieceRow *fluid, Placement placement, Patch now,
                        Vec up, double depth, double unit)
{
    Patch lowered = {0};
    placement.pose.point = sub(placement.pose.point, times(up, depth));
    add_overlap(&lowered, piece, fluid, &placement);
    double area = lowered.area - now.area;
    if (!(fabs(area) > SLACK * placement.extent * placement.extent)) {
        return;
    }
    double width = area / depth;
    double middle = clamped(cross(sub(lowered.moment, now.moment), up) / area, -placement.extent, placement.extent);
    double weight = width * field_of(fluid)->strength / (unit * unit);
    line->width += weight;
    line->moment += weight * middle;
    line->spread += weight * (middle * middle + width * width / 12);
}

/* The two sides of a seam between a fluid's pieces cancel. A disc about the centre of mass turns without any effect. */
static Waterline waterline_of(World *world, int slot, const Displacement *displacement, Vec up, double depth,
                              double lead)
{
    BodyCache *cache = &world->caches.items[slot];
    int is_measured = cache->collider_count == 1 && world->fields.near.count == 1;
    Waterline line = {0};
    EACH(index, world->fields.near) {
        const Collider *fluid = &world->colliders.items[*index];
        Pose origin = origin_ahead(world, fluid->body, lead);
        Placement placement = displacement->placement;
        if (!is_measured) {
            placement.pose = relative(origin, centre_ahead(world, slot, lead));
        }
        for (int i = 0; i < cache->collider_count && fluid->piece->field == FLUID; i++) {
            const PieceRow *piece = world->colliders.items[colliders_of(cache)[i]].piece;
            if (piece->sensor) {
                continue;
            }
            Patch now = is_measured ? displacement->patch : (Patch){0};
            if (!is_measured) {
                add_overlap(&now, piece, fluid->piece, &placement);
            }
            add_stretch(&line, piece, fluid->piece, placement, now, turned_back(up, origin.rotation), depth,
                        world->settings->unit);
        }
    }
    line.width = most(line.width, 0);
    line.spread = clamped(line.spread, 0, line.width * displacement->reach * displacement->extent);
    double most_moment = sqrt(line.width * line.spread);
    line.moment = clamped(line.moment, -most_moment, most_moment);
    return line;
}

typedef struct {
    double share;
    double damping; /* Divided by the stiffness, in engine steps. */
} Steadying;

/* For a spring with this (omega dt)^2. With s for that once it has been softened, 2 / sqrt(s) - 1 is critical. */
static Steadying steadying_for(double square_phase)
{
    if (!(square_phase > STIFFEST_FIELD)) {
        return (Steadying){.share = 1};
    }
    double share = 1 / (1 + (square_phase - STIFFEST_FIELD) / SOFTENED_FIELD);
    return (Steadying){.share = share, .damping = (1 - share) * (2 / sqrt(square_phase * share) - 1)};
}

/* Gives a light body the inertia and the damping that keep it stable. Even under the surface it may not cross its own
 * width in a step, and the lift at its centroid turns it as a spring does. */
static void steady_light_body(World *world, Immersion *immersion, const Displacement *displacement, double weight,
                              double lead, double dt)
{
    const BodyRow *body = &world->bodies[immersion->slot];
    Waterline line =
        waterline_of(world, immersion->slot, displacement, immersion->up, WATERLINE_DEPTH * weight * dt * dt, lead);
    double heave = (line.width + displacement->mass / (2 * displacement->extent)) * body->inverse_mass;
    double turn = (line.spread + length_of(displacement->moment)) * body->inverse_moment;
    Steadying linear = steadying_for(heave * weight * dt * dt);
    Steadying angular = steadying_for(turn * weight * dt * dt);
    if (linear.share == 1 && angular.share == 1) {
        return;
    }
    immersion->heave.share = linear.share;
    immersion->turn.share = angular.share;
    double rising = dot(sub(body->velocity, displacement->surface.linear), immersion->up);
    double spin = body->spin - displacement->surface.angular;
    double damping = -most(linear.damping, angular.damping) * weight * dt;
    Vec lift = times(immersion->up, (line.width * rising + line.moment * spin) * body->inverse_mass);
    double turning = (line.moment * rising + line.spread * spin) * body->inverse_moment;
    immersion->push = twist_plus(immersion->push, twist(lift, turning), damping);
}

typedef struct {
    double speed, shift;
} Travel;

INLINE Travel travel_in(Flight flight, double speed, double acceleration)
{
    return (Travel){.speed = speed * flight.kept + acceleration * flight.p,
                    .shift = speed * flight.p + acceleration * flight.q};
}

static Travel travel_against(const Resistance *resistance, double speed, double push, double dt)
{
    return travel_in(flight_for(resistance->rate * resistance->share, dt), speed, push * resistance->share);
}

/* The exact path of a free body that starts at a velocity. */
Motion path_through(const Immersion *immersion, Twist start, double dt)
{
    /* The x of these is up. */
    Vec velocity = turned_back(start.linear, immersion->up);
    Vec push = turned_back(immersion->push.linear, immersion->up);
    Flight flight = flight_for(immersion->heave.rate, dt);
    Travel across = travel_in(flight, velocity.y, push.y);
    /* Most bodies have one rate for all three. */
    Travel up = immersion->heave.share == 1 ? travel_in(flight, velocity.x, push.x)
                                            : travel_against(&immersion->heave, velocity.x, push.x, dt);
    Travel turn = immersion->turn.share == 1 && immersion->turn.rate == immersion->heave.rate
                      ? travel_in(flight, start.angular, immersion->push.angular)
                      : travel_against(&immersion->turn, start.angular, immersion->push.angular, dt);
    return (Motion){
        .velocity = twist(turned(vec(up.speed, across.speed), immersion->up), turn.speed),
        .shift = twist(turned(vec(up.shift, across.shift), immersion->up), turn.shift),
    };
}

/* Gives a body that has neither contacts nor joints its path through the fields. */
void float_freely(World *world, int slot, double dt)
{
    const Immersion *immersion = immersion_of(world, slot);
    Twist start = world->starts.items[slot].velocity;
    int keeps_path = immersion->is_sliced && start.linear.x == immersion->before.linear.x &&
                     start.linear.y == immersion->before.linear.y && start.angular == immersion->before.angular;
    world->motions.items[slot] = keeps_path ? (Motion){.velocity = immersion->after, .shift = immersion->shift}
                                            : path_through(immersion, start, dt);
}

/* A free body's mean acceleration in an engine step, to first order. */
INLINE double mean_acceleration(const Resistance *resistance, double speed, double push, double dt)
{
    return (push - resistance->rate * speed) * resistance->share / (1 + resistance->rate * resistance->share * dt);
}

/* What the fluids alone do to a body. Its `stiffness` is for a waterline that is as wide as can be. */
INLINE void set_immersion(Immersion *immersion, const BodyRow *body, const Displacement *displacement, Vec gravity,
                          double weight)
{
    double rate = displacement->drag * body->inverse_mass;
    Vec force = sub(displacement->carrying.linear, times(gravity, displacement->mass));
    double turning = displacement->carrying.angular * body->inverse_mass -
                     cross(displacement->moment, gravity) * body->inverse_moment;
    double mobility = body->inverse_mass + displacement->reach * displacement->extent * body->inverse_moment;
    immersion->is_sliced = 0;
    immersion->stiffness = displacement->density * weight * 2 * displacement->extent * mobility;
    immersion->up = weight > 0 ? over(gravity, -weight) : vec(1, 0);
    immersion->push = twist(times(force, body->inverse_mass), body->inverse_moment > 0 ? turning : 0);
    immersion->heave = (Resistance){.rate = rate + body->linear_damping, .share = 1};
    immersion->turn = (Resistance){.rate = rate + body->angular_damping, .share = 1};
}

/* Finds what the fluids among the `near` fields do to a body. Returns 0 if it is in none. */
int immerse(World *world, int slot, double lead, double dt, Immersion *immersion)
{
    Displacement displacement = displacement_of(world, slot, lead);
    if (!(displacement.mass > 0)) {
        return 0;
    }
    const BodyRow *body = &world->bodies[slot];
    Vec gravity = times(gravity_around(world->settings, body), body->gravity_scale);
    double weight = length_of(gravity);
    immersion->slot = slot;
    set_immersion(immersion, body, &displacement, gravity, weight);
    if (immersion->stiffness * dt * dt > STIFFEST_FIELD) {
        steady_light_body(world, immersion, &displacement, weight, lead, dt);
    }
    return 1;
}

INLINE Twist with_gravity(const World *world, const BodyRow *body, Twist own)
{
    return twist(add(own.linear, times(gravity_around(world->settings, body), body->gravity_scale)), own.angular);
}

/* The same with the body's gravity and its own acceleration, and also for one that is in no fluid. */
void immerse_or_fall(World *world, int slot, Twist own, double lead, double dt, Immersion *immersion)
{
    const BodyRow *body = &world->bodies[slot];
    if (!immerse(world, slot, lead, dt, immersion)) {
        set_immersion(immersion, body, &(Displacement){0}, vec(0, 0), 0);
    }
    immersion->push = twist_plus(immersion->push, with_gravity(world, body, own), 1);
}

/* Gives a body the next of the `immersions`, for which there must be room. */
Immersion *add_immersion(World *world, int slot)
{
    Fields *fields = &world->fields;
    world->status.items[slot] |= IMMERSED;
    fields->places.items[slot] = fields->immersions.count;
    fields->immersions.items[fields->immersions.count].slot = slot;
    return &fields->immersions.items[fields->immersions.count++];
}

/* Gives a body that has been started its own gravity in place of the world's, and the fluids among the `near` fields.
 * The acceleration of an immersed body is only for the sweeps and the survey, which know nothing of drag. Returns the
 * part of it that is not due to gravity or fluids. */
Twist accelerate_in_fields(World *world, int slot, double lead, double dt)
{
    Fields *fields = &world->fields;
    BodyRow *body = &world->bodies[slot];
    Start *start = &world->starts.items[slot];
    Twist own = start->acceleration;
    own.linear = sub(own.linear, times(world->settings->gravity, body->gravity_scale));
    if (!RESERVE(world->failed, fields->immersions, fields->immersions.count + 1) ||
        !immerse(world, slot, lead, dt, &fields->immersions.items[fields->immersions.count])) {
        start->acceleration = with_gravity(world, body, own);
        return own;
    }
    Immersion *immersion = add_immersion(world, slot);
    if (least(immersion->heave.share, immersion->turn.share) < 1) {
        /* A kick would not meet the added inertia, so all of its load is held. */
        own = is_loaded(body) ? twist_plus(own, load_change(world, body), 1) : own;
        body->loaded_at = 0;
    }
    Twist push = twist_plus(immersion->push, with_gravity(world, body, own), 1);
    immersion->push = push;
    start->acceleration = twist(vec(mean_acceleration(&immersion->heave, body->velocity.x, push.linear.x, dt),
                                    mean_acceleration(&immersion->heave, body->velocity.y, push.linear.y, dt)),
                                mean_acceleration(&immersion->turn, body->spin, push.angular, dt));
    return own;
}

INLINE double share_in_solver(const Resistance *resistance, double dt)
{
    return resistance->rate * resistance->share * dt > 2 ? 2 / (resistance->rate * dt) : resistance->share;
}

/* Gives the immersed bodies the inertia, the acceleration and the damping that the solvers use. */
void add_inertia(World *world, double dt)
{
    EACH(immersion, world->fields.immersions) {
        Frame *frame = &world->frames.items[immersion->slot];
        BodyRow *body = &world->bodies[immersion->slot];
        const Resistance *heave = &immersion->heave;
        const Resistance *turn = &immersion->turn;
        double linear = share_in_solver(heave, dt);
        double angular = share_in_solver(turn, dt);
        immersion->acceleration = twist(times(immersion->push.linear, linear), immersion->push.angular * angular);
        immersion->damping = twist(vec(heave->rate * linear, heave->rate * linear), turn->rate * angular);
        immersion->has_added_inertia = least(linear, angular) < 1;
        immersion->inverse_mass = body->inverse_mass;
        immersion->inverse_moment = body->inverse_moment;
        frame->inverse_mass = body->inverse_mass *= linear;
        frame->inverse_moment = body->inverse_moment *= angular;
    }
}

INLINE int has_added_inertia(const World *world, int slot)
{
    return status_of(world, slot) & IMMERSED && immersion_of(world, slot)->has_added_inertia;
}

/* The added inertia may be gone in the next step, and a warm start that was for it would then shoot a body away. */
static void limit_warm_start(World *world, ContactRow *contact)
{
    double mass =
        mass_with_figure(world, contact->b) + (is_movable(world, contact->a) ? mass_with_figure(world, contact->a) : 0);
    double limit = mass * PUSH_OUT_SPEED * world->settings->unit;
    if (last_impulse_of(contact) > limit) {
        double share = limit / last_impulse_of(contact);
        contact->impulse_0 *= share;
        contact->impulse_1 *= share;
        contact->friction_impulse *= share;
    }
}

void remove_inertia(World *world)
{
    int any_added = 0;
    EACH(immersion, world->fields.immersions) {
        any_added |= immersion->has_added_inertia;
        Frame *frame = &world->frames.items[immersion->slot];
        BodyRow *body = &world->bodies[immersion->slot];
        frame->inverse_mass = body->inverse_mass = immersion->inverse_mass;
        frame->inverse_moment = body->inverse_moment = immersion->inverse_moment;
    }
    for (int i = 0; any_added && i < world->contacts.count; i++) {
        ContactRow *contact = &world->contacts.items[i];
        if (can_push(world, contact) &&
            (has_added_inertia(world, contact->a) || has_added_inertia(world, contact->b))) {
            limit_warm_start(world, contact);
        }
    }
}

/* Whether a fluid holds a body still. One that only sinks or drifts slowly, or is at the top of a bob, is not at rest.
 */
int floats_at_rest(const World *world, int slot, double dt)
{
    const BodyRow *body = &world->bodies[slot];
    double limit = DRIFT_SPEED * world->settings->unit;
    Twist velocity = twist(body->velocity, body->spin);
    Twist gain = twist_plus(velocity, world->starts.items[slot].velocity, -1);
    double gain_limit = limit * dt / (IDLE_TIME * world->settings->engine_steps);
    return square_speed(body, velocity) <= limit * limit && square_speed(body, gain) <= gain_limit * gain_limit;
}
