/* The part of a world's state that is not in Python's tables, as it moves between a world, a saved state and a copy in
 * a batch. */
#pragma once

#include "world.h"

/* It owns no memory. */
typedef struct {
    ContactRow *contacts, *resting;
    TouchRow *touches;
    CharacterRow *characters;
    CharacterContactRow *character_contacts;
    ContactRow *spent;
    int contact_count, resting_count, touch_count, character_count, character_contact_count, spent_count;
} ContactTables;

/* Each table with its count, in the order in which they lie in a block. A world's array has the table's name. */
#define CONTACT_TABLES(X) \
    X(contacts, contact_count) X(resting, resting_count) X(touches, touch_count) X(characters, character_count) \
    X(character_contacts, character_contact_count) X(spent, spent_count)

INLINE ContactTables contact_tables_of(const World *world)
{
#define OF_WORLD(table, count_name) .table = world->table.items, .count_name = world->table.count,
    return (ContactTables){CONTACT_TABLES(OF_WORLD)};
}

/* In bytes. */
INLINE size_t contact_tables_size(ContactTables tables)
{
#define PLUS_SIZE(table, count) +(size_t)tables.count * sizeof *tables.table
    return 0 CONTACT_TABLES(PLUS_SIZE);
}

/* Tables with these counts that lie one after another in a block of memory. It may be NULL if they are empty. */
INLINE ContactTables contact_tables_at(void *block, ContactTables tables)
{
    ASSERT(block || contact_tables_size(tables) == 0);
    if (!block) {
        return (ContactTables){0};
    }
#define PLACE_TABLE(table, count) \
    tables.table = block; \
    block = tables.table + tables.count;
    CONTACT_TABLES(PLACE_TABLE)
    return tables;
}

INLINE void copy_contact_tables(ContactTables to, ContactTables from)
{
#define COPY_TABLE(table, count) \
    ASSERT(to.count == from.count); \
    COPY_ITEMS(to.table, from.table, from.count);
    CONTACT_TABLES(COPY_TABLE)
}

/* Returns 0, and sets `failed`, if memory runs out. */
INLINE int reserve_contact_tables(World *world, ContactTables tables)
{
#define AND_RESERVE(table, count) &&RESERVE(world->failed, world->table, tables.count)
    return 1 CONTACT_TABLES(AND_RESERVE);
}

/* Replaces a world's own. It must have room for them, and have the settings that go with them. */
INLINE void load_contact_tables(World *world, ContactTables tables)
{
#define SET_COUNT(table, count_name) \
    ASSERT(tables.count_name <= world->table.capacity); \
    world->table.count = tables.count_name;
    CONTACT_TABLES(SET_COUNT)
    copy_contact_tables(contact_tables_of(world), tables);
    take_up_contacts(world);
}
