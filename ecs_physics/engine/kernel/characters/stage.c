/* Moves the characters, once a step and before the solver.
 *
 * Each is walked to where it will be at the end of the step, and given the velocity that takes it there. So the rest of
 * the step moves it as it does any kinematic body, and sensors and dynamic bodies feel it. Two things would then go
 * wrong:
 *
 * - A stair is climbed in one step of time, which as a velocity is tens of metres a second, and by the straight way. So
 *   where dynamic bodies are near, the character *hops*: it is lifted before the solver runs, or lowered afterwards.
 * - A jointed floor that sets off upwards would run into a body of infinite mass, and a dynamic one-way shape would be
 *   pushed ahead of a character that drops through it. So those pairs are *parted* for the step. */
#include "characters/stage.h"

#include "characters/stride.h"
#include "collision/broadphase.h"
#include "collision/touches.h"
#include "dynamics/fields.h"

/* Finds how far the bodies that are no characters move. */
static void survey_bodies(World *world)
{
    Cast *cast = &world->cast;
    cast->margin = 0;
    cast->fast.count = 0;
    cast->has_drivers = 0;
    EACH(slot, world->active) {
        if (!actor_in(world, *slot) && world->frames.items[*slot].inner_radius < INFINITY) {
            cast->has_drivers |= !(world->status.items[*slot] & MOVABLE);
            note_travel(world, *slot);
        }
    }
    find_common_group(world);
}

static void head_for(World *world, int slot, Vec move)
{
    world->bodies[slot].velocity = add(over(move, world->cast.dt), vec(0, 0));
    note_travel(world, slot);
}

/* Whether the character touched a body, from about the same side, in the last step too. */
static int has_touched(const Stride *stride, const CharacterContactRow *contact)
{
    EACH_OLD_CONTACT(old, stride, TOUCHED)
    {
        if (old->other_id == contact->other_id && dot(old->normal, contact->normal) > SAME_SURFACE) {
            return 1;
        }
    }
    return 0;
}

/* Until its turn, each of some actors is expected where its ground or its inherited velocity takes it. */
static void expect_on_ground(World *world, const Ints *places)
{
    EACH(place, *places) {
        Actor *actor = &world->cast.actors.items[*place];
        actor->carry = carry_of(world, actor);
        const CharacterRow *row = &world->characters.items[actor->index];
        head_for(world, actor->slot, row->ground_id ? actor->carry : times(row->inherited, world->cast.dt));
    }
}

/* The solver sees no contact across a character's skin, so the character reports its own. */
static void report_touch(Stride *stride, const Obstacle *obstacle, int is_first_with_body)
{
    World *world = stride->world;
    const BodyRow *other = body_of(world, obstacle);
    const Collider *own = stride->actor->collider;
    CharacterContactRow contact = {
        .other_id = other->id,
        .other = slot_of(obstacle),
        .kind = TOUCHED,
        .part = own->piece->part,
        .other_part = obstacle->collider->piece->part,
        .point = obstacle->point,
        .normal = negated(obstacle->normal),
    };
    APPEND(world->failed, world->cast.new_contacts, contact);
    double speed = most(dot(sub(stride->velocity, other->velocity), contact.normal), 0);
    int is_hit = speed >= world->settings->hit_speed && !has_touched(stride, &contact);
    if (!is_first_with_body && !is_hit) {
        return;
    }
    TouchRow touch = {
        .id_a = stride->body->id,
        .id_b = other->id,
        .part_a = contact.part,
        .part_b = contact.other_part,
        .layer_a = own->layer,
        .layer_b = obstacle->collider->layer,
        .layer_epoch = world->settings->layer_epoch,
        .point = contact.point,
        .normal = contact.normal,
        .speed = speed,
        .velocity_a = stride->velocity,
        .velocity_b = other->velocity,
        .a = own->body,
        .b = contact.other,
    };
    orient_touch(&touch, 0);
    APPEND(world->failed, world->events.reports, (Report){.touch = touch, .kind = PASS});
    if (is_hit) {
        APPEND(world->failed, world->events.reports, (Report){.touch = touch, .kind = LATE_HIT});
    }
}

