/* What all queries share. A query may bring the caches up to date, and changes no state. */
#pragma once

#include "world.h"

typedef struct {
    uint32_t mask;
    int64_t ignored; /* A body's id, or 0. */
    int skipped;     /* A bit for each tree that has been dealt with in another way. */
} Filter;

/* A piece where its body is. */
typedef struct {
    const PieceRow *piece;
    Vec position, rotation;
    int64_t id;
    int body, layer;
} Placed;

INLINE int selects(Filter filter, const Collider *collider)
{
    return (collider->layer_bit & filter.mask) != 0 && collider->key >> INDEX_BITS != filter.ignored;
}

INLINE int trees_of(Filter filter)
{
    return EVERY_TREE & ~filter.skipped;
}

/* How many colliders a search has to choose from. */
INLINE int member_count(const World *world, Filter filter)
{
    int count = 0;
    for (int tree = 0; tree < TREE_COUNT; tree++) {
        count += trees_of(filter) >> tree & 1 ? world->forest.trees[tree].members.count : 0;
    }
    return count;
}

INLINE Placed placed_of(const World *world, int index)
{
    const Collider *collider = &world->colliders.items[index];
    const BodyRow *body = &world->bodies[collider->body];
    return (Placed){collider->piece, body->position, body->rotation, collider->key >> INDEX_BITS,
                    collider->body,  collider->layer};
}

/* How far a box must grow so that rounding cannot hide a shape from a query within `region`. */
INLINE double margin_in(Box region)
{
    return 1e-10 * (1 + box_magnitude(region));
}

/* Fills `found` with the selected colliders whose boxes meet a box, in no order. */
static inline int select_colliders(World *world, Box box, Filter filter)
{
    Ints *found = &world->found;
    world->failed |=
        !find_leaves(&world->forest, trees_of(filter) & trees_with(&world->forest, filter.mask), box, found);
    int kept = 0;
    EACH(index, *found) {
        found->items[kept] = *index;
        kept += selects(filter, &world->colliders.items[*index]) & boxes_meet(world->boxes.items[*index], box);
    }
    return found->count = kept;
}
