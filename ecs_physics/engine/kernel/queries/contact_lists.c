#include "queries/contact_lists.h"

static void make_lists(World *world)
{
    int links = 2 * (world->contacts.count + world->resting.count + world->touches.count);
    if (!RESERVE(world->failed, world->listed, links)) return;
    world->listed_at++;
    for (int link = links - 1; link >= 0; link--) {
        const ContactRow *contact = listed_contact(world, link);
        const TouchRow *touch = listed_touch(world, link);
        if (contact && (contact->flags & (TOUCHING | INERT)) != TOUCHING) continue;
        BodyNotes *notes = &world->notes.items[contact ? (link & 1 ? contact->b : contact->a) : link & 1 ? touch->b : touch->a];
        world->listed.items[link] = notes->listed_at == world->listed_at ? notes->first_listed : -1;
        notes->first_listed = link;
        notes->listed_at = world->listed_at;
    }
    world->is_listed = 1;
}

/* The first link of a slot's list, or -1. The list may hold what belongs to a body that had the slot before. */
int first_listed(World *world, int slot)
{
    if (!world->is_listed) make_lists(world);
    const BodyNotes *notes = &world->notes.items[slot];
    return world->is_listed && notes->listed_at == world->listed_at ? notes->first_listed : -1;
}
