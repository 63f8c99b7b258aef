/* The goal is that the step ends with the two bodies just in contact, so that their impact is resolved as any other.
 *
 * One of the two yields. It is the rider: for the rest of the step it goes with the other, the carrier, which keeps its
 * path. The far lighter one yields, or else the faster. If both are free they both stop instead, and make up the time
 * in their next step, which is exact.
 *
 * A body that has yielded, or that a wall has stopped, is backed by what stopped it, and resists a push that way with
 * that mass. A jointed body yields with its whole figure, so that its joints stay closed, and unless it is far lighter
 * it stops instead of riding. */
#include "collision/yielding.h"

#include "collision/sweep.h"
#include "dynamics/integration.h"
#include "dynamics/joints.h"

/* One of the two bodies of an encounter. */
typedef struct {
    const Collider *collider;
    int slot;
    uint32_t status;
    Vec push;      /* The direction in which the other pushes it. */
    double mass;   /* With which it resists that. */
    double travel; /* Of its fastest point in the step. */
} EncounterBody;

/* The mass with which a body resists being pushed in a direction. A bullet yields to everything. */
static double resistance_of(const World *world, int slot, Vec push)
{
    uint32_t status = world->status.items[slot];
    if (!(status & MOVABLE)) {
        return STILL_MASS;
    }
    const Backing *backing = &world->notes.items[slot].backing;
    double mass = status & BULLET ? 0 : mass_with_figure(world, slot);
    int is_pushed_at_backing = status & BACKED && dot(push, backing->normal) < 0;
    return is_pushed_at_backing ? most(mass, backing->mass) : mass;
}

static EncounterBody encounter_body(const World *world, int collider, Vec push)
{
    int slot = world->colliders.items[collider].body;
    Twist shift = world->motions.items[slot].shift;
    return (EncounterBody){
        .collider = &world->colliders.items[collider],
        .slot = slot,
        .status = world->status.items[slot],
        .push = push,
        .mass = resistance_of(world, slot, push),
        .travel = length_of(shift.linear) + fabs(shift.angular) * world->frames.items[slot].reach,
    };
}

/* A body keeps its path until a time, and then moves by `onward`. It is queued, since that may take it into a wall. */
static void reroute(World *world, int slot, double time, Twist onward, double dt)
{
    ASSERT(world->status.items[slot] & MOVABLE);
    Motion *motion = &world->motions.items[slot];
    motion->shift = twist_plus(onward, motion->shift, time);
    queue_for_sweep(world, slot);
    world->status.items[slot] |= MUST_SWEEP | REROUTED;
    world->notes.items[slot].revision++;
    place_body(world, slot, dt);
}

/* The same for all that joints tie a body to. */
static void reroute_figure(World *world, int slot, double time, Vec onward, double dt)
{
    ASSERT(world->status.items[slot] & JOINTED);
    const Figure *figure = &world->notes.items[slot].figure;
    for (int i = figure->first; i < figure->first + figure->count; i++) {
        int member = world->figures.bodies.items[i];
        if (world->status.items[member] & MOVABLE) {
            reroute(world, member, time, twist(onward, 0), dt);
        }
    }
}

/* From a time on, a body moves only by `way_out`. */
static void stop_at(World *world, int slot, double time, Vec way_out, double dt)
{
    postpone_rest_of_move(world, slot, time);
    reroute(world, slot, time, twist(way_out, 0), dt);
}

/* A wide turn would fling a rider round its carrier. Only a far heavier and larger carrier keeps such a turn. */
static int must_stop_turning(const World *world, int carrier, int rider, double turn)
{
    double reach = world->frames.items[carrier].reach;
    int is_heavier = mass_with_figure(world, carrier) > OUTWEIGHS * mass_with_figure(world, rider);
    int is_larger = reach > world->frames.items[rider].reach;
    int can_stop = (world->status.items[carrier] & (MOVABLE | JOINTED)) == MOVABLE && reach > 0;
    return can_stop && !(is_heavier && is_larger) && fabs(turn) > WIDE_TURN;
}

