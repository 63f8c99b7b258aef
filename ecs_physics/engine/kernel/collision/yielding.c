/* One of the two yields: for the rest of the step it rides on the other, which keeps its path. So the step ends with
 * the two just in contact, and the impact is resolved as any other. The far lighter one yields, or else the faster. If
 * both are free they both stop instead, and make up the time in their next step, which is exact.
 *
 * A body that has yielded, or that a wall has stopped, is backed by what stopped it, and resists a push that way with
 * that mass. A jointed body yields with its whole figure, so that its joints stay closed, and unless it is far lighter
 * it stops instead of riding. */
#include "collision/yielding.h"

#include "collision/sweep.h"
#include "dynamics/integration.h"
#include "dynamics/joints.h"

/* The mass with which a body resists being pushed in a direction. */
static double resistance_of(const World *world, int slot, Vec push)
{
    uint32_t status = world->status.items[slot];
    const Backing *backing = &world->notes.items[slot].backing;
    if (!(status & MOVABLE)) {
        return STILL_MASS;
    }
    double mass = status & BULLET ? 0 : mass_with_figure(world, slot);
    return status & BACKED && dot(push, backing->normal) < 0 ? most(mass, backing->mass) : mass;
}

/* A body keeps its path until a time, and then moves by `onward`. */
static void reroute(World *world, int slot, double time, Twist onward, double dt)
{
    Motion *motion = &world->motions.items[slot];
    motion->shift = twist_plus(onward, motion->shift, time);
    if (!(world->status.items[slot] & TO_SWEEP)) {
        PUSH(world->sweeps.bodies, slot);
    }
    world->status.items[slot] |= TO_SWEEP | MUST_SWEEP | REROUTED;
    world->notes.items[slot].revision++;
    place_body(world, slot, dt);
}

/* A wide turn would fling a rider round its carrier. Only a far heavier and larger carrier keeps such a turn. */
static int must_stop_turning(const World *world, int carrier, int rider, double turn)
{
    const Frame *own = &world->frames.items[carrier], *other = &world->frames.items[rider];
    int is_overbearing =
        mass_with_figure(world, carrier) > OUTWEIGHS * mass_with_figure(world, rider) && own->reach > other->reach;
    int can_stop = (world->status.items[carrier] & (MOVABLE | JOINTED)) == MOVABLE && own->reach > 0;
    return can_stop && !is_overbearing && fabs(turn) > WIDE_TURN;
}

static void stop_at(World *world, int slot, double time, Vec out, double dt)
{
    hold_back(world, slot, time);
    reroute(world, slot, time, twist(out, 0), dt);
}

static void reroute_figure(World *world, int slot, double time, Vec onward, double dt)
{
    const Figure *figure = &world->notes.items[slot].figure;
    for (int at = figure->first; at < figure->first + figure->count; at++) {
        if (world->status.items[world->figures.bodies.items[at]] & MOVABLE) {
            reroute(world, world->figures.bodies.items[at], time, twist(onward, 0), dt);
        }
    }
}

/* From a time on, a body goes with a collider, and also moves by `out`. */
static void ride_on(World *world, int slot, const Collider *carrier, double time, Vec out, double dt)
{
    Path own = path_of(world, slot), other = path_of(world, carrier->body);
    own = path_from(&own, time);
    other = path_from(&other, time);
    if (must_stop_turning(world, carrier->body, slot, other.turn)) {
        other.turn = 0;
        reroute(world, carrier->body, time, twist(other.shift, 0), dt);
    }
    ride(world, slot, carrier, &other, &own);
    if (world->status.items[slot] & JOINTED) {
        reroute_figure(world, slot, time, add(own.shift, out), dt);
        return;
    }
    if (length_of(own.shift) <= SWEEP_DEPTH * world->settings->unit) {
        hold_back(world, slot, time);
    }
    reroute(world, slot, time, twist(add(own.shift, out), own.turn), dt);
}

/* One of the two bodies of an encounter. */
typedef struct {
    const Collider *collider;
    int slot;
    uint32_t status;
    Vec push;      /* The direction in which the other pushes it. */
    double mass;   /* With which it resists that. */
    double travel; /* Of its fastest point in the step. */
} Party;

static Party party_of(const World *world, int collider, Vec push)
{
    int slot = world->colliders.items[collider].body;
    Twist shift = world->motions.items[slot].shift;
    return (Party){
        .collider = &world->colliders.items[collider],
        .slot = slot,
        .status = world->status.items[slot],
        .push = push,
        .mass = resistance_of(world, slot, push),
        .travel = length_of(shift.linear) + fabs(shift.angular) * world->frames.items[slot].reach,
    };
}

/* Whether two bodies without joints both stop. Free ones do, unless that would take more of their shared motion than
 * riding would of their own. So does a rider that is trapped, as one is that a wall keeps putting back. */
static int both_stop(const World *world, const Party *rider, const Party *carrier, int is_uneven)
{
    uint32_t either = rider->status | carrier->status;
    if (either & JOINTED || !(carrier->status & MOVABLE)) {
        return 0;
    }
    Vec closing = sub(world->motions.items[rider->slot].shift.linear, world->motions.items[carrier->slot].shift.linear);
    if (!(either & COUPLED) &&
        carrier->travel <= (is_uneven ? SWEEP_DEPTH * world->settings->unit : length_of(closing))) {
        return 1;
    }
    int is_trapped = rider->status & BACKED && world->notes.items[rider->slot].backing.count >= MOST_YIELDS;
    int is_driven = carrier->mass == INFINITY || (is_uneven && carrier->mass != STILL_MASS);
    return is_trapped && !is_driven && !is_far_heavier(world, carrier->slot, rider->slot);
}

/* Adds the bodies whose paths it changes to `swept`. */
void settle(World *world, const Encounter *encounter, double dt)
{
    Party a = party_of(world, encounter->pair.collider_a, negated(encounter->normal));
    Party b = party_of(world, encounter->pair.collider_b, encounter->normal);
    const Party *lighter = b.mass < a.mass ? &b : &a, *faster = b.travel >= a.travel ? &b : &a;
    int is_uneven = most(a.mass, b.mass) > OUTWEIGHS * lighter->mass;
    /* An anchored figure can only stop, which is no help if it is the other body that runs into it. */
    const Party *rider = is_uneven && !is_anchored(world, lighter->slot) ? lighter : faster;
    const Party *carrier = rider == &a ? &b : &a;
    int is_stale = (a.status | b.status) & TO_SWEEP; /* An earlier encounter has changed one of the paths. */
    if (is_stale || !(rider->status & MOVABLE)) {
        return;
    }
    Backing backing = {
        .normal = rider->push,
        .mass = is_anchored(world, carrier->slot) ? STILL_MASS : carrier->mass,
        .carrier = carrier->slot,
    };
    Vec out = times(rider->push, encounter->overlap);
    int is_carried_off = is_uneven && carrier->mass != STILL_MASS && !is_anchored(world, rider->slot);
    if (rider->status & JOINTED && !is_carried_off) {
        reroute_figure(world, rider->slot, encounter->time, vec(0, 0), dt);
        backing.carrier = NO_BODY;
    } else if (both_stop(world, rider, carrier, is_uneven)) {
        stop_at(world, rider->slot, encounter->time, out, dt);
        stop_at(world, carrier->slot, encounter->time, vec(0, 0), dt);
    } else {
        ride_on(world, rider->slot, carrier->collider, encounter->time, out, dt);
    }
    backing.revisions = world->notes.items[a.slot].revision + world->notes.items[b.slot].revision;
    back_with(world, rider->slot, backing);
}
