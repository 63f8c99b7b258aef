/* The broadphase's trees of fat boxes. A fat box is a collider's box with room to move in. */
#pragma once

#include "array.h"
#include "collision/chipmunk.h"
#include "collision/crowds.h"
#include "layout.h"

/* The first three trees have the numbers of the motion types. */
enum {
    NO_TREE = -1,
    /* The static bodies of many sharp pieces, such as tile grids and chains. Rays have a quicker way through those, and
     * must be able to leave them out of their searches. */
    TERRAIN = DYNAMIC + 1,
    /* The static pieces that differ between the copies in a batch. It is always searched directly. */
    SWAPPED,
    /* The sensors of dynamic bodies. A game may have thousands of hurtboxes that only one sword looks for. */
    SENSORS,
    TREE_COUNT,
};

/* A set of trees has a bit for each. */
#define EVERY_TREE ((1 << TREE_COUNT) - 1)
#define DYNAMIC_TREES (1 << DYNAMIC | 1 << SENSORS)
#define STATIC_TREES (1 << STATIC | 1 << TERRAIN | 1 << SWAPPED)

#define MOST_GIANTS 16

/* One for each collider, under the collider's index. */
typedef struct {
    Box fat;
    int tree;                  /* Or NO_TREE. */
    int member_at;             /* Its place in that tree's `members`. */
    unsigned char stale_in;    /* The set of trees whose `stale` lists it. An index may be used again in another. */
    unsigned char is_giant;    /* It is in its tree's `giants`. */
    unsigned char is_in_crowd; /* Its last search found many others. */
    unsigned char is_clear_of_walls; /* No immovable piece that it may collide with has met its fat box. */
} Leaf;

typedef struct {
    cpSpace *space;
    Ints members;
    Ints stale;                           /* The leaves whose fat boxes pymunk has yet to be told of. */
    Ints recent;                          /* The crowds whose proxies have gone in lately, in that order. */
    Box bounds;                           /* Around every box that it has held. */
    uint32_t layers;                      /* The mask of every layer that it has held. */
    int inserted;                         /* How many proxies have gone in, modulo the largest reshuffle. */
    double mean_size;                     /* About the mean of its leaves' widths plus heights. */
    int giants[MOST_GIANTS], giant_count; /* The leaves that are kept out of pymunk for their size. */
} Tree;

typedef struct {
    Tree trees[TREE_COUNT];
    ARRAY(Leaf) leaves;
    Crowds crowds;
    uint64_t random;     /* The state of the shuffles. */
    int sensor_searches; /* How often the tree of sensors has been searched directly since the last step began. */

    /* In a batch, the tree of swapped pieces may lack those outside a window. Work that looks further is done again. */
    Box window;
    unsigned char has_window, has_left_window;
} Forest;

/* To be called for each box in which swapped pieces are looked for. */
INLINE void check_window(Forest *forest, Box box)
{
    if (forest->has_window) {
        forest->has_left_window |= !box_covers(forest->window, box);
    }
}

INLINE int has_tree(int trees, int tree)
{
    return trees >> tree & 1;
}

/* The trees that may have a leaf on one of the layers in a mask. */
static inline int trees_with(const Forest *forest, uint32_t layers)
{
    int trees = 0;
    for (int number = 0; number < TREE_COUNT; number++) {
        trees |= !!(forest->trees[number].layers & layers) << number;
    }
    return trees;
}

/* tree.c */
int reserve_leaves(Forest *forest, size_t count);
int reserve_members(Forest *forest, int tree, int more);
void add_leaf(Forest *forest, int tree, int leaf, uint32_t layers);
void remove_leaf(Forest *forest, int leaf);
void move_leaf(Forest *forest, int leaf, Box fat);
int find_filtered_leaves(Forest *forest, int trees, Box box, SearchFilter filter, Ints *found);
void free_forest(Forest *forest);

INLINE int find_leaves(Forest *forest, int trees, Box box, Ints *found)
{
    return find_filtered_leaves(forest, trees, box, NO_FILTER, found);
}

/* proxies.c */
int update_proxies(Forest *forest, int tree);
void withdraw_leaf(Forest *forest, int leaf);
void free_proxies(Forest *forest);
