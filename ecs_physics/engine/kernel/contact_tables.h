/* The part of a world's state that is not in Python's tables, as it moves between a world, a saved state and a copy in
 * a batch. */
#pragma once

#include "world.h"

/* It owns no memory. */
typedef struct {
    ContactRow *contacts, *resting;
    TouchRow *touches;
    int contact_count, resting_count, touch_count;
} ContactTables;

INLINE ContactTables contact_tables_of(const World *world)
{
    return (ContactTables){
        .contacts = world->contacts.items,
        .resting = world->resting.items,
        .touches = world->touches.items,
        .contact_count = world->contacts.count,
        .resting_count = world->resting.count,
        .touch_count = world->touches.count,
    };
}

/* Tables that lie one after another in a block of memory. The block may be NULL if they are empty. */
INLINE ContactTables contact_tables_at(void *block, int contact_count, int resting_count, int touch_count)
{
    ASSERT(block || contact_count + resting_count + touch_count == 0);
    if (!block) {
        return (ContactTables){0};
    }
    ContactRow *contacts = block;
    return (ContactTables){
        .contacts = contacts,
        .resting = contacts + contact_count,
        .touches = (TouchRow *)(contacts + contact_count + resting_count),
        .contact_count = contact_count,
        .resting_count = resting_count,
        .touch_count = touch_count,
    };
}

/* In bytes. */
INLINE size_t contact_tables_size(ContactTables tables)
{
    size_t contact_count = (size_t)tables.contact_count + (size_t)tables.resting_count;
    return contact_count * sizeof(ContactRow) + (size_t)tables.touch_count * sizeof(TouchRow);
}

INLINE void copy_contact_tables(ContactTables to, ContactTables from)
{
    ASSERT(to.contact_count == from.contact_count && to.resting_count == from.resting_count);
    ASSERT(to.touch_count == from.touch_count);
    COPY_ITEMS(to.contacts, from.contacts, from.contact_count);
    COPY_ITEMS(to.resting, from.resting, from.resting_count);
    COPY_ITEMS(to.touches, from.touches, from.touch_count);
}

/* Returns 0, and sets `failed`, if memory runs out. */
INLINE int reserve_contact_tables(World *world, ContactTables tables)
{
    return RESERVE(world->failed, world->contacts, tables.contact_count) &&
           RESERVE(world->failed, world->resting, tables.resting_count) &&
           RESERVE(world->failed, world->touches, tables.touch_count);
}

/* Replaces a world's own. It must have room for them, and have the settings that go with them. */
INLINE void load_contact_tables(World *world, ContactTables tables)
{
    ASSERT(tables.contact_count <= world->contacts.capacity && tables.resting_count <= world->resting.capacity);
    ASSERT(tables.touch_count <= world->touches.capacity);
    world->contacts.count = tables.contact_count;
    world->resting.count = tables.resting_count;
    world->touches.count = tables.touch_count;
    copy_contact_tables(contact_tables_of(world), tables);
    take_up_contacts(world);
}
