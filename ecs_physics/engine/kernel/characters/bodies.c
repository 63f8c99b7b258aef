/* The contacts that are looked at here are those that the last step has left. */
#include "characters/bodies.h"

#include "collision/touches.h"
#include "dynamics/sleep.h"
#include "queries/contact_lists.h"

#define FAST_TRAVEL 0.5 /* Metres. A body that goes further in a step widens only the searches that are near it. */

/* A touching contact, as one of its bodies sees it. */
typedef struct {
    const ContactRow *row; /* NULL if the link is not that of such a contact. */
    int other;
    int64_t other_key;
    Vec normal; /* Towards the other. */
} SeenContact;

#define EACH_LINK(link, world, slot) \
    for (int link = first_listed(world, slot); link != END_OF_LIST; link = next_listed(world, link))

static SeenContact contact_at(const World *world, int link)
{
    const ContactRow *row = listed_contact(world, link);
    if (!row || !is_alive(world, row->a, row->key_a) || !is_alive(world, row->b, row->key_b)) {
        return (SeenContact){0};
    }
    Vec normal = turned(row->normal, world->bodies[row->a].rotation);
    if (link & 1) {
        return (SeenContact){.row = row, .other = row->a, .other_key = row->key_a, .normal = negated(normal)};
    }
    return (SeenContact){.row = row, .other = row->b, .other_key = row->key_b, .normal = normal};
}

/* Whether a body is dynamic, loose, free to turn, and has a radius of gyration below some metres. */
static int is_smaller_than(const World *world, int slot, double metres)
{
    const BodyRow *body = &world->bodies[slot];
    double radius = metres * world->settings->unit;
    return body->motion == DYNAMIC && body->inverse_mass < body->inverse_moment * radius * radius &&
           !has_joints(world, slot);
}

/* Whether a body is small enough to roll underfoot. */
int is_debris(const World *world, int slot)
{
    return is_smaller_than(world, slot, DEBRIS_GYRATION);
}

/* Whether a body would be driven on by the feet of a character that it carried along, as a rolling barrel would. */
int gives_underfoot(const World *world, int slot)
{
    const BodyRow *body = &world->bodies[slot];
    int is_rolling = is_smaller_than(world, slot, ROLLER_GYRATION) &&
                     fabs(body->spin) * sqrt(square_gyration(body)) > ROLLER_SPEED * world->settings->unit;
    return is_rolling || is_debris(world, slot);
}

/* The velocity at which a piece's surface runs along itself, where it has this normal. */
Vec belt_of(const BodyRow *body, const PieceRow *piece, Vec normal)
{
    return is_zero(piece->belt) ? vec(0, 0) : across(turned(piece->belt, body->rotation), normal);
}

static Bearer bearer_at(World *world, SeenContact contact)
{
    const BodyRow *body = &world->bodies[contact.other];
    const Collider *collider = collider_with(world, contact.other, contact.other_key);
    Vec belt = collider ? belt_of(body, collider->piece, contact.normal) : vec(0, 0);
    Vec velocity = add(point_velocity(body, contact_point(world, contact.row)), belt);
    return (Bearer){.slot = contact.other, .velocity = velocity};
}

/* Whether a contact lies more squarely in a direction than the best so far. The older piece wins a tie. */
static int is_squarer(SeenContact contact, SeenContact best, Vec direction)
{
    double facing = dot(contact.normal, direction);
    double to_beat = best.row ? dot(best.normal, direction) : BEHIND_FACING;
    return facing > to_beat || (best.row && facing == to_beat && contact.other_key < best.other_key);
}

/* Follows the contacts from a loose body in a direction, to the first body that is not loose. */
static Bearer bearer_of(World *world, int slot, Vec direction, int (*is_loose)(const World *, int))
{
    for (int between = 0; between < MOST_BETWEEN; between++) {
        SeenContact firm = {0}, loose = {0};
        EACH_LINK(link, world, slot)
        {
            SeenContact contact = contact_at(world, link);
            SeenContact *best = contact.row && is_loose(world, contact.other) ? &loose : &firm;
            if (contact.row && is_squarer(contact, *best, direction)) {
                *best = contact;
            }
        }
        if (firm.row) {
            return bearer_at(world, firm);
        }
        if (!loose.row) {
            break;
        }
        slot = loose.other;
    }
    return (Bearer){.slot = NO_BODY};
}

