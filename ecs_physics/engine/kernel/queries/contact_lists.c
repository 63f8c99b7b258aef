#include "queries/contact_lists.h"

#include "collision/touches.h"

static void make_lists(World *world)
{
    int links = 2 * (world->contacts.count + world->resting.count + world->touches.count);
    if (!RESERVE(world->failed, world->queries.listed, links)) {
        return;
    }
    world->queries.listed_at++;
    for (int link = links - 1; link >= 0; link--) {
        const ContactRow *contact = listed_contact(world, link);
        const TouchRow *touch = listed_touch(world, link);
        if (contact && (contact->flags & (TOUCHING | INERT)) != TOUCHING) {
            continue;
        }
        BodyNotes *notes = &world->notes.items[contact    ? (link & 1 ? contact->b : contact->a)
                                               : link & 1 ? touch->b
                                                          : touch->a];
        world->queries.listed.items[link] = notes->listed_at == world->queries.listed_at ? notes->first_listed : -1;
        notes->first_listed = link;
        notes->listed_at = world->queries.listed_at;
    }
    world->queries.is_listed = 1;
}

/* The first link of a slot's list, or -1. The list may hold what belongs to a body that had the slot before. */
int first_listed(World *world, int slot)
{
    if (!world->queries.is_listed) {
        make_lists(world);
    }
    const BodyNotes *notes = &world->notes.items[slot];
    return world->queries.is_listed && notes->listed_at == world->queries.listed_at ? notes->first_listed : -1;
}

static int layer_of_part(World *world, int slot, int part)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; part != SOLID && i < cache->collider_count; i++) {
        const Collider *collider = &world->colliders.items[colliders_of(cache)[i]];
        /* A swapped body has one part, and between two copies its pieces may have been freed. */
        if (world->forest.leaves.items[colliders_of(cache)[i]].tree == SWAPPED || collider->piece->part == part) {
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
        PUSH(*entries,
             (TouchEntry){copy, touch->a, touch->b,
                          layer_of_part(world, touch->b, touch->sensor_part > UINT32_MAX ? touch->part_b : SOLID)});
        PUSH(*entries,
             (TouchEntry){copy, touch->b, touch->a,
                          layer_of_part(world, touch->a, touch->sensor_part == SOLID ? SOLID : touch->part_a)});
    }
}
