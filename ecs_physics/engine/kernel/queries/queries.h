/* What all queries share. A query may bring the caches up to date, and changes no state. */
#pragma once

#include "world.h"

/* What a query may meet. */
typedef struct {
    uint32_t mask;   /* A bit for each layer. */
    int skipped;     /* A bit for each tree that has been dealt with in another way. */
    int64_t ignored; /* A body's id, or 0. */
    int64_t group;   /* The bodies that have this are left out too, unless it is 0. */
} Filter;

INLINE int selects(Filter filter, const Collider *collider)
{
    return (collider->layer_bit & filter.mask) != 0 && collider->key >> INDEX_BITS != filter.ignored &&
           (!filter.group || collider->group != filter.group);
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
        count += has_tree(trees_of(filter), tree) ? world->forest.trees[tree].members.count : 0;
    }
    return count;
}

INLINE PlacedPiece placed_piece(const World *world, int index)
{
    ASSERT(index >= 0 && index < world->colliders.count && world->colliders.items[index].piece);
    const Collider *collider = &world->colliders.items[index];
    const BodyRow *body = &world->bodies[collider->body];
    return (PlacedPiece){
        .piece = collider->piece,
        .position = body->position,
        .rotation = body->rotation,
        .id = collider->key >> INDEX_BITS,
        .body = collider->body,
        .layer = collider->layer,
    };
}

/* How far a box must grow so that rounding cannot hide a shape from a query within `region`. */
INLINE double margin_in(Box region)
{
    return QUERY_MARGIN * (1 + box_magnitude(region));
}

/* Fills `found` with the colliders whose fat boxes meet a box, from the trees that may hold what a filter selects. */
INLINE void find_candidates(World *world, Box box, Filter filter)
{
    ASSERT(world->outdated.count == 0);
    int trees = trees_of(filter) & trees_with(&world->forest, filter.mask);
    world->failed |= !find_leaves(&world->forest, trees, box, &world->found);
}

/* Fills `found` with the selected colliders whose boxes meet a box, in no order. Returns how many they are. */
static inline int select_colliders(World *world, Box box, Filter filter)
{
    find_candidates(world, box, filter);
    Ints *found = &world->found;
    int kept = 0;
    EACH(index, *found) {
        found->items[kept] = *index;
        kept += selects(filter, &world->colliders.items[*index]) & boxes_meet(world->boxes.items[*index], box);
    }
    found->count = kept;
    return kept;
}