/* Writes the character's run in the new table of contacts. */
static void note_contacts(Stride *stride)
{
    World *world = stride->world;
    Cast *cast = &world->cast;
    stride->row->first_contact = cast->new_contacts.count;
    bear_down(stride);
    keep_pins(stride);
    EACH(push, cast->pushes) {
        APPEND(world->failed, cast->new_contacts, *push);
    }
    int previous = NO_BODY;
    for (int i = 0; i < stride->touched->count + stride->blockers->count; i++) {
        int beyond = i - stride->touched->count;
        const Obstacle *obstacle = beyond < 0 ? &stride->touched->items[i] : &stride->blockers->items[beyond];
        report_touch(stride, obstacle, slot_of(obstacle) != previous);
        previous = slot_of(obstacle);
    }
    stride->row->contact_count = cast->new_contacts.count - stride->row->first_contact;
}

/* Notes a hop, if a grounded character has risen or sunk beyond its velocity among dynamic bodies. */
static void plan_hop(Stride *stride)
{
    World *world = stride->world;
    Vec start = stride->body->position, move = sub(stride->position, start);
    double gained = dot(move, stride->up), meant = dot(stride->velocity, stride->up) * stride->dt;
    double height = gained - clamped(gained, least(meant, 0), most(meant, 0));
    if (fabs(height) <= most(stride->skin, GENTLE_HOP * stride->unit * stride->dt)) {
        return;
    }
    list_near(&stride->seeker, start, length_of(move) + 2 * stride->skin, &world->cast.near, NULL);
    EACH(obstacle, world->cast.near) {
        if (is_loose(obstacle)) {
            Hop hop = {
                .slot = stride->actor->slot,
                .is_upward = height > 0,
                .start = start,
                .end = stride->position,
                .leap = times(stride->up, height),
            };
            APPEND(world->failed, world->cast.hops, hop);
            return;
        }
    }
}

/* Whether the character's floor is jointed, awake, and free to lift it. Under a ceiling, the contact stalls the lift.
 */
static int has_free_floor(Stride *stride)
{
    int floor = slot_of(&stride->ground);
    if ((stride->world->status.items[floor] & (MOVABLE | JOINTED)) != (MOVABLE | JOINTED)) {
        return 0;
    }
    EACH(obstacle, *stride->touched) {
        if (slot_of(obstacle) == floor && !is_floor(stride, obstacle->normal)) {
            return 0;
        }
    }
    return !first_obstacle(stride, stride->position, times(stride->up, HEADROOM * stride->unit), stride->skin, NULL)
                .collider;
}

static void plan_partings(Stride *stride)
{
    World *world = stride->world;
    int slot = stride->actor->slot;
    if (is_grounded(stride) && has_free_floor(stride)) {
        APPEND(world->failed, world->cast.partings, (Parting){.slot = slot, .floor = slot_of(&stride->ground)});
    }
    EACH(passed, world->cast.passed) {
        APPEND(world->failed, world->cast.partings, (Parting){.slot = slot, .floor = *passed});
    }
}

static void move_actor(World *world, Actor *actor)
{
    Stride stride;
    take_stride(&stride, world, actor);
    if (actor->has_run_away) {
        return;
    }
    note_contacts(&stride);
    if (is_grounded(&stride)) {
        plan_hop(&stride);
    }
    plan_partings(&stride);
    head_for(world, actor->slot, sub(stride.position, stride.body->position));
    if (actor->first_rider) {
        expect_on_ground(world, &world->cast.riders);
    }
}

/* Has a character's contacts found anew, before the solver runs. */
static void disturb_actor(World *world, int slot)
{
    world->bodies[slot].disturbed_at = world->settings->tick;
    world->settings->disturbed_at = world->settings->tick;
    outdate_body(world, slot);
    unpair_body(world, slot);
}

/* Does what had to wait until every character had seen the others' whole moves. */
static void prepare_solver(World *world)
{
    Cast *cast = &world->cast;
    EACH(hop, cast->hops) {
        BodyRow *body = &world->bodies[hop->slot];
        body->velocity = over(sub(sub(hop->end, hop->start), hop->leap), cast->dt);
        if (hop->is_upward) {
            body->position = add(hop->start, hop->leap);
            disturb_actor(world, hop->slot);
        }
    }
    EACH(parting, cast->partings) {
        world->failed |= !add_pair(&world->apart, world->bodies[parting->slot].id, world->bodies[parting->floor].id);
        disturb_actor(world, parting->slot);
    }
    update_caches(world);
    EACH(actor, cast->actors) {
        if (actor->has_run_away) {
            world->bodies[actor->slot].velocity = vec(2 * RUNAWAY, 0); /* It is then put to rest, as any body is. */
        }
    }
    load_ballast(world);
}

