/* One body's contacts and touches. Only a world that asks makes the lists, once after each step. */
#pragma once

#include "world.h"

/* A touch as one of its bodies sees it. The two are slots, and the layer is that of the other's part. */
typedef struct {
    int32_t copy, own, other, layer;
} TouchEntry;

typedef ARRAY(TouchEntry) TouchEntries;

void list_touch_entries(World *world, const TouchRow *touches, int count, int copy, TouchEntries *entries);

int first_listed(World *world, int slot);

/* A link is twice an item's number, plus 1 for its body b. The contacts come first, then the resting, then the touches.
 */
INLINE int next_listed(const World *world, int link)
{
    return world->queries.listed.items[link];
}

INLINE const ContactRow *listed_contact(const World *world, int link)
{
    int item = link / 2, active = world->contacts.count;
    return item < active                          ? &world->contacts.items[item]
           : item - active < world->resting.count ? &world->resting.items[item - active]
                                                  : NULL;
}

INLINE const TouchRow *listed_touch(const World *world, int link)
{
    int item = link / 2 - world->contacts.count - world->resting.count;
    return item < 0 ? NULL : &world->touches.items[item];
}
