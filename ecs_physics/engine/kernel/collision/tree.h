/* The broadphase's trees of fat boxes. This is all that the kernel uses pymunk for.
 *
 * There is a tree for each motion type, and a fourth for terrain: the static bodies of many sharp pieces, such as tile
 * grids and chains. Rays have a quicker way through terrain, and must be able to leave it out of their searches.
 * The fifth has the static pieces that differ between the copies in a batch, and is always searched directly.
 * The sixth has the sensors of dynamic bodies. A game may have thousands of hurtboxes that only one sword looks for. */
#pragma once

#include "array.h"
#include "collision/chipmunk.h"
#include "collision/crowds.h"
#include "layout.h"

#define TREE_COUNT 6
#define TERRAIN 3
#define SWAPPED 4
#define SENSORS 5
#define EVERY_TREE 63
#define DYNAMIC_TREES (1 << DYNAMIC | 1 << SENSORS)
#define STATIC_TREES (1 << STATIC | 1 << TERRAIN | 1 << SWAPPED)

/* One for each collider, under the collider's index. */
typedef struct {
    Box fat;
    cpShape *proxy;      /* NULL while it is in a crowd. */
    int tree, member_at; /* The tree is -1 for a leaf that is in none. */
    unsigned char stale, strayed;
} Leaf;

typedef struct {
    cpSpace *space;
    Ints members, stale, recent;
    Box bounds;      /* Around every box that it has held. */
    uint32_t layers; /* The mask of every layer that it has held. */
    int planted;     /* How many leaves have gone in, modulo the largest reshuffle. */
    int put_off;     /* How many searches have gone through its stale leaves instead of planting them. */
} Tree;

typedef struct {
    Tree trees[TREE_COUNT];
    ARRAY(Leaf) leaves;
    Crowds crowds;
    uint64_t random;
    int sensor_searches; /* How often the tree of sensors has been searched directly since the last step began. */
} Forest;

/* The trees that may have a leaf on one of the layers in a mask. */
static inline int trees_with(const Forest *forest, uint32_t layers)
{
    int trees = 0;
    for (int number = 0; number < TREE_COUNT; number++) {
        trees |= !!(forest->trees[number].layers & layers) << number;
    }
    return trees;
}

int reserve_leaves(Forest *forest, size_t count);
int reserve_members(Forest *forest, int tree, int more);
void add_leaf(Forest *forest, int tree, int leaf, uint32_t layers);
void remove_leaf(Forest *forest, int leaf);
void move_leaf(Forest *forest, int leaf, Box fat);
int sift_leaves(Forest *forest, int trees, Box box, Sieve sieve, Ints *found);
void free_forest(Forest *forest);

INLINE int find_leaves(Forest *forest, int trees, Box box, Ints *found)
{
    return sift_leaves(forest, trees, box, NO_SIEVE, found);
}
