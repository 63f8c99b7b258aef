/* Finds which characters take part in a step, what each stands on, and the order in which they move. */
#include "characters/bodies.h"
#include "characters/stage.h"
#include "collision/broadphase.h"

#define WAS_ACTOR (-1) /* A body's `actor_at`, while the list is being made anew. */

static const Collider *solid_collider_of(World *world, int slot)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; i < cache->collider_count; i++) {
        const Collider *collider = &world->colliders.items[colliders_of(cache)[i]];
        if (!collider->piece->sensor) {
            return collider;
        }
    }
    return NULL;
}

static void add_actor(World *world, int index)
{
    const CharacterRow *row = &world->characters.items[index];
    const BodyRow *body = &world->bodies[row->slot];
    int *place = &world->notes.items[row->slot].actor_at;
    int takes_part = row->enabled && body->id == row->id && body->motion == KINEMATIC && !body->disabled && *place <= 0;
    const Collider *collider = takes_part ? solid_collider_of(world, row->slot) : NULL;
    if (!collider) {
        return;
    }
    if (*place != WAS_ACTOR) {
        unpair_body(world, row->slot);
    }
    PUSH(world->cast.actors,
         (Actor){.index = index, .slot = row->slot, .collider = collider, .is_buried = row->is_buried != 0});
    *place = world->cast.actors.count;
}

/* Lists the actors. A character's own sweeps keep it from what is not dynamic, so it has no pairs with that. */
void cast_characters(World *world)
{
    Cast *cast = &world->cast;
    int count = world->characters.count;
    if ((!count && !cast->actors.count) || !RESERVE(world->failed, cast->actors, count) ||
        !RESERVE(world->failed, cast->order, count)) {
        return;
    }
    cast->order.count = 0;
    EACH(actor, cast->actors) {
        world->notes.items[actor->slot].actor_at = WAS_ACTOR;
        PUSH(cast->order, actor->slot);
    }
    cast->actors.count = 0;
    for (int index = 0; index < count; index++) {
        add_actor(world, index);
    }
    EACH(slot, cast->order) {
        if (world->notes.items[*slot].actor_at == WAS_ACTOR) {
            world->notes.items[*slot].actor_at = 0;
            unpair_body(world, *slot);
        }
    }
}

static int ground_of(const World *world, const Actor *actor)
{
    const CharacterRow *row = &world->characters.items[actor->index];
    int slot = slot_if_alive(world, row->ground_slot, row->ground_id);
    int has_left = row->is_thrown || is_teleported(row, &world->bodies[actor->slot], world->settings->unit);
    return slot == NO_BODY || slot == actor->slot || has_left || world->bodies[slot].disabled ? NO_BODY : slot;
}

static Actor *carrier_of(const World *world, const Actor *actor)
{
    return actor->ground == NO_BODY ? NULL : actor_in(world, actor->ground);
}

static void add_to_order(Cast *cast, Actor *actor)
{
    actor->is_ordered = 1;
    PUSH(cast->order, (int)(actor - cast->actors.items));
}

/* Gives each actor its ground and its riders. They move in creation order, but a rider after the one below it. */
void order_actors(World *world)
{
    Cast *cast = &world->cast;
    for (int place = cast->actors.count; place > 0; place--) {
        Actor *actor = &cast->actors.items[place - 1];
        actor->ground = ground_of(world, actor);
        Actor *carrier = carrier_of(world, actor);
        if (carrier) {
            actor->next_rider = carrier->first_rider;
            carrier->first_rider = place;
        }
    }
    cast->order.count = 0;
    EACH(actor, cast->actors) {
        if (!carrier_of(world, actor)) {
            add_to_order(cast, actor);
        }
    }
    for (int i = 0; i < cast->order.count; i++) {
        int place = cast->actors.items[cast->order.items[i]].first_rider;
        for (; place; place = cast->actors.items[place - 1].next_rider) {
            add_to_order(cast, &cast->actors.items[place - 1]);
        }
    }
    /* Under gravities of their own, characters can stand on each other in a ring. Those ride on nothing. */
    EACH(actor, cast->actors) {
        if (!actor->is_ordered) {
            actor->ground = NO_BODY;
            actor->first_rider = 0;
            add_to_order(cast, actor);
        }
    }
}

/* How far a character's ground takes it in the step. */
Vec carry_of(World *world, const Actor *actor)
{
    if (actor->ground == NO_BODY || world->bodies[actor->ground].motion == STATIC) {
        return vec(0, 0);
    }
    const CharacterRow *row = &world->characters.items[actor->index];
    const BodyRow *ground = &world->bodies[actor->ground];
    double dt = world->cast.dt;
    if (!is_zero(row->move) && gives_underfoot(world, actor->ground)) {
        /* To ride on what rolls under its own feet would speed both up without end. It rides on what carries that. */
        Vec normal = row->ground_normal;
        Vec carried = floor_under(world, actor->ground, negated(dot(row->up, normal) > 0 ? row->up : normal)).velocity;
        return times(add(carried, times(normal, dot(sub(ground->velocity, carried), normal))), dt);
    }
    Vec carry = times(ground->velocity, dt);
    if (ground->spin == 0 || is_debris(world, actor->ground)) {
        return carry;
    }
    return add(carry, turned(sub(row->foot, centre_of(ground)), sub(rotation_by(ground->spin * dt), vec(1, 0))));
}
