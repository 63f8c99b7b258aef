/* The broadphase's trees of fat boxes. This is all that the kernel uses pymunk for.
 *
 * There is a tree for each motion type, and a fourth for terrain: the static bodies of many sharp pieces, such as tile
 * grids and chains. Rays have a quicker way through terrain, and must be able to leave it out of their searches.
 * The fifth has the static pieces that differ between the copies in a batch, and is always searched directly. */
#pragma once

#include "array.h"
#include "collision/chipmunk.h"
#include "collision/crowds.h"
#include "layout.h"

#define TREE_COUNT 5
#define TERRAIN 3
#define SWAPPED 4
#define EVERY_TREE 31
#define STATIC_TREES (1 << STATIC | 1 << TERRAIN | 1 << SWAPPED)

/* One for each collider, under the collider's index. */
typedef struct {
    Box fat;
    cpShape *proxy; /* NULL while it is in a crowd. */
    int tree, member_at; /* The tree is -1 for a leaf that is in none. */
    unsigned char stale, strayed;
} Leaf;

typedef struct {
    cpSpace *space;
    Ints members, stale, recent;
    Box bounds; /* Around every box that it has held. */
    int planted; /* How many leaves have gone in, modulo the largest reshuffle. */
    int put_off; /* How many searches have gone through its stale leaves instead of planting them. */
} Tree;

typedef struct {
    Tree trees[TREE_COUNT];
    ARRAY(Leaf) leaves;
    Crowds crowds;
    uint64_t random;
} Forest;

int reserve_leaves(Forest *forest, size_t count);
int reserve_members(Forest *forest, int tree, int more);
void add_leaf(Forest *forest, int tree, int leaf);
void remove_leaf(Forest *forest, int leaf);
void move_leaf(Forest *forest, int leaf, Box fat);
int sift_leaves(Forest *forest, int trees, Box box, Sieve sieve, Ints *found);
void free_forest(Forest *forest);

INLINE int find_leaves(Forest *forest, int trees, Box box, Ints *found) { return sift_leaves(forest, trees, box, NO_SIEVE, found); }
