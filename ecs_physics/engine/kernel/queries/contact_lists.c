/* Only a world that asks makes the lists, once after each step. A body's head of its list is stamped with the time at
 * which that was, so that no pass over all the bodies is needed to clear the old ones. */
#include "queries/contact_lists.h"

#include "collision/touches.h"

static int head_of_list(const World *world, int slot)
{
    const BodyNotes *notes = &world->notes.items[slot];
    return notes->listed_at == world->queries.listed_at ? notes->first_listed : END_OF_LIST;
}

static void prepend(World *world, int slot, int link)
{
    world->queries.listed.items[link] = head_of_list(world, slot);
    world->notes.items[slot].first_listed = link;
    world->notes.items[slot].listed_at = world->queries.listed_at;
}

/* It goes from the back, so that each list is in the order of the tables. Only solid contacts that touch are listed. */
static void make_lists(World *world)
{
    int link_count = 2 * (world->contacts.count + world->resting.count + world->touches.count);
    if (!RESERVE(world->failed, world->queries.listed, link_count)) {
        return;
    }
    world->queries.listed_at++;
    for (int link = link_count - 2; link >= 0; link -= 2) {
        const ContactRow *contact = listed_contact(world, link);
        const TouchRow *touch = listed_touch(world, link);
        if (touch || (contact->flags & (TOUCHING | INERT)) == TOUCHING) {
            prepend(world, touch ? touch->b : contact->b, link + 1);
            prepend(world, touch ? touch->a : contact->a, link);
        }
    }
    world->queries.is_listed = 1;
}

/* The first link of a slot's list, or END_OF_LIST. It may hold what belongs to a body that had the slot before. */
int first_listed(World *world, int slot)
{
    if (!world->queries.is_listed) {
        make_lists(world);
    }
    return world->queries.is_listed ? head_of_list(world, slot) : END_OF_LIST;
}

/* The layer of a sensor part, or for SOLID the body's. */
static int layer_of_part(World *world, int slot, int part)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; part != SOLID && i < cache->collider_count; i++) {
        const Collider *collider = &world->colliders.items[colliders_of(cache)[i]];
        if (collider->piece->part == part) {
            return collider->layer;
        }
    }
    return world->bodies[slot].layer;
}

/* Appends both sides of each touch between live bodies, with the layers that those have now. */
void list_touch_entries(World *world, const TouchRow *touches, int count, int copy, TouchEntries *entries)
{
    if (!RESERVE(world->failed, *entries, (size_t)entries->count + 2 * (size_t)count)) {
        return;
    }
    for (int i = 0; i < count; i++) {
        const TouchRow *touch = touches + i;
        if (touch->absence == OWED || !are_present(world, touch)) {
            continue;
        }
        int layer_a = layer_of_part(world, touch->a, touch->sensor_part == SOLID ? SOLID : touch->part_a);
        int layer_b = layer_of_part(world, touch->b, is_of_two_sensors(touch) ? touch->part_b : SOLID);
        PUSH(*entries, (TouchEntry){.copy = copy, .own = touch->a, .other = touch->b, .layer = layer_b});
        PUSH(*entries, (TouchEntry){.copy = copy, .own = touch->b, .other = touch->a, .layer = layer_a});
    }
}
