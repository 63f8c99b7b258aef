/* Searches the trees for the new candidates of the colliders that are not PAIRED. */
#include "collision/broadphase.h"

#define MANY_NEAR 12       /* A search that finds more is in a crowd. */

/* For the statuses of two bodies, or-ed together. A static sensor that has just been disturbed watches the sleepers. */
INLINE int needs_pairs(uint32_t either)
{
    return either & ACTIVE || (either & (WATCHING | ASLEEP)) == (WATCHING | ASLEEP);
}

/* Whether a collider that has MOVED, and had this fat box, is a candidate with another already if it needs to be. */
INLINE int was_near(const World *world, const Box *old_box, int other)
{
    int unpaired = world->colliders.items[other].unpaired;
    const Box *box = unpaired ? &world->broadphase.old_fat_boxes.items[other] : &world->forest.leaves.items[other].fat;
    return (unpaired != UNPAIRED) & boxes_are_near(old_box, box, 0);
}

/* Takes what a collider's search has found into its leaf, and into theirs if it is a wall. */
INLINE void note_surroundings(World *world, int index, int has_looked_for_walls)
{
    Leaf *leaves = world->forest.leaves.items;
    int is_wall = world->colliders.items[index].motion != DYNAMIC;
    int is_clear = has_looked_for_walls && !is_wall;
    EACH(other, world->found) {
        is_clear &= has_tree(DYNAMIC_TREES, leaves[*other].tree);
        leaves[*other].is_clear_of_walls &= !is_wall;
    }
    leaves[index].is_clear_of_walls = (unsigned char)is_clear;
    leaves[index].is_in_crowd = world->found.count > MANY_NEAR;
}

/* The trees in which a collider may have candidates. */
INLINE int trees_for(const World *world, const Collider *own)
{
    uint32_t status = world->status.items[own->body];
    int may_meet_static = status & ACTIVE || (status & ASLEEP && world->sleep.any_watching);
    return may_meet_static ? EVERY_TREE : ~STATIC_TREES;
}

static void search_around(World *world, const Collider *own, Box box)
{
    int trees = trees_with(&world->forest, world->matrix[own->layer - 1]) & trees_for(world, own);
    world->failed |= !find_filtered_leaves(&world->forest, trees, box, search_filter_of(world, own), &world->found);
}

/* Adds a collider's new candidates to `new_pairs`, from the leaves in `found`. */
static void list_new_pairs(World *world, int index, PairCount *count)
{
    const Collider *own = &world->colliders.items[index];
    uint32_t status = world->status.items[own->body];
    note_surroundings(world, index, trees_for(world, own) == EVERY_TREE);
    Box old_box = own->unpaired == MOVED ? world->broadphase.old_fat_boxes.items[index] : EMPTY_BOX;
    EACH_WHERE(other_index, world->found, !was_near(world, &old_box, *other_index)) {
        const Collider *other = &world->colliders.items[*other_index];
        int is_left_to_other = other->unpaired && *other_index <= index; /* Both search, and one must list it. */
        if (!is_left_to_other && needs_pairs(status | world->status.items[other->body]) &&
            may_collide(world, own, other)) {
            APPEND(world->failed, world->broadphase.new_pairs, pair_of(world, index, *other_index));
        }
    }
    check_pair_limit(world, &world->broadphase.new_pairs, count);
}

/* Fills `new_pairs`, in no order, or sets the world's `failed`. */
void search_for_candidates(World *world)
{
    world->broadphase.new_pairs.count = 0;
    PairCount count = {0};
    EACH(index, world->broadphase.unpaired) {
        const Collider *own = &world->colliders.items[*index];
        if (own->piece && world->matrix[own->layer - 1] && !world->failed) {
            search_around(world, own, world->forest.leaves.items[*index].fat);
            list_new_pairs(world, *index, &count);
        }
    }
}