/* What carries a body that gives underfoot. */
Bearer floor_under(World *world, int slot, Vec down)
{
    return bearer_of(world, slot, down, gives_underfoot);
}

/* The kinematic body, other than a character, that lies in a direction from a dynamic one. */
Bearer driver_behind(World *world, int slot, Vec direction)
{
    Bearer none = {.slot = NO_BODY};
    Bearer found = world->cast.has_drivers ? bearer_of(world, slot, direction, is_dynamic_body) : none;
    if (found.slot == NO_BODY) {
        return none;
    }
    const BodyRow *body = &world->bodies[found.slot];
    return body->motion == KINEMATIC && !body->disabled && !actor_in(world, found.slot) ? found : none;
}

/* Along the normals, over the last step. */
double impulse_between(World *world, int slot, int other)
{
    double impulse = 0;
    EACH_LINK(link, world, slot)
    {
        SeenContact contact = contact_at(world, link);
        if (contact.row && contact.other == other) {
            impulse += contact.row->impulse;
        }
    }
    return impulse;
}

/* The least mass of the loose bodies that one rests on. */
double lightest_under(World *world, int slot, Vec down)
{
    double lightest = INFINITY;
    EACH_LINK(link, world, slot)
    {
        SeenContact contact = contact_at(world, link);
        int is_below = contact.row && dot(contact.normal, down) > 0;
        if (is_below && is_dynamic_body(world, contact.other) && !has_joints(world, contact.other)) {
            lightest = least(lightest, world->bodies[contact.other].mass);
        }
    }
    return lightest;
}

/* Has the searches allow for a body's present velocity. */
void note_travel(World *world, int slot)
{
    Cast *cast = &world->cast;
    double travel = travel_of(world, slot);
    if (travel <= FAST_TRAVEL * world->settings->unit) {
        cast->margin = most(cast->margin, travel);
    } else if (!is_flying_bullet(world, &world->bodies[slot])) {
        BodyCache *cache = &world->caches.items[slot];
        Box box = EMPTY_BOX;
        for (int i = 0; i < cache->collider_count; i++) {
            box = box_joined(box, world->boxes.items[colliders_of(cache)[i]]);
        }
        APPEND(world->failed, cast->fast, (FastBody){.box = box_grown(box, travel), .travel = travel});
    }
}

/* Notes how a body is before it is changed, in case the step fails. */
void keep_body(World *world, int slot)
{
    const BodyRow *body = &world->bodies[slot];
    KeptBody kept = {
        .slot = slot,
        .position = body->position,
        .previous_position = body->previous_position,
        .velocity = body->velocity,
        .force = body->force,
        .torque = body->torque,
        .lag = body->lag,
        .load_age = body->load_age,
        .loaded_at = body->loaded_at,
    };
    APPEND(world->failed, world->cast.kept, kept);
}

/* Returns 0 if the step has failed, after which no body may be changed. */
static int start_change(World *world, int slot)
{
    keep_body(world, slot);
    if (world->settings->sleep && !world->failed) {
        wake_body(world, slot);
    }
    return !world->failed;
}

/* For a dynamic body. Travel that a sweep held back is not made up at a new velocity. */
void give_velocity(World *world, int slot, Vec velocity)
{
    if (start_change(world, slot)) {
        world->bodies[slot].velocity = velocity;
        world->bodies[slot].lag = 0;
        note_travel(world, slot);
    }
}

/* Adds a load that stands in for a contact, and so is held through the step however it changes. */
void press_on(World *world, int slot, Vec force, double torque)
{
    BodyRow *body = &world->bodies[slot];
    if (start_change(world, slot) && !body->disabled) {
        body->force = add(body->force, force);
        body->torque += body->fixed_rotation ? 0 : torque;
        body->loaded_at = 0;
    }
}
