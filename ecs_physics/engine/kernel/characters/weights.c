/* Puts the mass of characters on the dynamic bodies that they stand on.
 *
 * A weight that was only a force would fling a light plank about, since the plank alone would resist it. So for one
 * step the plank also gets *ballast*: the character's mass M, and the moment M r^2 for the lever r of its foot. The
 * solver then takes the two as one body, which is exact at rest, and in motion for a seesaw and for a raft that is
 * loaded in its middle. */
#include "characters/stride.h"
#include "dynamics/joints.h"

/* The character's ballast on a body in this step, which is new if it has none yet. NULL if memory runs out. */
static CharacterContactRow *burden_on(World *world, int first, int slot)
{
    CharacterContacts *contacts = &world->cast.new_contacts;
    for (int i = first; i < contacts->count; i++) {
        if (contacts->items[i].other == slot) {
            return &contacts->items[i];
        }
    }
    CharacterContactRow burden = {.other_id = world->bodies[slot].id, .other = slot, .kind = BURDENED};
    APPEND(world->failed, *contacts, burden);
    return world->failed ? NULL : &contacts->items[contacts->count - 1];
}

/* Applies the weight of a mass at a foot, and notes the ballast that goes with it. */
static void put_weight(Stride *stride, CharacterContactRow *burden, double mass, Vec foot)
{
    World *world = stride->world;
    int slot = burden->other;
    const BodyRow *body = &world->bodies[slot];
    if (!has_joints(world, slot)) {
        double below = MOST_BURDEN_BELOW * lightest_under(world, slot, stride->pull);
        mass = least(least(mass, MOST_BURDEN * body->mass), below);
    }
    Vec sideways = left_of(stride->up);
    Vec lever = times(sideways, dot(sub(foot, centre_of(body)), sideways));
    press_on(world, slot, times(stride->pull, mass), mass * cross(lever, stride->pull));
    burden->mass = mass;
    burden->moment = mass * (dot(lever, lever) + (is_debris(world, slot) ? square_gyration(body) : 0));
}

/* Lists the nearest point of each body that the character stands on, with its part of the weight as its `share`. */
static void list_floors(Stride *stride, Obstacles *floors)
{
    double reach = WEIGHT_SHARING * length_of(stride->pull) * stride->dt * stride->dt;
    reach = most(reach, LEAST_WEIGHT_SHARING * stride->unit);
    list_near(&stride->seeker, stride->position, stride->skin + reach, floors, NULL);
    int kept = 0;
    EACH(floor, *floors) {
        int is_new = stands_on(stride, floor);
        for (int i = 0; i < kept; i++) {
            is_new &= slot_of(&floors->items[i]) != slot_of(floor);
        }
        if (is_new) {
            floor->share = least(1 - (floor->gap - stride->skin) / reach, 1);
            floors->items[kept++] = *floor;
        }
    }
    floors->count = kept;
}

/* Shares a grounded character's mass among the floors under it. */
static void stand(Stride *stride, double mass, int first)
{
    World *world = stride->world;
    Obstacles *floors = &world->cast.near;
    Vec sideways = left_of(stride->up);
    list_floors(stride, floors);
    double total = 0, offset = 0;
    EACH(floor, *floors) {
        total += floor->share;
        offset += dot(sub(stride->position, floor->point), sideways) * floor->share;
    }
    if (!(total > 0)) {
        return;
    }
    offset /= total;
    EACH(floor, *floors) {
        const BodyRow *body = body_of(world, floor);
        CharacterContactRow *burden =
            is_loose(floor) && floor->share > 0 ? burden_on(world, first, slot_of(floor)) : NULL;
        if (burden) {
            /* A flat foot touches a tilted plank with one corner, but the weight acts through the character's middle.
             */
            int is_wide = offset * offset * body->inverse_moment < body->inverse_mass;
            Vec foot = sub(add(floor->point, times(sideways, is_wide ? offset : 0)), times(body->velocity, stride->dt));
            put_weight(stride, burden, mass * floor->share / total, foot);
        }
    }
}

