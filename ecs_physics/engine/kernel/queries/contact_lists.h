/* One body's contacts and touches, as a linked list through `queries.listed`.
 *
 * The contacts, the resting contacts and the touches are numbered in that order. A link is twice such a number, plus 1
 * in the list of its body b. */
#pragma once

#include "world.h"

#define END_OF_LIST (-1)

/* A touch as one of its bodies sees it. The two are slots, and the layer is that of the other's part. */
typedef struct {
    int32_t copy, own, other, layer;
} TouchEntry;

typedef ARRAY(TouchEntry) TouchEntries;

void list_touch_entries(World *world, const TouchRow *touches, int count, int copy, TouchEntries *entries);
int first_listed(World *world, int slot);

INLINE int next_listed(const World *world, int link)
{
    ASSERT(world->queries.is_listed && link >= 0);
    return world->queries.listed.items[link];
}

/* NULL if the link is a touch's. */
INLINE const ContactRow *listed_contact(const World *world, int link)
{
    int item = link / 2;
    if (item < world->contacts.count) {
        return &world->contacts.items[item];
    }
    item -= world->contacts.count;
    return item < world->resting.count ? &world->resting.items[item] : NULL;
}

/* NULL if the link is a contact's. */
INLINE const TouchRow *listed_touch(const World *world, int link)
{
    int item = link / 2 - world->contacts.count - world->resting.count;
    ASSERT(item < world->touches.count);
    return item < 0 ? NULL : &world->touches.items[item];
}