/* A character that has just been put in a field learns its up only now, so a jump that it was given turns with that. */
static void find_up(World *world, CharacterRow *row, double dt)
{
    follow_gravity(row, world->settings, &world->bodies[row->slot]);
    if (world->fields.colliders.count) {
        find_own_gravity(world, row->slot, dt);
        row->rise -= row->given_rise;
        follow_gravity(row, world->settings, &world->bodies[row->slot]);
        row->rise += row->given_rise;
    } else {
        world->bodies[row->slot].has_field_gravity = 0;
    }
    row->given_rise = 0;
}

static int start_stage(World *world, double dt)
{
    Cast *cast = &world->cast;
    if (!RESERVE(world->failed, cast->old_characters, world->characters.count)) {
        return 0;
    }
    cast->old_characters.count = world->characters.count;
    COPY_ITEMS(cast->old_characters.items, world->characters.items, world->characters.count);
    cast->dt = dt;
    cast->has_begun = 1;
    cast->new_contacts.count = 0;
    cast->kept.count = 0;
    cast->tethers.count = 0;
    cast->ballast.count = 0;
    cast->springs.count = 0;
    cast->hops.count = 0;
    cast->partings.count = 0;
    EACH(row, world->characters) {
        row->first_contact = 0;
        row->contact_count = 0;
    }
    EACH(actor, cast->actors) {
        find_up(world, &world->characters.items[actor->index], dt);
        actor->last_velocity = world->bodies[actor->slot].velocity;
        keep_body(world, actor->slot);
    }
    return !world->failed;
}

/* Walks each character for a step of `dt` seconds, pushes what is in its way, and reports what it touches. */
void move_characters(World *world, double dt)
{
    Cast *cast = &world->cast;
    if ((!world->characters.count && !world->character_contacts.count) || !start_stage(world, dt)) {
        return;
    }
    order_actors(world);
    survey_bodies(world);
    expect_on_ground(world, &cast->order);
    for (int i = 0; i < cast->order.count && !world->failed; i++) {
        move_actor(world, &cast->actors.items[cast->order.items[i]]);
    }
    world->queries.is_listed = 0;
    if (world->failed) {
        cast->partings.count = 0;
    } else {
        prepare_solver(world);
    }
}

/* Undoes what lasts for one step only. */
static void end_stage(World *world)
{
    world->cast.has_begun = 0;
    unload_ballast(world);
    EACH(parting, world->cast.partings) {
        remove_pair(&world->apart, world->bodies[parting->slot].id, world->bodies[parting->floor].id);
        disturb_actor(world, parting->slot);
    }
}

static void bring_to_rest(CharacterRow *row)
{
    row->rise = 0;
    row->walk = vec(0, 0);
    row->carried = vec(0, 0);
    row->knock = vec(0, 0);
    row->inherited = vec(0, 0);
    row->force = vec(0, 0);
    row->steady_force = vec(0, 0);
}

/* After the step's tick has been counted. Each character's pose and velocity are then those of its whole move. */
void finish_characters(World *world)
{
    Cast *cast = &world->cast;
    if (!cast->has_begun) {
        return;
    }
    end_stage(world);
    SWAP(world->character_contacts, cast->new_contacts);
    EACH(hop, cast->hops) {
        BodyRow *body = &world->bodies[hop->slot];
        if (world->events.runaways.count) {
            break; /* The step may have been cut short. */
        }
        if (!hop->is_upward) {
            body->position = hop->end;
            disturb_actor(world, hop->slot);
        }
        body->previous_position = hop->start;
        body->velocity = add(over(sub(hop->end, hop->start), cast->dt), vec(0, 0));
    }
    EACH(tether, cast->tethers) {
        JointRow *joint = &world->joints[tether->joint];
        joint->force = most(joint->force, tether->force);
    }
    EACH(slot, world->events.runaways) {
        if (actor_in(world, *slot)) {
            bring_to_rest(&world->characters.items[actor_in(world, *slot)->index]);
        }
    }
}

/* After the rest of a step that has failed has been taken back. */
void take_back_characters(World *world)
{
    Cast *cast = &world->cast;
    if (!cast->has_begun) {
        return;
    }
    end_stage(world);
    SWAP(world->characters, cast->old_characters);
    for (int i = cast->kept.count - 1; i >= 0; i--) {
        const KeptBody *kept = &cast->kept.items[i];
        BodyRow *body = &world->bodies[kept->slot];
        body->position = kept->position;
        body->previous_position = kept->previous_position;
        body->velocity = kept->velocity;
        body->force = kept->force;
        body->torque = kept->torque;
        body->lag = kept->lag;
        body->load_age = kept->load_age;
        body->loaded_at = kept->loaded_at;
        outdate_body(world, kept->slot);
    }
}
