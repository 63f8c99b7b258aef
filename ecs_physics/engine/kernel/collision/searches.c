/* Searches the trees for the new candidates of the colliders that are not PAIRED.
 *
 * In a crowd, neighbours would each go down the same branches and find much the same leaves. So the colliders whose fat
 * boxes have their middles in one cell of a grid, and that have one filter, make a *party*. The trees are searched once
 * for the box around them all, and each then picks its own from what was found. */
#include "collision/broadphase.h"
#include "collision/pair_set.h"

#define MANY_NEAR 12       /* A search that finds more is in a crowd. */
#define FEWEST_FOR_PARTIES 32
#define CELL_SIZE 1.5 /* As a multiple of the mean width plus height of the dynamic leaves. */
#define FURTHEST_CELL 1e9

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

static void search_around(World *world, const Collider *own, Box box, Ints *found)
{
    int trees = trees_with(&world->forest, world->matrix[own->layer - 1]) & trees_for(world, own);
    world->failed |= !find_filtered_leaves(&world->forest, trees, box, search_filter_of(world, own), found);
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

static void search_for_party(World *world, const Searcher *leader, PairCount *count)
{
    Broadphase *broadphase = &world->broadphase;
    const Leaf *leaves = world->forest.leaves.items;
    const Collider *own = &world->colliders.items[leader->collider];
    if (leader->next == NO_LEAF) {
        search_around(world, own, leader->box, &world->found);
        list_new_pairs(world, leader->collider, count);
        return;
    }
    search_around(world, own, leader->box, &broadphase->near_party);
    if (!RESERVE(world->failed, world->found, broadphase->near_party.count + 1)) {
        return;
    }
    for (const Searcher *member = leader; !world->failed; member = &broadphase->searchers.items[member->next]) {
        int *found = world->found.items;
        EACH(other, broadphase->near_party) {
            *found = *other;
            found += boxes_are_near(&leaves[member->collider].fat, &leaves[*other].fat, 0);
        }
        world->found.count = (int)(found - world->found.items);
        list_new_pairs(world, member->collider, count);
        if (member->next == NO_LEAF) {
            return;
        }
    }
}

/* The cell of a collider that may join a party, or 0. */
INLINE uint64_t cell_of(const World *world, int index)
{
    const Leaf *leaf = &world->forest.leaves.items[index];
    double size = CELL_SIZE * world->forest.trees[DYNAMIC].mean_size;
    Vec cell = over(vec(leaf->fat.l + leaf->fat.r, leaf->fat.b + leaf->fat.t), 2 * size);
    int is_small = (leaf->fat.r - leaf->fat.l) + (leaf->fat.t - leaf->fat.b) < 2 * size;
    int may_join = leaf->tree == DYNAMIC && leaf->is_in_crowd && is_small && magnitude(cell) < FURTHEST_CELL &&
                   world->status.items[world->colliders.items[index].body] & ACTIVE;
    return may_join ? (uint64_t)(cell.x + 2 * FURTHEST_CELL) << 32 | (uint64_t)(cell.y + 2 * FURTHEST_CELL) : 0;
}

INLINE int can_join(const World *world, const Searcher *leader, const Searcher *other)
{
    const Collider *a = &world->colliders.items[leader->collider], *b = &world->colliders.items[other->collider];
    return leader->cell == other->cell && a->layer == b->layer && a->group == b->group;
}

/* Each place of a hash table holds the latest leader whose cell has that place. Without the memory, all go alone. */
static void form_parties(World *world)
{
    Broadphase *broadphase = &world->broadphase;
    Searcher *searchers = broadphase->searchers.items;
    int bits = 33 - __builtin_clz((unsigned)broadphase->searchers.count);
    if (!HAS_ROOM_FOR(broadphase->places, 1 << bits)) {
        return;
    }
    int *leaders = memset(broadphase->places.items, NO_LEAF, sizeof(int) << bits);
    for (int i = 0; i < broadphase->searchers.count; i++) {
        Searcher *searcher = &searchers[i];
        searcher->cell = cell_of(world, searcher->collider);
        if (!searcher->cell) {
            continue;
        }
        int *place = &leaders[searcher->cell * GOLDEN_MULTIPLIER >> (64 - bits)];
        if (*place == NO_LEAF || !can_join(world, &searchers[*place], searcher)) {
            *place = i;
            continue;
        }
        Searcher *leader = &searchers[*place];
        leader->box = box_joined(leader->box, searcher->box);
        searcher->is_led = 1;
        searcher->next = leader->next;
        leader->next = i;
    }
}

/* Fills `new_pairs`, in no order, or sets the world's `failed`. */
void search_for_candidates(World *world)
{
    Broadphase *broadphase = &world->broadphase;
    broadphase->new_pairs.count = 0;
    broadphase->searchers.count = 0;
    EACH(index, broadphase->unpaired) {
        const Collider *own = &world->colliders.items[*index];
        if (own->piece && world->matrix[own->layer - 1]) {
            Searcher searcher = {.box = world->forest.leaves.items[*index].fat, .collider = *index, .next = NO_LEAF};
            APPEND(world->failed, broadphase->searchers, searcher);
        }
    }
    if (broadphase->searchers.count >= FEWEST_FOR_PARTIES) {
        form_parties(world);
    }
    PairCount count = {0};
    EACH(searcher, broadphase->searchers) {
        if (!searcher->is_led && !world->failed) {
            search_for_party(world, searcher, &count);
        }
    }
}