static void add_ballast(World *world, const CharacterContactRow *burden)
{
    Cast *cast = &world->cast;
    int *place = &world->notes.items[burden->other].ballast_at;
    if (!*place) {
        const BodyRow *body = &world->bodies[burden->other];
        Ballast none = {
            .slot = burden->other, .inverse_mass = body->inverse_mass, .inverse_moment = body->inverse_moment};
        APPEND(world->failed, cast->ballast, none);
        if (world->failed) {
            return;
        }
        *place = cast->ballast.count;
    }
    cast->ballast.items[*place - 1].mass += burden->mass;
    cast->ballast.items[*place - 1].moment += burden->moment;
}

/* Puts a character's mass on its floors, and lets it fade from those that it has left. */
void bear_down(Stride *stride)
{
    World *world = stride->world;
    int first = world->cast.new_contacts.count;
    double mass = most(stride->row->mass, 0) + stride->borne_mass;
    if (mass > 0 && is_grounded(stride) && has_weight(stride)) {
        stand(stride, mass, first);
    }
    EACH_OLD_CONTACT(old, stride, BURDENED)
    {
        int slot = slot_if_alive(world, old->other, old->other_id);
        int lasts = slot != NO_BODY && is_dynamic_body(world, slot) && !world->bodies[slot].disabled &&
                    old->mass > world->bodies[slot].mass;
        CharacterContactRow *burden = lasts ? burden_on(world, first, slot) : NULL;
        if (burden) {
            burden->mass = most(burden->mass, old->mass * BALLAST_FADE);
            burden->moment = most(burden->moment, old->moment * BALLAST_FADE);
        }
    }
    for (int i = first; i < world->cast.new_contacts.count; i++) {
        const CharacterContactRow *burden = &world->cast.new_contacts.items[i];
        add_ballast(world, burden);
        /* The solver gives ballast the body's own gravity, but all the weight that there is has been applied. */
        press_on(world, burden->other, times(pull_on(world->settings, &world->bodies[burden->other]), -burden->mass),
                 0);
    }
}

static double mobility_of_ends(const World *world, const JointRow *joint)
{
    return world->bodies[joint->a].inverse_mass + (joint->b == NO_BODY ? 0 : world->bodies[joint->b].inverse_mass);
}

static void list_springs(World *world, int slot)
{
    for (int edge = first_joint_edge(world, slot); edge != NO_INDEX; edge = next_joint_edge(world, edge)) {
        const JointRow *joint = &world->joints[joint_at(world, edge)];
        int is_left_to_a = edge & 1 && world->notes.items[joint->a].ballast_at;
        if (joint->frequency != 0 && !is_left_to_a) {
            RetunedSpring spring = {
                .joint = joint_at(world, edge),
                .frequency = joint->frequency,
                .damping_ratio = joint->damping_ratio,
                .mobility = mobility_of_ends(world, joint),
            };
            APPEND(world->failed, world->cast.springs, spring);
        }
    }
}

static void set_inertia(World *world, int slot, double inverse_mass, double inverse_moment)
{
    world->bodies[slot].inverse_mass = inverse_mass;
    world->bodies[slot].inverse_moment = inverse_moment;
    world->frames.items[slot].inverse_mass = inverse_mass;
    world->frames.items[slot].inverse_moment = inverse_moment;
}

/* A spring is tuned by its frequency, so more mass would stiffen it. It is retuned to keep its stiffness and damping.
 */
void load_ballast(World *world)
{
    Cast *cast = &world->cast;
    EACH(ballast, cast->ballast) {
        list_springs(world, ballast->slot);
    }
    EACH(ballast, cast->ballast) {
        set_inertia(world, ballast->slot, ballast->inverse_mass / (1 + ballast->inverse_mass * ballast->mass),
                    ballast->inverse_moment / (1 + ballast->inverse_moment * ballast->moment));
    }
    EACH(spring, cast->springs) {
        JointRow *joint = &world->joints[spring->joint];
        double factor = sqrt(mobility_of_ends(world, joint) / spring->mobility);
        joint->frequency = spring->frequency * factor;
        joint->damping_ratio = spring->damping_ratio * factor;
    }
}

void unload_ballast(World *world)
{
    EACH(spring, world->cast.springs) {
        world->joints[spring->joint].frequency = spring->frequency;
        world->joints[spring->joint].damping_ratio = spring->damping_ratio;
    }
    EACH(ballast, world->cast.ballast) {
        set_inertia(world, ballast->slot, ballast->inverse_mass, ballast->inverse_moment);
        world->notes.items[ballast->slot].ballast_at = 0;
    }
}