/* From a time on, a body goes with a carrier, and also moves by `way_out`. */
static void ride_on(World *world, int slot, const Collider *carrier, double time, Vec way_out, double dt)
{
    Path carrier_path = path_of(world, carrier->body);
    carrier_path = path_from(&carrier_path, time);
    if (must_stop_turning(world, carrier->body, slot, carrier_path.turn)) {
        carrier_path.turn = 0;
        reroute(world, carrier->body, time, twist(carrier_path.shift, 0), dt);
    }
    Path path = path_of(world, slot);
    path = path_from(&path, time);
    ride_along(world, slot, &path, carrier, &carrier_path);
    if (world->status.items[slot] & JOINTED) {
        reroute_figure(world, slot, time, add(path.shift, way_out), dt);
        return;
    }
    int has_stopped = length_of(path.shift) <= SWEEP_DEPTH * world->settings->unit;
    if (has_stopped) {
        postpone_rest_of_move(world, slot, time);
    }
    reroute(world, slot, time, twist(add(path.shift, way_out), path.turn), dt);
}

/* Whether two bodies without joints both stop. Free ones do, unless that would take more of their shared motion than
 * riding would of their own. So does a rider that is trapped, as one is that a wall keeps putting back. */
static int both_stop(const World *world, const EncounterBody *rider, const EncounterBody *carrier, int is_uneven)
{
    uint32_t either = rider->status | carrier->status;
    if (either & JOINTED || !(carrier->status & MOVABLE)) {
        return 0;
    }
    Vec closing = sub(world->motions.items[rider->slot].shift.linear, world->motions.items[carrier->slot].shift.linear);
    double most_travel = is_uneven ? SWEEP_DEPTH * world->settings->unit : length_of(closing);
    if (!(either & COUPLED) && carrier->travel <= most_travel) {
        return 1;
    }
    int is_trapped = rider->status & BACKED && world->notes.items[rider->slot].backing.count >= MOST_YIELDS;
    int is_driven = carrier->mass == INFINITY || (is_uneven && carrier->mass != STILL_MASS);
    return is_trapped && !is_driven && !is_far_heavier(world, carrier->slot, rider->slot);
}

/* Lets one body of an encounter yield, or both. Those whose paths change are added to `sweeps.bodies`. */
void resolve_encounter(World *world, const Encounter *encounter, double dt)
{
    ASSERT(!(encounter->time < 0 || encounter->time > 1));
    EncounterBody a = encounter_body(world, encounter->pair.collider_a, negated(encounter->normal));
    EncounterBody b = encounter_body(world, encounter->pair.collider_b, encounter->normal);
    const EncounterBody *lighter = b.mass < a.mass ? &b : &a;
    const EncounterBody *faster = b.travel >= a.travel ? &b : &a;
    int is_uneven = most(a.mass, b.mass) > OUTWEIGHS * lighter->mass;
    /* An anchored figure can only stop, which is no help if it is the other body that runs into it. */
    const EncounterBody *rider = is_uneven && !is_anchored(world, lighter->slot) ? lighter : faster;
    const EncounterBody *carrier = rider == &a ? &b : &a;
    int is_stale = (a.status | b.status) & TO_SWEEP; /* An earlier encounter has changed one of the paths. */
    if (is_stale || !(rider->status & MOVABLE)) {
        return;
    }

    Backing backing = {
        .normal = rider->push,
        .mass = is_anchored(world, carrier->slot) ? STILL_MASS : carrier->mass,
        .carrier = carrier->slot,
    };
    Vec way_out = times(rider->push, encounter->overlap);
    int is_carried_off = is_uneven && carrier->mass != STILL_MASS && !is_anchored(world, rider->slot);
    if (rider->status & JOINTED && !is_carried_off) {
        reroute_figure(world, rider->slot, encounter->time, vec(0, 0), dt);
        backing.carrier = NO_BODY;
    } else if (both_stop(world, rider, carrier, is_uneven)) {
        stop_at(world, rider->slot, encounter->time, way_out, dt);
        stop_at(world, carrier->slot, encounter->time, vec(0, 0), dt);
    } else {
        ride_on(world, rider->slot, carrier->collider, encounter->time, way_out, dt);
    }
    backing.revisions = world->notes.items[a.slot].revision + world->notes.items[b.slot].revision;
    back_with(world, rider->slot, backing);
}
